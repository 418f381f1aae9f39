"""Build the whole English model from its sources, which docs/model-card.md describes.

    python -m recipes.english --treebanks TREEBANKS --texts TEXTS --names NAMES \\
        --vectors VECTORS --cache CACHE -o en.model

The cache keeps the model as each step leaves it, so an interrupted run goes on where it stopped.
`--from STEP` makes that step and the later ones again.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import fasttag
from fasttag._pipeline.pipeline import Pipeline
from fasttag._pipeline.value_stage import ValueStage
from fasttag._text.segmenter.segmenter import Segmenter
from recipes.card import model_card
from recipes.copies import Row
from recipes.foreign import with_english_rules
from recipes.labelling import labelled_sentences
from recipes.leads import with_leads
from recipes.lemmas import with_english_lemmas
from recipes.morphology import with_features
from recipes.names import NameRecipe
from recipes.phrase_teacher import PhraseTeacher
from recipes.phrases import with_phrases
from recipes.ready import with_ready_words
from recipes.segmenter import english_segmenter
from recipes.student import train_student
from recipes.texts import key_of
from recipes.trigrams import with_trigrams


@dataclass
class Sources:
    """The folders that the model is built from."""

    treebanks: Path
    texts: Path
    names: Path
    vectors: Path
    wordnet: Path
    cache: Path
    checks: list[Path]

    @property
    def ewt(self) -> Path:
        return self.treebanks / "UD_English-EWT"

    def part(self, name: str) -> Path:
        return self.ewt / f"en_ewt-ud-{name}.conllu"

    @cached_property
    def segmenter(self) -> Segmenter:
        return english_segmenter(fasttag.read_corpus(self.part("train")))

    @cached_property
    def labelled(self) -> list[list[Row]]:
        """The teacher's sentences, without any that the model is scored on."""
        scored = map("".join, fasttag.read_corpus([self.part("dev"), self.part("test")]).tokens)
        held_out = set(map(key_of, chain(scored, *map(check_sentences, self.checks))))
        folders = self.texts, self.cache
        return labelled_sentences(*folders, self.part("train"), self.segmenter, held_out)

    @cached_property
    def phrase_teacher(self) -> PhraseTeacher:
        return PhraseTeacher(self.part("train"))

    def name_recipe(self, pipeline: Pipeline) -> NameRecipe:
        folders = self.ewt, self.names, self.texts, self.vectors, self.wordnet, self.cache
        return NameRecipe(pipeline, *folders)


def with_ready(pipeline: Pipeline, sources: Sources) -> Pipeline:
    recipe = sources.name_recipe(pipeline)
    names = {word for word, ratio in recipe.lexicons["name_capitals"].items() if ratio > 0}
    edited = fasttag.read_corpus(sorted(sources.names.glob("train/*.iob2"))).tokens
    return with_ready_words(pipeline, sources.labelled, edited, names)


# What follows the tagger, in order.
STEPS: dict[str, Callable[[Pipeline, Sources], Pipeline]] = {
    "segmenter": lambda pipeline, sources: replace(pipeline, segmenter=sources.segmenter),
    "feats": lambda pipeline, sources: with_features(pipeline, sources.ewt),
    "lemma": lambda pipeline, sources: with_english_lemmas(pipeline, sources.ewt),
    "np": lambda p, s: with_phrases(p, s.ewt, s.labelled, s.phrase_teacher),
    "ner": lambda pipeline, sources: sources.name_recipe(pipeline).pipeline(),
    "value": lambda pipeline, sources: pipeline.with_stage(ValueStage()),
    "language": lambda p, s: with_english_rules(p, s.treebanks, s.texts, s.names / "train"),
    "leads": lambda pipeline, sources: with_leads(pipeline, sources.labelled),
    "trigrams": lambda p, s: with_trigrams(p, s.part("train"), s.labelled, s.phrase_teacher),
    "ready": with_ready,
}


def build(sources: Sources, first_step: str | None = None) -> fasttag.PerceptronTagger:
    is_stale = False
    for step in ("tagger", *STEPS):
        path = sources.cache / f"{step}.model"
        if not (is_stale := is_stale or step == first_step or not path.exists()):
            tagger = fasttag.load(path)
            continue
        print(f"Step: {step}", file=sys.stderr)
        if step == "tagger":
            tagger = train_student(sources.part("train"), sources.part("dev"), sources.labelled)
        else:
            tagger._adopt(STEPS[step](tagger._current(), sources))
        tagger.save(path)

    pipeline = tagger._current()
    card = {**model_card(tagger, sources.part("test")), **(pipeline.card or {})}
    return tagger._adopt(replace(pipeline, card=card))


def check_sentences(path: Path) -> Iterator[str]:
    """Yield the texts of JSON Lines with a `text` each, or of lines with marks `word/TAG`."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if path.suffix == ".jsonl":
            check = json.loads(line)
            yield from (check["text"], *check.get("sentences", ()))
        else:
            yield re.sub(r"/[A-Z|]+\b", "", line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--treebanks", type=Path, required=True, help="holds UD_English-EWT and the others")
    add("--texts", type=Path, required=True, help="holds the texts, and any of them labelled")
    add("--names", type=Path, required=True, help="holds train/, dev/, lists/ and Few-NERD")
    add("--vectors", type=Path, required=True, help="a folder that holds en_core_web_lg")
    add("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="holds data.noun")
    add("--cache", type=Path, required=True, help="a folder for what each step has made")
    add("--hold-out", type=Path, nargs="*", default=[], help="checks, never to be trained on")
    add("--from", dest="first_step", choices=["tagger", *STEPS], help="the first step to redo")
    add("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    folders = args.treebanks, args.texts, args.names, args.vectors, args.wordnet, args.cache
    build(Sources(*folders, args.hold_out), args.first_step).save(args.output)


if __name__ == "__main__":
    main()
