"""A corpus as integers, read in one pass, ready for any learner."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._sparse.feature_sets import FeatureSets
from fasttag._tagging.features.history import History
from fasttag._tagging.labels.label_set import FEATURE_LAYER, Label, LabelSet
from fasttag._tagging.model.chain_model import ChainModel, Features
from fasttag._tagging.model.weight_matrix import WeightMatrix
from fasttag._text.sentences import Example, as_label

# Only common labels get a part for the whole: each widens every row of weights.
MAX_WHOLES = 128


@dataclass(frozen=True, eq=False)
class TrainingData:
    features: Features
    history: History
    feature_sets: FeatureSets
    sentence_starts: NDArray[np.int64]
    gold: NDArray[np.int32]
    start: WeightMatrix
    """The weights of the model that training continues from, in these rows."""

    @property
    def n_rows(self) -> int:
        return len(self.features) + self.history.n_rows


def read_training_data(
    examples: Iterable[Example],
    features: Features,
    layers: Sequence[str],
    order: int,
    base: ChainModel | None,
) -> TrainingData:
    text = features.reader()
    numbers = _LabelNumbers(len(layers))
    for index, (tokens, tags) in enumerate(examples):
        text.add(tokens, index)
        numbers.add(tags, index)
    if not numbers.tokens:
        raise ValueError("there is nothing to learn from: the sentences have no tokens")

    labels, gold = _number_labels(numbers, layers, base.labels if base else None)
    history = History.learn(labels, order, gold, base.history if base else None)
    features, feature_sets, moved = features.learn(text, labels, gold)  # type: ignore[arg-type]

    rows, parts, values = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0)
    if base is not None:
        moved = np.concatenate([moved, len(features) + base.history.rows_in(history)])
        order_of_rows = np.argsort(moved[base.weights.rows], kind="stable")
        rows = moved[base.weights.rows][order_of_rows]
        parts = base.labels.parts_in(labels)[base.weights.parts[order_of_rows]]
        values = base.weights.values[order_of_rows] * base.scale
    start = WeightMatrix.from_entries(rows, parts, values, len(features) + history.n_rows)
    return TrainingData(features, history, feature_sets, text.sentence_offsets(), gold, start)


class _LabelNumbers:
    """Numbers labels as they come, checking each distinct one once."""

    def __init__(self, n_layers: int) -> None:
        self.n_layers = n_layers
        self.numbers: dict[Any, int] = {}
        self.labels: list[Label] = []
        self.tokens = array("i")
        self.as_tuples = False

    def add(self, tags: list[Any], index: int) -> None:
        try:
            self.tokens.fromlist([self.numbers[tag] for tag in tags])
        except (KeyError, TypeError):
            self.tokens.extend(self._number(tag, index, i) for i, tag in enumerate(tags))

    def _number(self, given: Any, index: int, position: int) -> int:
        given = tuple(given) if isinstance(given, list | np.ndarray) else given
        try:
            if given not in self.numbers:
                self.labels.append(as_label(given, self.n_layers))
                self.numbers[given] = len(self.numbers)
                self.as_tuples |= isinstance(given, tuple)
        except TypeError as error:
            raise TypeError(f"sentence {index}, token {position}: {error}") from None
        return self.numbers[given]


def _number_labels(
    numbers: _LabelNumbers, layers: Sequence[str], base: LabelSet | None
) -> tuple[LabelSet, NDArray[np.int32]]:
    """The known labels and then the new ones, sorted; and each token's number among them."""
    known = [] if base is None else base.labels
    labels = known + sorted(set(numbers.labels) - set(known), key=_sort_key)
    index = {label: i for i, label in enumerate(labels)}
    gold = np.array([index[label] for label in numbers.labels], np.int32)[numbers.tokens]
    if base is not None:
        return LabelSet(layers, labels, base.wholes, base.as_tuples), gold
    n_wholes = MAX_WHOLES if FEATURE_LAYER in layers else 0
    commonest = np.argsort(-np.bincount(gold), kind="stable")[:n_wholes].tolist()
    return LabelSet(layers, labels, commonest, numbers.as_tuples), gold


def _sort_key(label: Label) -> list[tuple[bool, Any]]:
    return [(isinstance(tag, str), tag) for tag in label]
