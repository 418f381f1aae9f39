"""Word scores: the part of a label's score that does not depend on other labels."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset
from libcpp.vector cimport vector

from fasttag._linear_chain.features.feature_batch cimport FeatureBatch
from fasttag._linear_chain.labels.label_tree cimport LabelTree, score_labels
from fasttag._sparse.platform cimport prefetch


cdef class Scorer:
    """Scores the tokens of one batch at a time. Each thread needs one."""

    cdef int set_batch(self, Batch batch) except -1:
        raise NotImplementedError

    cdef int score(self, Stretch stretch, double* scores, Py_ssize_t width) except -1 nogil:
        """Write a row for each token, with a column for each label."""
        with gil:
            raise NotImplementedError

    cdef int propose(
        self, Stretch stretch, Lattice lattice, double beam, int limit
    ) except -1 nogil:
        """Fill the lattice with the tokens' candidates, as `Lattice.choose` does."""
        cdef Py_ssize_t t, length = stretch.stop - stretch.start
        self.score(stretch, lattice.make_word_scores(length), lattice.transitions.width)
        for t in range(length):
            lattice.choose(t, beam, limit)
        return 0


@cython.final
cdef class FeatureScorer(Scorer):
    """Scores users' own features, straight from the sparse weights."""

    cdef FeatureBatch batch
    cdef LabelTree tree
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] parts, weights
    cdef vector[double] part_scores, nodes

    def __init__(self, model):
        self.tree = model.labels.tree
        self.starts = model.weights.starts
        self.parts = model.weights.parts
        self.weights = np.asarray(model.weights.values, np.int32)
        self.part_scores.resize(self.tree.n_parts)
        self.nodes.resize(self.tree.inner.size())

    cdef int set_batch(self, Batch batch) except -1:
        self.batch = batch
        return 0

    cdef int score(self, Stretch stretch, double* scores, Py_ssize_t width) except -1 nogil:
        cdef double* sums = self.part_scores.data()
        cdef int64_t token, k, entry
        cdef int32_t row
        cdef double value
        for token in range(stretch.start, stretch.stop):
            memset(sums, 0, self.tree.n_parts * sizeof(double))
            for k in range(self.batch.token_starts[token], self.batch.token_starts[token + 1]):
                entry = self.starts[self.batch.indices[k]]
                prefetch(&self.parts[entry])
                prefetch(&self.weights[entry])
            for k in range(self.batch.token_starts[token], self.batch.token_starts[token + 1]):
                row, value = self.batch.indices[k], self.batch.values[k]
                if value != 0:
                    for entry in range(self.starts[row], self.starts[row + 1]):
                        sums[self.parts[entry]] += value * self.weights[entry]
            score_labels(self.tree, sums, self.nodes.data(), scores)
            scores += width
        return 0
