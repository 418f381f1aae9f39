"""A model's weights, as rows that are quick to add. Never changed, so threads share it.

A row is known by its code: 0 for none, up to `n_dense` if it is dense, and beyond if it is sparse.
With few labels, each part's weight is added in advance to the labels that have the part.
"""

import numpy as np

from fasttag._chain.model.chain_model import MAX_WORD_SCORE

cimport cython
from libc.stdint cimport INT8_MAX, int8_t, int64_t
from libc.string cimport memcpy, memset

from fasttag._sparse.vector cimport SHORTS, kernels, round_up

cdef enum:
    DENSE_SHARE = 4
    FEW_LABELS = 128


@cython.final
cdef class WeightRows:
    def __init__(self, model, Arena arena not None):
        labels, weights = model.labels, model.weights
        largest = labels.depth * weights.largest_sum(model.features.starts)
        self.by_label = labels.tree.is_flat or (
            len(labels) <= FEW_LABELS and largest <= MAX_WORD_SCORE
        )
        self.n_columns = len(labels) if self.by_label else len(labels.parts)
        self.width = round_up(self.n_columns, SHORTS)
        largest_weight = weights.largest_sum([0, len(model.features)])
        self.is_in_bytes = self.by_label and len(labels) <= FEW_LABELS and (
            largest_weight <= INT8_MAX
        )
        self.stride = self.width * (1 if self.is_in_bytes else 2)
        if self.stride > 32:
            self.stride = round_up(self.stride, 64)
        self.arena = arena

        masks = None
        if self.by_label and not labels.tree.is_flat:
            masks = np.zeros((len(labels.parts), self.width), np.int16)
            masks[:, :len(labels)] = -labels.tree.to_labels(np.eye(len(labels.parts)))
        self._lay_out(weights, len(model.features), masks)

    cdef void add(self, int16_t* sums, const int32_t* codes, int n) noexcept nogil:
        """Add the rows that have these codes to a row of sums."""
        cdef const char* dense[MAX_TEMPLATES]
        cdef const Entry* sparse[MAX_TEMPLATES + 1]
        cdef int k, n_sparse = 0
        cdef int32_t largest = 0
        for k in range(n):
            dense[k] = self.dense + (codes[k] & -<int32_t>(codes[k] <= self.n_dense)) * self.stride
            largest = max(largest, codes[k])
        for k in range(n if largest > self.n_dense else 0):
            sparse[n_sparse] = <const Entry*>self.row(codes[k])
            n_sparse += codes[k] > self.n_dense
        if self.is_in_bytes:
            kernels.add_byte_rows(sums, dense, n, self.width)
            if n_sparse:
                kernels.add_rows(sums, <const char**>sparse, n_sparse, self.width)
            return
        kernels.add_rows(sums, dense, n, self.width)
        cdef const Entry* entries
        for entries in sparse[:n_sparse]:
            for k in range(1, entries.column + 1):
                sums[entries[k].column] += entries[k].weight

    cdef _lay_out(self, weights, Py_ssize_t n_rows, const int16_t[:, ::1] masks):
        """`masks` has all ones where a part is a label's, or is None if the parts are the columns.

        A row is dense where adding it whole is the quicker, as it always is for a short one.
        """
        cdef const int64_t[::1] starts = weights.starts
        cdef const int32_t[::1] parts = weights.parts, values = weights.values
        cdef int dense_from = self.width // DENSE_SHARE // (1 if masks is None else 2)
        if self.is_in_bytes or self.stride <= 64:
            dense_from = 0
        self.n_dense = np.count_nonzero(weights.sizes[:n_rows] >= dense_from)
        self.dense = <char*>self.arena.allocate((self.n_dense + 1) * self.stride)
        self.entries.push_back(Entry(0, 0))
        self.codes = np.empty(n_rows, np.int32)

        cdef int32_t[::1] codes = self.codes
        cdef vector[int16_t] scratch = vector[int16_t](self.width)
        cdef int16_t* row = scratch.data()
        cdef Py_ssize_t r, entry
        cdef int32_t last_dense = 0
        cdef bint is_dense
        for r in range(n_rows):
            is_dense = starts[r + 1] - starts[r] >= dense_from
            if masks is None and not is_dense:
                codes[r] = self.n_dense + self.entries.size()
                self.entries.push_back(Entry(starts[r + 1] - starts[r], 0))
                for entry in range(starts[r], starts[r + 1]):
                    self.entries.push_back(Entry(parts[entry], values[entry]))
                continue
            memset(row, 0, self.width * sizeof(int16_t))
            for entry in range(starts[r], starts[r + 1]):
                if masks is None:
                    row[parts[entry]] = values[entry]
                else:
                    add_masked(row, &masks[parts[entry], 0], values[entry], self.width)
            if is_dense and self._put_dense(last_dense + 1, row):
                codes[r] = last_dense = last_dense + 1
            else:
                codes[r] = self._put_wide(row) if self.is_in_bytes else self._put_sparse(row)

    cdef bint _put_dense(self, int32_t code, const int16_t* row) noexcept:
        """Write a dense row, and return whether it fits: a label's weights may exceed a byte."""
        cdef int8_t* out = <int8_t*>self.dense + code * self.stride
        cdef int k, width = self.width
        cdef uint16_t spill = 0
        if self.is_in_bytes:
            for k in range(width):
                out[k] = <int8_t>row[k]
                spill |= <uint16_t>(row[k] + 128)
        else:
            memcpy(out, row, width * sizeof(int16_t))
        return spill < 256

    cdef int32_t _put_wide(self, const int16_t* row) except -1:
        """Keep a row that is too large for bytes among the entries, and return its code."""
        cdef Py_ssize_t first = self.entries.size()
        self.entries.resize(first + self.width * sizeof(int16_t) // sizeof(Entry))
        memcpy(&self.entries[first], row, self.width * sizeof(int16_t))
        return self.n_dense + first

    cdef int32_t _put_sparse(self, const int16_t* row) except -1:
        """Add a row, and return its code."""
        cdef Py_ssize_t k, first = self.entries.size()
        self.entries.push_back(Entry(0, 0))
        for k in range(self.n_columns):
            if row[k]:
                self.entries.push_back(Entry(k, row[k]))
        self.entries[first].column = self.entries.size() - first - 1
        return self.n_dense + first


cdef inline void add_masked(int16_t* row, const int16_t* mask, int16_t value, int n) noexcept:
    cdef int k
    for k in range(n):
        row[k] += mask[k] & value
