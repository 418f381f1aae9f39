"""Finds tokens' candidates among many labels, from the scores of the labels' parts.

A word alone seldom tells so many labels apart, so the candidates are found in context.
"""

cimport cython
from libc.stdint cimport INT16_MAX, uint32_t

from fasttag._chain.labels.label_tree cimport LabelTree
from fasttag._sparse.platform cimport count_trailing_zeros
from fasttag._sparse.vector cimport RUN, kernels, round_up


@cython.final
cdef class LabelSieve:
    """Takes SHORTS tokens at a time. Each thread needs one."""

    def __init__(self, labels, WeightRows weights not None):
        cdef LabelTree tree = labels.tree
        self.label_tree, self.width, self.leaves = tree, weights.width, tree.leaves
        self.leaves.resize(round_up(tree.n_labels, RUN), tree.leaves.back())
        self.tree = Tree(tree.inner.data(), self.leaves.data(), tree.inner.size(), tree.n_labels)
        # Low bits are dropped, so that a label's sum fits in 16.
        self.shift = (int(weights.largest_score + labels.depth) // INT16_MAX).bit_length()
        self.error = labels.depth + 1
        self.scratch.resize(SHORTS * (self.width + tree.inner.size() + self.leaves.size() // RUN))
        self.sifted.resize(tree.n_labels + 1)
        self.labels.resize(SHORTS * tree.n_labels)

    cdef void sift(self, const int16_t* rows, int n, int32_t beam) noexcept nogil:
        """List for each of the first n rows every label in the beam, and perhaps a few more."""
        cdef int row, n_sifted = kernels.sift(
            self.sifted.data(), self.scratch.data(), rows, self.width, self.tree, self.shift,
            min((beam >> self.shift) + self.error, INT16_MAX + 1)
        )
        cdef Sifted sifted
        cdef uint32_t bits
        for row in range(SHORTS):
            self.sizes[row] = 0
        for sifted in self.sifted.data()[:n_sifted]:
            bits = sifted.rows & (1U << n) - 1
            while bits:
                row, bits = count_trailing_zeros(bits), bits & (bits - 1)
                self.labels[row * self.tree.n_leaves + self.sizes[row]] = sifted.label
                self.sizes[row] += 1
