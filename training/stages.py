"""Build some of the English model's parts anew, on any first stage that gives UPOS and XPOS.

python -m training.stages UD_English-EWT in.model -o out.model [--parts np lemma]
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import fasttag
from fasttag._batches.column import Layer
from fasttag._linear_chain.train.perceptron_learner import PerceptronLearner
from fasttag._pipeline.pipeline import Pipeline
from fasttag._stage_training.first_stage import TrainingRun
from fasttag._stage_training.later_stage import with_layer
from training.lemmas import with_english_lemmas
from training.morphology import common_bundles, feature_design, with_sure_words
from training.phrases import phrase_design, with_comma_copies
from training.segmenter import english_segmenter

# Narrower searches than the usual, which cost their layers under 0.05 on the dev set.
FEATURE_BEAM = 0.3
PHRASE_CAUTION = 0.5


def with_segmenter(pipeline: Pipeline, treebank: Path) -> Pipeline:
    return replace(pipeline, segmenter=english_segmenter(_read(treebank, "train", "upos")))


def with_features(pipeline: Pipeline, treebank: Path) -> Pipeline:
    train, dev = (_read(treebank, part, "feats") for part in ("train", "dev"))
    train.labels = common_bundles(train.labels)
    run = TrainingRun(_pairs(train), _pairs(dev), PerceptronLearner(margin=1.5, dropout=0.2))
    pipeline = with_layer(pipeline, feature_design(), run)
    return _hurried(with_sure_words(pipeline, train.tokens), "feats", beam=FEATURE_BEAM)


def with_phrases(pipeline: Pipeline, treebank: Path) -> Pipeline:
    examples = with_comma_copies(_read(treebank, "train", ("xpos", "np")))
    run = TrainingRun(examples, _pairs(_read(treebank, "dev", "np")), PerceptronLearner(margin=2))
    return _hurried(with_layer(pipeline, phrase_design(), run), "np", caution=PHRASE_CAUTION)


PARTS = {
    "segmenter": with_segmenter,
    "feats": with_features,
    "lemma": with_english_lemmas,
    "np": with_phrases,
}


def with_parts(pipeline: Pipeline, treebank: Path, parts: Iterable[str]) -> Pipeline:
    for part in parts:
        pipeline = PARTS[part](pipeline, treebank)
    return pipeline


def _read(treebank: Path, part: str, layers: Layer) -> fasttag.Corpus:
    return fasttag.read_corpus(treebank / f"en_ewt-ud-{part}.conllu", layers=layers)


def _pairs(corpus: fasttag.Corpus) -> list[tuple[list[str], list[str]]]:
    return list(zip(corpus.tokens, corpus.labels, strict=True))


def _hurried(pipeline: Pipeline, layer: str, *, beam: float = 1, caution: float = 1) -> Pipeline:
    """Return the pipeline with a narrower search for this layer."""
    stage = pipeline.require_tagger(layer, "a beam")
    decoding = replace(stage.model.decoding, beam=beam * stage.model.decoding.beam, caution=caution)
    return pipeline.with_stage(replace(stage, model=replace(stage.model, decoding=decoding)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("treebank", type=Path, help="the folder UD_English-EWT")
    parser.add_argument("model", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    tagger = fasttag.load(args.model)
    tagger._adopt(with_parts(tagger._current(), args.treebank, args.parts)).save(args.output)


if __name__ == "__main__":
    main()
