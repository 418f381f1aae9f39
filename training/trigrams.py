"""Find the tag trigrams that leave a later stage no doubt, by running it over much text."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fasttag._batches.batch import TokenBatch
from fasttag._batches.column import zipped
from fasttag._chain.model.tag_trigrams import BOUNDARY, OTHER, TagTrigrams
from fasttag._pipeline.pipeline import Pipeline
from training.copies import Row, respellings
from training.pruning import with_model

Kind = Callable[..., Hashable]
"""Says what a token's symbol stands for, given its earlier tags and whether it has a capital."""

# By layer: its symbols, and the largest share of a trigram's uses that may have another label.
DESIGNS: dict[str, tuple[Kind, float]] = {
    "np": (lambda upos, xpos, is_capital: (upos, xpos), 0.005),
    "ner": (lambda upos, xpos, is_capital: (upos, is_capital), 0.003),
}
MAX_KINDS = 46


def with_trigrams(pipeline: Pipeline, labelled: Sequence[list[Row]]) -> Pipeline:
    rng = random.Random(0)
    copies = chain.from_iterable(respellings(rows, rng) for rows in labelled)
    sentences = [[word for word, _, _ in rows] for rows in chain(labelled, copies)]
    for layer, (kind, rate) in DESIGNS.items():
        model = replace(pipeline.require_tagger(layer, "trigrams").model, trigrams=None)
        trigrams = sure_trigrams(with_model(pipeline, layer, model), layer, sentences, kind, rate)
        pipeline = with_model(pipeline, layer, replace(model, trigrams=trigrams))
    return pipeline


def sure_trigrams(
    pipeline: Pipeline,
    layer: str,
    sentences: list[list[str]],
    kind: Kind,
    rate: float,
    unseen: float = 0.1,
) -> TagTrigrams:
    """Each trigram is taken to have had another label `unseen` times, so a rare one stays open."""
    batch, stage = TokenBatch(sentences), pipeline.require_tagger(layer, "trigrams")
    labels, n_labels = pipeline.column(batch, layer).ids, len(stage.model.labels)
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
    is_sure = counts.sum(-1) - counts.max(-1) + unseen < rate * counts.sum(-1)
    # Headlines and text in lower case outnumber the titles of works, where any word may be a name.
    capitals = np.setdiff1d(symbols[1::2], symbols[::2])
    is_sure[BOUNDARY + 1 :, capitals] = is_sure[BOUNDARY][np.ix_(capitals, capitals)] = False
    by_tags = dict(zip(earlier.tags, map(tuple, symbols.reshape(-1, 2).tolist()), strict=True))
    return TagTrigrams(by_tags, np.where(is_sure, counts.argmax(-1) + 1, 0).astype(np.uint8))


def _capitals(words: list[str]) -> list[bool]:
    capitals = [word[0].isupper() for word in words]
    return capitals if any(capitals) else [True] * len(words)


def _trigrams(symbols: NDArray[np.int64], offsets: NDArray[np.int64]) -> tuple[NDArray, ...]:
    before, after = np.roll(symbols, 1), np.roll(symbols, -1)
    before[offsets[:-1]] = after[offsets[1:] - 1] = BOUNDARY
    return before, symbols, after
