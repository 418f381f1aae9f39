"""Train the English segmenter, and put it in a model in place of the one that is there.

python -m training.segmenter UD_English-EWT in.model -o en.model
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import fasttag
from fasttag._segmenter.english.words import CLASSES, HOMOGRAPHS, english_classes
from fasttag._segmenter.segmenter import Segmenter
from fasttag._segmenter.training import train_model
from training.lexicons import common_words, inflections


def english_segmenter(corpus: fasttag.Corpus) -> Segmenter:
    lexicon = {form for form, _, _ in inflections()} - HOMOGRAPHS
    lexicon |= set(CLASSES["starter"].split())
    classes = english_classes(common_words())
    return Segmenter(train_model(corpus._sentences, 0, lexicon=lexicon, classes=classes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("treebank", type=Path, help="the folder UD_English-EWT")
    parser.add_argument("model", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    tagger = fasttag.load(args.model)
    segmenter = english_segmenter(fasttag.read_corpus(args.treebank / "en_ewt-ud-train.conllu"))
    tagger._adopt(replace(tagger._current(), segmenter=segmenter)).save(args.output)


if __name__ == "__main__":
    main()
