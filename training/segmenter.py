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

# The treebank has "cant" and "wont" only as slips. After the first of these they are words.
BEFORE_WORDS = "his her their my our your its the such of was were is are"
BEFORE_SLIPS = "i you he she it we they that this who which and but just still really people car"


def english_segmenter(corpus: fasttag.Corpus) -> Segmenter:
    lexicon = {form for form, _, _ in inflections()} - ALSO_CONTRACTIONS
    lexicon |= set(CLASSES["starter"].split())
    sentences = [*corpus._sentences, *_words_like_contractions()]
    classes = english_classes(common_words())
    return Segmenter(train_model(sentences, 0, lexicon=lexicon, classes=classes))


def _words_like_contractions() -> Iterator[Sentence]:
    """Yield "cant" and "wont" both as words and as slips, so that the word before them decides."""
    for word, after in product(sorted(ALSO_CONTRACTIONS), [".", ",", "to", "be"] * 2):
        for before in f"{BEFORE_WORDS} {BEFORE_SLIPS}".split():
            is_slip = before in BEFORE_SLIPS.split()
            yield Sentence(
                [before, word[:2], "nt", after] if is_slip else [before, word, after],
                {},
                starts_paragraph=True,
                fused={1: (word, 2)} if is_slip else {},
                unspaced=[] if after.isalpha() else [1],
            )
        slip = word.title()  # with no subject, as in "Cant wait"
        yield Sentence([slip[:2], "nt", "do"], {}, starts_paragraph=True, fused={0: (slip, 2)})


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
