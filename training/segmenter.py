"""Train the English segmenter, and put it in a model in place of the one that is there.

python -m training.segmenter UD_English-EWT in.model -o en.model
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import fasttag
from fasttag._formats.sentence import Sentence
from fasttag._segmenter.english.words import ALSO_CONTRACTIONS, CLASSES, english_classes
from fasttag._segmenter.segmenter import Segmenter
from fasttag._segmenter.training import train_model
from training.lexicons import common_words, inflections

# After these, "cant" and "wont" are words. The treebank has them only as slips.
BEFORE_WORDS = "his her their my our your its the such of was were is are"


def english_segmenter(corpus: fasttag.Corpus) -> Segmenter:
    lexicon = {form for form, _, _ in inflections()} - ALSO_CONTRACTIONS
    lexicon |= set(CLASSES["starter"].split())
    sentences = [*corpus._sentences, *_words_like_contractions(corpus._sentences)]
    classes = english_classes(common_words())
    return Segmenter(train_model(sentences, 0, lexicon=lexicon, classes=classes))


def _words_like_contractions(treebank: list[Sentence]) -> Iterator[Sentence]:
    """Yield "cant" and "wont" both as words and as slips, so that their context decides."""
    for before, word in product(BEFORE_WORDS.split(), sorted(ALSO_CONTRACTIONS)):
        for words in (["As", before, word, "."], ["It", before, word, "to", "."]):
            yield Sentence(words, {}, starts_paragraph=True, unspaced=[len(words) - 2])
    for sentence in treebank:
        for i, (form, _) in sentence.fused.items():
            if i and form in ("can't", "won't"):
                words = [*sentence.words[i - 1 : i + 1], "nt", *sentence.words[i + 2 : i + 3]]
                yield Sentence(words, {}, starts_paragraph=True, fused={1: (words[1] + "nt", 2)})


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
