"""Rebuild the bundled English model: segmenter, teacher, labels, tagger and later stages.

    python -m training.english UD_English-EWT --texts TEXTS --cache CACHE

Interrupted and run again, it goes on from what the cache holds. docs/model-card.md describes TEXTS,
and the two steps that follow this one: `training.names` and `training.foreign`.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import fasttag
from training.card import model_card
from training.labelling import labelled
from training.segmenter import english_segmenter
from training.stages import with_parts
from training.student import train_student
from training.texts import TEXTS, key_of, sentences_of

OUTPUT = Path(fasttag.__file__).parent / "_languages" / "en.model"


def build(treebank: Path, texts: Path, cache: Path, held_out: set[str]) -> fasttag.PerceptronTagger:
    train, dev, test = (treebank / f"en_ewt-ud-{part}.conllu" for part in ("train", "dev", "test"))
    print("Training the segmenter", file=sys.stderr)
    segmenter = english_segmenter(fasttag.read_corpus(train))
    held_out = held_out | {key_of("".join(s)) for s in fasttag.read_corpus([dev, test]).tokens}
    sentences = [s for text in TEXTS for s in sentences_of(text, texts, segmenter, held_out)]
    labels = labelled(sentences, train, cache)

    print("Training the tagger", file=sys.stderr)
    tagger = train_student(
        train, dev, [labels[key] for key in dict.fromkeys(map(tuple, sentences))]
    )
    print("Training the later stages", file=sys.stderr)
    pipeline = replace(tagger._current(), segmenter=segmenter)
    pipeline = with_parts(pipeline, treebank, ["feats", "lemma", "np"])
    return tagger._adopt(replace(pipeline, card=model_card(tagger._adopt(pipeline), test)))


def check_sentences(path: Path) -> Iterator[str]:
    """Of JSON Lines with a `text` each, or of lines in which some words are marked `word/TAG`."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if path.suffix == ".jsonl":
            check = json.loads(line)
            yield from (check["text"], *check.get("sentences", ()))
        else:
            yield re.sub(r"/[A-Z|]+\b", "", line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("treebank", type=Path, help="the folder UD_English-EWT")
    add("--texts", type=Path, required=True, help="the folder of texts for the teacher to label")
    add("--cache", type=Path, required=True, help="a folder for the teacher and its labels")
    add("--hold-out", type=Path, nargs="*", default=[], help="checks, never to be trained on")
    add("-o", "--output", type=Path, default=OUTPUT)
    args = parser.parse_args()
    held_out = {key_of(text) for path in args.hold_out for text in check_sentences(path)}
    tagger = build(args.treebank, args.texts, args.cache, held_out)
    tagger.save(args.output)
    print(f"Best dev accuracy, both layers: {max(tagger.dev_scores_):.2%}", file=sys.stderr)


if __name__ == "__main__":
    main()
