"""A trie of the labels' parts, so that labels which begin alike share partial sums."""

import numpy as np

cimport cython


@cython.final
cdef class LabelTree:
    def __init__(self, parts_of, int n_parts):
        self.n_labels = len(parts_of)
        self.n_parts = n_parts
        self.is_flat = parts_of == [[part] for part in range(n_parts)]
        self.inner.push_back(Branch(0, 0))
        self.part_starts.push_back(0)
        nodes = {}
        for parts in parts_of:
            node = 0
            for part in parts[:len(parts) - 1]:
                if (node, part) not in nodes:
                    nodes[node, part] = self.inner.size()
                    self.inner.push_back(Branch(node, part))
                node = nodes[node, part]
            self.leaves.push_back(Branch(node, parts[len(parts) - 1]))
            for part in parts:
                self.parts.push_back(part)
            self.part_starts.push_back(self.parts.size())

    def to_labels(self, scores):
        """Turn each row of scores for parts into scores for labels."""
        cdef double[:, ::1] parts = np.array(scores[:, :self.n_parts], np.float64, order="C")
        result = np.empty((len(scores), self.n_labels))
        cdef double[:, ::1] labels = result
        cdef vector[double] nodes = vector[double](self.inner.size())
        cdef Py_ssize_t row
        for row in range(parts.shape[0]):
            score_labels(self, &parts[row, 0], nodes.data(), &labels[row, 0])
        return result

    def to_parts(self, counts):
        """Turn each row of counts of labels into counts of parts."""
        cdef double[:, ::1] labels = np.array(counts[:, :self.n_labels], np.float64, order="C")
        result = np.empty((len(counts), self.n_parts))
        cdef double[:, ::1] parts = result
        cdef vector[double] nodes = vector[double](self.inner.size())
        cdef Py_ssize_t row
        for row in range(labels.shape[0]):
            count_parts(self, &labels[row, 0], nodes.data(), &parts[row, 0])
        return result
