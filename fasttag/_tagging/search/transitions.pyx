"""The history's weights as one table with a column for each label.

The score of label y after labels a, b is scores[bigram_row(b), y] + scores[trigram_row(a, b), y].
Row 0 is all zeros, for the pairs that have no weights. `factors` is exp(unit · scores), its
bigram rows divided by exp(shift); `free_factors` lacks only the zeros of forbidden transitions.
"""

import numpy as np

cimport cython

from fasttag._sparse.vector cimport LOWEST_EXPONENT, round_up


@cython.final
cdef class Transitions:
    def __init__(self, history, *, double unit=1, bint is_local=False, forbidden=None):
        """`is_local`: each position is normalised by itself. `forbidden[b, y]` bars y after b."""
        self.tree = history.labels.tree
        self.order = history.order
        self.n_labels = self.tree.n_labels
        self.width = round_up(self.n_labels, 4)
        self.n_rows = self.n_labels + 2 + len(history.pairs)
        self.unit = unit
        self.is_local = is_local
        self.forbidden = forbidden

        classes = np.zeros(self.n_labels + 1, np.int32)
        if self.order == 2:
            classes = np.append(history.labels.classes, history.labels.classes.max() + 1)
        self.classes = classes.astype(np.int32)
        self.n_classes = classes.max() + 1
        pair_rows = np.zeros((self.n_classes, self.n_classes), np.int32)
        pair_rows[tuple(history.pairs.T)] = np.arange(self.n_labels + 2, self.n_rows)
        self.pair_rows = pair_rows.ravel()
        self.scores = np.zeros((self.n_rows, self.width))

    def set_weights(self, weights):
        """Fill the table from the history's rows, which have a column for each part."""
        cdef int n = self.n_labels
        table = np.asarray(self.scores)[:, :n]
        by_label = self.tree.to_labels(weights)
        table[1:n + 1] = self.tree.to_labels(by_label[:self.tree.n_parts].T).T
        table[n + 2:] = by_label[self.tree.n_parts:]
        self.has_factors = False
        if self.is_local or self.forbidden is not None:
            self.make_factors()
        if self.forbidden is not None:
            table[1:n + 2][self.forbidden] = -np.inf
        return self

    def make_factors(self):
        if self.has_factors:
            return
        cdef int n = self.n_labels
        exponents = self.unit * np.asarray(self.scores)
        self.shift = exponents[1:n + 2].max()
        exponents[1:n + 2] -= self.shift
        factors = np.exp(exponents.clip(LOWEST_EXPONENT, -LOWEST_EXPONENT))
        self.free_factors = factors
        if self.forbidden is not None:
            factors = factors.copy()
            factors[1:n + 2, :n][self.forbidden] = 0
        self.factors = factors
        self.has_factors = True

    def to_weights(self, counts):
        """The transpose of `set_weights`: counts in this table's layout, as the history's rows."""
        cdef int n = self.n_labels
        by_part = self.tree.to_parts(counts[1:n + 1, :n].T).T
        return self.tree.to_parts(np.concatenate([by_part, counts[n + 2:, :n]]))
