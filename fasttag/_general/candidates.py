"""Each example's possible answers, with Z(x, y) for every one."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._general.examples import Example, check_answer, is_same
from fasttag._general.feature_index import FeatureIndex, SetsBuilder
from fasttag._general.features import FeatureFunction, in_order
from fasttag._sparse.feature_sets import FeatureSets

Lister = Callable[[Any], Sequence[Any]]
Scored = tuple[Sequence[Any], NDArray[np.float64]]

_EXAMPLES_IN_A_BATCH = 256


@dataclass(frozen=True, eq=False)
class Candidates:
    """Example i has the answers `lists[i]`, whose sets are `starts[i]:starts[i + 1]`."""

    examples: Sequence[Example]
    lists: list[Sequence[Any]]
    sets: FeatureSets
    starts: NDArray[np.int64]

    def right_rows(self) -> NDArray[np.int64]:
        """The set of each example's right answer."""
        positions = list(map(position_of_answer, self.examples, self.lists))
        return self.starts[:-1] + np.array(positions, np.int64)


def gather_candidates(
    examples: Sequence[Example], lister: Lister, features: FeatureFunction, builder: SetsBuilder
) -> Candidates:
    lists = []
    for example in examples:
        with example:
            lists.append(lister(example.x))
            for y in lists[-1]:
                builder.add(features(example.x, y))
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return Candidates(examples, lists, builder.finish(), starts)


def gather_answers(
    examples: Sequence[Example], features: FeatureFunction, index: FeatureIndex
) -> FeatureSets:
    """Z(x, y) for each right answer. New names join the index."""
    builder = SetsBuilder(index, grow=True)
    for example in examples:
        with example:
            builder.add(features(example.x, example.y))
    return builder.finish()


def score_candidates(
    examples: Sequence[Example],
    lister: Lister,
    features: FeatureFunction,
    index: FeatureIndex,
    weights: NDArray[np.float64],
) -> Iterator[Scored]:
    """Each example's candidates and their scores, holding only a few examples' sets at once."""
    for first in range(0, len(examples), _EXAMPLES_IN_A_BATCH):
        batch = examples[first : first + _EXAMPLES_IN_A_BATCH]
        candidates = gather_candidates(batch, lister, features, SetsBuilder(index, grow=False))
        scores = candidates.sets.dot(weights)
        if not np.isfinite(scores).all():
            row = np.isfinite(scores).argmin()
            with batch[int(candidates.starts.searchsorted(row, "right")) - 1]:
                raise ValueError("a score overflows: scale the features")
        yield from zip(candidates.lists, np.split(scores, candidates.starts[1:-1]), strict=True)


def position_of_answer(example: Example, answers: Sequence[Any]) -> int:
    with example:
        for position, y in enumerate(answers):
            if is_same(example.y, y):
                return position
        raise ValueError(
            f"its answer {reprlib.repr(example.y)} is not among {reprlib.repr(answers)}"
        )


def list_answers(answers: Any, name: str) -> list[Any]:
    """What a user gave as the possible answers, in an order that no hash seed changes."""
    if isinstance(answers, str | bytes) or not isinstance(answers, Iterable):
        raise TypeError(f"{name} must give a list of answers, not {reprlib.repr(answers)}")
    if isinstance(answers, np.ndarray) and answers.ndim == 1:
        answers = answers.tolist()
    listed = in_order(answers) if isinstance(answers, Set) else list(answers)
    if not listed:
        raise ValueError(f"{name} gave no possible answer")
    for y in listed:
        check_answer(y, f"{name} gave")
    return listed
