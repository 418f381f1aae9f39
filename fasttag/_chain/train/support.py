"""Choose which weights a log-linear tagger has: by default, the pairs seen in training."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fasttag._chain.model.weight_matrix import WeightMatrix
from fasttag._chain.train.training_data import TrainingData


def choose_weights(
    data: TrainingData, *, all_features: bool, all_transitions: bool, min_count: float
) -> tuple[WeightMatrix, NDArray[np.float64]]:
    """Return the chosen weights at their starting values, and a curvature estimate for each.

    The estimate is the sum of the feature's squared values, over the tokens whose gold label has
    the weight's part.
    """
    n_features, n_parts = len(data.features), len(data.history.labels.parts)
    sets = data.feature_sets
    gold_parts = _indicators(data.history.labels.parts_of, n_parts)[data.gold]
    history = _gold_history(data, gold_parts)

    def count(values: NDArray[Any]) -> sparse.csr_array:
        tokens = sparse.csr_array((values, sets.indices, sets.starts), (len(sets), n_features))
        by_part = gold_parts.T.tocsr()
        return sparse.vstack([(by_part @ tokens).T, (by_part @ history).T], format="csr")

    counts = count(np.ones(len(sets.indices), np.float32))
    squares = counts if sets.values is None else count(sets.values**2)
    is_full = np.zeros(data.n_rows, bool)
    is_full[:n_features] = all_features and counts[:n_features].sum(axis=1) >= min_count
    is_full[n_features : n_features + n_parts] = all_transitions
    if np.count_nonzero(is_full) * n_parts >= 2**31:
        raise ValueError("a model has at most 2**31 weights: turn off all_possible_features")
    full = sparse.csr_array(is_full[:, None]) @ sparse.csr_array(np.ones((1, n_parts), bool))
    start = sparse.csr_array((data.start.values, data.start.parts, data.start.starts), counts.shape)

    chosen = (counts >= max(min_count, 1)) + full + (start != 0)
    chosen.sort_indices()
    rows, parts = chosen.nonzero()
    keys = rows.astype(np.int64) * n_parts + parts

    def at_chosen(matrix: sparse.csr_array) -> NDArray[np.float64]:
        entries = matrix.multiply(chosen).tocoo()
        values = np.zeros(len(keys))
        places = keys.searchsorted(entries.row.astype(np.int64) * n_parts + entries.col)
        values[places] = entries.data
        return values

    return WeightMatrix.from_entries(rows, parts, at_chosen(start), data.n_rows), at_chosen(squares)


def _indicators(lists: list[list[int]], n_columns: int) -> sparse.csr_array:
    starts = np.cumsum([0, *map(len, lists)])
    columns = np.concatenate(lists)
    return sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, starts), (len(lists), n_columns)
    )


def _gold_history(data: TrainingData, gold_parts: sparse.csr_array) -> sparse.csr_array:
    """Return a matrix that marks, for each token, the history rows that gold labels select."""
    n_tokens, history = len(data.gold), data.history
    lengths = np.diff(data.sentence_starts)
    positions = np.arange(n_tokens) - data.sentence_starts[:-1].repeat(lengths)

    def selector(tokens: NDArray[Any], columns: NDArray[Any], n_columns: int) -> sparse.csr_array:
        ones = np.ones(len(tokens), np.float32)
        return sparse.csr_array((ones, (tokens, columns)), (n_tokens, n_columns))

    after_one = np.flatnonzero(positions > 0)
    previous_parts = selector(after_one, after_one - 1, n_tokens) @ gold_parts
    classes = history.labels.classes[data.gold]
    pair_numbers = np.full((history.labels.classes.max() + 1,) * 2, -1, np.int32)
    pair_numbers[tuple(history.pairs.T)] = np.arange(len(history.pairs))
    after_two = np.flatnonzero(positions > 1)
    pairs = pair_numbers[classes[after_two - 2], classes[after_two - 1]]
    previous_pairs = selector(after_two[pairs >= 0], pairs[pairs >= 0], len(history.pairs))
    return sparse.hstack([previous_parts, previous_pairs], format="csr")
