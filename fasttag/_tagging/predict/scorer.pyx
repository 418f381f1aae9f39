"""Word scores: the part of a label's score that does not depend on other labels."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset
from libcpp.vector cimport vector

from fasttag._sparse.name_index cimport prefetch
from fasttag._tagging.labels.label_tree cimport LabelTree, score_labels
from fasttag._tagging.features.readers cimport FeatureReader


cdef class Scorer:
    """Holds some sentences and scores them. Scratch space: one for each thread."""

    cdef void clear(self) noexcept:
        pass

    cdef int add(self, object tokens, Py_ssize_t index) except -1:
        raise NotImplementedError

    cdef int borrow(self, TokenBatch batch) except -1:
        """Hold this batch's sentences, until cleared."""
        raise TypeError("this model was trained on features for each token, not on words")

    cdef Py_ssize_t count_sentences(self) noexcept nogil:
        return 0

    cdef Py_ssize_t sentence_start(self, Py_ssize_t sentence) noexcept nogil:
        """The number of tokens before a sentence, or before the end."""
        return 0

    cdef int score(self, Py_ssize_t sentence, double* scores, Py_ssize_t width) except -1 nogil:
        """Write a row for each token, with a column for each label."""
        with gil:
            raise NotImplementedError

    cdef int propose(
        self, Py_ssize_t sentence, Lattice lattice, double beam, int limit
    ) except -1 nogil:
        """Fill the lattice with the sentence's candidates, as `Lattice.choose` does."""
        cdef Py_ssize_t t, length = self.length(sentence)
        self.score(sentence, lattice.make_word_scores(length), lattice.transitions.width)
        for t in range(length):
            lattice.choose(t, beam, limit)
        return 0


@cython.final
cdef class FeatureScorer(Scorer):
    """Scores users' own features, straight from the sparse weights."""

    cdef FeatureReader reader
    cdef LabelTree tree
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] parts, weights
    cdef vector[double] part_scores, nodes

    def __init__(self, model):
        self.reader = FeatureReader(model.features.names)
        self.tree = model.labels.tree
        self.starts = model.weights.starts
        self.parts = model.weights.parts
        self.weights = np.asarray(model.weights.values, np.int32)
        self.part_scores.resize(self.tree.n_parts)
        self.nodes.resize(self.tree.inner.size())

    cdef void clear(self) noexcept:
        self.reader.clear()

    cdef int add(self, object tokens, Py_ssize_t index) except -1:
        return self.reader.add(tokens, index)

    cdef Py_ssize_t count_sentences(self) noexcept nogil:
        return self.reader.sentence_starts.size() - 1

    cdef Py_ssize_t sentence_start(self, Py_ssize_t sentence) noexcept nogil:
        return self.reader.sentence_starts[sentence]

    cdef int score(self, Py_ssize_t sentence, double* scores, Py_ssize_t width) except -1 nogil:
        cdef double* sums = self.part_scores.data()
        cdef int64_t token, k, entry
        cdef int32_t row
        cdef double value
        for token in range(self.sentence_start(sentence), self.sentence_start(sentence + 1)):
            memset(sums, 0, self.tree.n_parts * sizeof(double))
            for k in range(self.reader.token_starts[token], self.reader.token_starts[token + 1]):
                entry = self.starts[self.reader.indices[k]]
                prefetch(&self.parts[entry])
                prefetch(&self.weights[entry])
            for k in range(self.reader.token_starts[token], self.reader.token_starts[token + 1]):
                row, value = self.reader.indices[k], self.reader.values[k]
                if value != 0:
                    for entry in range(self.starts[row], self.starts[row + 1]):
                        sums[self.parts[entry]] += value * self.weights[entry]
            score_labels(self.tree, sums, self.nodes.data(), scores)
            scores += width
        return 0
