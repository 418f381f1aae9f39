"""The history's weights, seen as rows with a column for each label. Threads share them.

The score of label y after labels a, b is row bigram_row(b) plus row trigram_row(a, b), at y. Row 0
is all zeros, for the pairs that have no weights. The rows themselves are written out only in a
`TransitionTable`.
"""

import numpy as np

cimport cython
from libc.string cimport memset

from fasttag._chain.labels.label_tree cimport score_labels
from fasttag._sparse.vector cimport round_up

cdef enum:
    FEW_CLASSES = 65  # with the start; every pair of so many has a row


@cython.final
cdef class Transitions:
    def __init__(self, history, weights, *, double unit=1, bint is_local=False, forbidden=None):
        """`weights` has the history's rows. A path's probability follows exp(unit · score).

        `is_local`: each position is normalised by itself. `forbidden[b, y]` bars y after b.
        """
        self.tree = history.labels.tree
        self.order = history.order
        self.n_labels = self.tree.n_labels
        self.width = round_up(self.n_labels, 4)
        self.n_rows = self.n_labels + 2 + len(history.pairs)
        self.unit = unit
        self.is_local = is_local
        self.has_forbidden = forbidden is not None
        if self.has_forbidden:
            self.forbidden = forbidden.view(np.uint8)
        self.starts, self.parts = weights.starts, np.asarray(weights.parts, np.int32)
        self.weights = np.asarray(weights.values, np.float64)

        classes = np.zeros(self.n_labels + 1, np.int32)
        if self.order == 2:
            classes = np.append(history.labels.classes, history.labels.classes.max() + 1)
        self.classes = classes.astype(np.int32)
        self.n_classes = classes.max() + 1
        self.pairs = history.pairs
        self.has_few_classes = self.n_classes <= FEW_CLASSES
        keys = history.pairs[:, 0] * self.n_classes + history.pairs[:, 1]
        rows = np.arange(self.n_labels + 2, self.n_rows)
        if self.has_few_classes:
            pair_rows = np.zeros(self.n_classes**2, np.int32)
            pair_rows[keys] = rows
            self.pair_rows = pair_rows
        else:
            self.pair_index = KeyIndex(len(keys))
            for key, row in zip(keys.tolist(), rows.tolist()):
                self.pair_index.put(key, row)

    def to_weights(self, counts):
        """Turn counts by label into counts for the history's weights, which are by part."""
        cdef int n = self.n_labels
        by_part = self.tree.to_parts(counts[1:n + 1, :n].T).T
        return self.tree.to_parts(np.concatenate([by_part, counts[n + 2:, :n]]))

    cdef void write_row(self, int32_t row, double* scores, double* scratch) noexcept nogil:
        """Write a row with nothing forbidden. `scratch` has room for parts and inner nodes."""
        cdef int32_t k, pair_weights = self.tree.n_parts + self.pair_of(row)
        memset(scratch, 0, self.tree.n_parts * sizeof(double))
        if 0 < row <= self.n_labels:
            for k in range(self.tree.part_starts[row - 1], self.tree.part_starts[row]):
                add_weights(self, self.tree.parts[k], scratch)
        elif row > self.n_labels + 1:
            add_weights(self, pair_weights, scratch)
        score_labels(self.tree, scratch, scratch + self.tree.n_parts, scores)

    cdef void forbid(self, int32_t row, double* scores, double value) noexcept nogil:
        cdef int label
        if self.has_forbidden and self.is_bigram(row):
            for label in range(self.n_labels):
                if self.forbidden[row - 1, label]:
                    scores[label] = value


cdef inline void add_weights(Transitions transitions, int32_t row, double* sums) noexcept nogil:
    cdef int64_t entry
    for entry in range(transitions.starts[row], transitions.starts[row + 1]):
        sums[transitions.parts[entry]] += transitions.weights[entry]
