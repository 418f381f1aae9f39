"""Rebuild the bundled English model.

    python -m training.english UD_English-EWT --labelled labelled/*.conllu

docs/model-card.md gives the steps that come before.
"""

from __future__ import annotations

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import fasttag
from fasttag import Corpus, PerceptronTagger, Template
from training.card import model_card
from training.copies import Row, respellings
from training.lexicons import english_lexicons
from training.nltk_style import read_nltk_style

LAYERS = ("upos", "xpos")
OUTPUT = Path(fasttag.__file__).parent / "_languages" / "en.model"

# People's labels count for more than the teacher's.
TREEBANK_REPEATS = 3
NLTK_STYLE_SHARE = 0.7
RESPELLED_SHARE = 0.5

# Tagging is quickest when a row of label scores fills four vectors. The treebank's other 38 pairs
# of tags are one token in 500.
N_LABELS = 64

LEXICON_OFFSETS = {
    "cluster": (-2, -1, 0, 1, 2),
    "cluster4": (-1, 0, 1),
    "cluster6": (-2, -1, 0, 1, 2),
    "cluster10": (-1, 0, 1),
    "capitals": (-1, 0, 1),
    "inflection": (-1, 0, 1),
}


def templates() -> list[Template]:
    return [
        *fasttag.default_templates(),
        *(Template((name, i)) for name, offsets in LEXICON_OFFSETS.items() for i in offsets),
        Template(("capitals", 0), ("shape", 0)),
    ]


def treebank_sentences(path: Path, repeats: int, rng: random.Random) -> Iterator[list[Row]]:
    """Copies follow their original, so that ambiguity classes hold them all out together."""
    corpus = fasttag.read_corpus(path, layers=LAYERS)
    for rows, nltk_rows in zip(_rows(corpus), read_nltk_style(path), strict=True):
        yield from [rows] * repeats
        yield from respellings(rows, rng)
        if nltk_rows != rows and rng.random() < NLTK_STYLE_SHARE:
            yield nltk_rows


def labelled_sentences(path: Path, rng: random.Random) -> Iterator[list[Row]]:
    for rows in _rows(fasttag.read_corpus(path, layers=LAYERS)):
        yield next(respellings(rows, rng), rows) if rng.random() < RESPELLED_SHARE else rows


def _rows(corpus: Corpus) -> Iterator[list[Row]]:
    for words, labels in zip(corpus.tokens, corpus.labels, strict=True):
        yield [(word, *label) for word, label in zip(words, labels, strict=True)]


def common_labels(corpus: Corpus) -> dict[tuple[str, str], tuple[str, str]]:
    """The label to teach for each of the corpus's: a rare one gives way to its UPOS's commonest."""
    ranked = [label for label, _ in Counter(chain(*corpus.labels)).most_common()]
    by_upos, by_xpos = ({label[i]: label for label in reversed(ranked)} for i in (0, 1))
    kept = list(dict.fromkeys([*by_upos.values(), *by_xpos.values(), *ranked]))[:N_LABELS]
    return {label: label if label in kept else by_upos[label[0]] for label in ranked}


def build(treebank: Path, labelled: list[Path]) -> PerceptronTagger:
    train, dev, test = (treebank / f"en_ewt-ud-{part}.conllu" for part in ("train", "dev", "test"))
    rng = random.Random(0)
    sentences = list(treebank_sentences(train, TREEBANK_REPEATS if labelled else 1, rng))
    for path in labelled:
        sentences += labelled_sentences(path, rng)
    corpus = fasttag.read_corpus(train, layers=LAYERS)
    labels = common_labels(corpus)
    held_out = fasttag.read_corpus(dev, layers=LAYERS)
    tagger = PerceptronTagger(
        layers=LAYERS,
        templates=templates(),
        lexicons=english_lexicons(),
        max_features=900_000,
        margin=2.0,
        dropout=0.2,
    )
    tagger.fit(
        ([word for word, _, _ in rows] for rows in sentences),
        ([labels[row[1:]] for row in rows] for rows in sentences),
        held_out.tokens,
        held_out.labels,
    )
    tagger.fit_segmenter(corpus)
    tagger._card = model_card(tagger, labelled, test)
    return tagger


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("treebank", type=Path, help="the folder UD_English-EWT")
    parser.add_argument("--labelled", type=Path, nargs="*", default=[], help="the teacher's files")
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT)
    args = parser.parse_args()
    tagger = build(args.treebank, sorted(args.labelled))
    tagger.save(args.output)
    print(f"best dev accuracy, both layers: {max(tagger.dev_scores_):.2%}", file=sys.stderr)


if __name__ == "__main__":
    main()
