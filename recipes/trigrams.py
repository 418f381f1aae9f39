"""Find the tag trigrams that leave a later stage no doubt, by running it over much text."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import fasttag
from fasttag._chain.extraction import BOUNDARY_SYMBOL, OTHER, TagTrigrams
from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.batch import TokenBatch, as_bioes, zipped
from recipes.copies import Row, respellings
from recipes.phrase_teacher import PhraseTeacher
from recipes.phrases import with_comma_copies
from recipes.pruning import with_model

Kind = Callable[..., Hashable]
"""Says what a token's symbol stands for, given its earlier tags and whether it has a capital."""

MAX_KINDS = 54
# The share of a trigram's uses that scoring may put right, if it is to be given up.
PHRASE_RATE = 0.02
TREEBANK_REPEATS = 8


def with_trigrams(
    pipeline: Pipeline, treebank: Path, labelled: Sequence[list[Row]], teacher: PhraseTeacher
) -> Pipeline:
    model = pipeline.require_tagger("np", "trigrams").model
    pipeline = with_model(pipeline, "np", replace(model, trigrams=None))
    rng, corpus = random.Random(0), fasttag.read_corpus(treebank, layers=("xpos", "np"))
    marked = [*with_comma_copies(corpus)] * TREEBANK_REPEATS
    taught = [*labelled, *chain.from_iterable(respellings(rows, rng) for rows in labelled)]
    words = [[word for word, _, _ in rows] for rows in taught]
    # People's phrases show which trigrams need scoring in text from the web.
    phrases = teacher.label(taught) + [tags for _, tags in marked]
    numbers = model.labels.index
    labels = [numbers[pair] for tags in phrases for pair in zip(tags, as_bioes(tags), strict=True)]
    sentences = words + [own for own, _ in marked]
    trigrams = sure_trigrams(pipeline, "np", sentences, by_tags, PHRASE_RATE, np.array(labels))
    return with_model(pipeline, "np", replace(model, trigrams=trigrams))


def by_tags(upos: str, xpos: str, is_capital: bool) -> Hashable:
    return upos, xpos


def sure_trigrams(
    pipeline: Pipeline,
    layer: str,
    sentences: list[list[str]],
    kind: Kind,
    rate: float,
    right: NDArray[np.int64] | None = None,
    unseen: float = 0.1,
) -> TagTrigrams:
    """Keep each trigram whose commonest label is nearly as often right as the stage's own.

    `right` has each token's label, and by default the stage is taken to be right. So it is
    `unseen` times more for every trigram, which leaves a rare one open.
    """
    batch, stage = TokenBatch(sentences), pipeline.require_tagger(layer, "trigrams")
    found, n_labels = pipeline.column(batch, layer).ids, len(stage.model.labels)
    labels = found if right is None else right
    earlier = zipped([batch.columns[name] for name in stage.reads])
    cases = 2 * earlier.ids + np.fromiter(chain(*map(_capitals, sentences)), bool)

    named = [dict(zip(stage.reads, tags, strict=True)) for tags in earlier.tags]
    kinds = [kind(**tags, is_capital=is_capital) for tags in named for is_capital in (False, True)]
    uses: Counter[Hashable] = Counter()
    for own, count in zip(kinds, np.bincount(cases, minlength=len(kinds)), strict=True):
        uses[own] += count
    numbers = {own: i for i, (own, _) in enumerate(uses.most_common(MAX_KINDS), OTHER + 1)}
    symbols, n = np.array([numbers.get(own, OTHER) for own in kinds]), OTHER + 1 + len(numbers)

    keys = np.ravel_multi_index(_trigrams(symbols[cases], batch.sentence_offsets()), (n, n, n))
    counts = np.bincount(keys * n_labels + labels, minlength=n**3 * n_labels).reshape(n, n, n, -1)
    n_right = np.bincount(keys, found == labels, n**3).reshape(n, n, n)
    is_sure = n_right - counts.max(-1) + unseen < rate * counts.sum(-1)
    # Headlines and text in lower case outnumber the titles of works, where any word may be a name.
    upper = np.setdiff1d(symbols[1::2], symbols[::2])
    is_sure[BOUNDARY_SYMBOL + 1 :, upper] = is_sure[BOUNDARY_SYMBOL][np.ix_(upper, upper)] = False
    pairs = dict(zip(earlier.tags, map(tuple, symbols.reshape(-1, 2).tolist()), strict=True))
    return TagTrigrams(pairs, np.where(is_sure, counts.argmax(-1) + 1, 0).astype(np.uint8))


def _capitals(words: list[str]) -> list[bool]:
    capitals = [word[0].isupper() for word in words]
    return capitals if any(capitals) else [True] * len(words)


def _trigrams(symbols: NDArray[np.int64], offsets: NDArray[np.int64]) -> tuple[NDArray, ...]:
    before, after = np.roll(symbols, 1), np.roll(symbols, -1)
    before[offsets[:-1]] = after[offsets[1:] - 1] = BOUNDARY_SYMBOL
    return before, symbols, after
