"""Build the English model's later stages, on any first stage that gives UPOS and XPOS.

python -m training.stages UD_English-EWT first.model -o en.model
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import fasttag
from fasttag import Template
from fasttag._pipeline.layer_designs import phrase_templates
from fasttag._pipeline.layer_training import with_layer
from fasttag._pipeline.lemma_training import with_lemmatiser
from fasttag._pipeline.pipeline import Pipeline
from fasttag._pipeline.training import Design, Lesson
from fasttag._tagging.train.perceptron_learner import PerceptronLearner
from training.lexicons import inflections
from training.morphology import common_bundles, feature_design

# Tags so nearly fix the features that this share of the usual beam loses nothing on the dev set.
FEATURE_BEAM = 0.3


def with_later_stages(pipeline: Pipeline, treebank: Path) -> Pipeline:
    def read(part: str, layer: str) -> fasttag.Corpus:
        return fasttag.read_corpus(treebank / f"en_ewt-ud-{part}.conllu", layers=layer)

    def pairs(corpus: fasttag.Corpus) -> list[tuple[list[str], list[str]]]:
        return list(zip(corpus.tokens, corpus.labels, strict=True))

    features = read("train", "feats")
    features.labels = common_bundles(features.labels)
    learner = PerceptronLearner(margin=2, dropout=0.15)
    lesson = Lesson(pairs(features), pairs(read("dev", "feats")), learner)
    pipeline = _narrowed(with_layer(replace(pipeline, later=()), feature_design(), lesson))
    pipeline = with_lemmatiser(pipeline, pairs(read("train", "lemma")), inflections())
    learner = PerceptronLearner(margin=2)
    lesson = Lesson(pairs(read("train", "np")), pairs(read("dev", "np")), learner)
    return with_layer(pipeline, _phrase_design(), lesson)


def _phrase_design() -> Design:
    """Beside XPOS, pairs and triples of UPOS would take a third of the time and add nothing."""
    singles = [Template(("upos", offset)) for offset in range(-2, 3)]
    return Design(layers="np", order=1, templates=phrase_templates(["xpos"]) + singles)


def _narrowed(pipeline: Pipeline) -> Pipeline:
    stage = pipeline.tagger_of("feats", "a beam")
    decoding = replace(stage.model.decoding, beam=FEATURE_BEAM * stage.model.decoding.beam)
    return pipeline.with_stage(replace(stage, model=replace(stage.model, decoding=decoding)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("treebank", type=Path, help="the folder UD_English-EWT")
    parser.add_argument("model", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    tagger = fasttag.load(args.model)
    tagger._adopt(with_later_stages(tagger._current(), args.treebank)).save(args.output)


if __name__ == "__main__":
    main()
