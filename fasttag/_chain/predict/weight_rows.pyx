"""A model's weights, as rows that are quick to add. Never changed, so threads share it.

A row is known by its code: 0 for none, up to `n_dense` if it is dense, and beyond if it is sparse.
With few labels, each part's weight is added in advance to the labels that have the part.
"""

import numpy as np

from fasttag._chain.model.chain_model import MAX_WORD_SCORE

cimport cython
from libc.stdint cimport INT8_MAX, int8_t, int64_t
from libc.string cimport memcpy, memset

from fasttag._sparse.integers cimport Integers, integers, item
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.vector cimport SHORTS, kernels, round_up

cdef enum:
    DENSE_SHARE = 8
    FEW_LABELS = 128


@cython.final
cdef class WeightRows:
    def __init__(self, model, Arena arena not None):
        labels, weights = model.labels, model.weights
        self.largest_score = labels.depth * weights.largest_sum(model.features.starts)
        self.by_label = labels.tree.is_flat or (
            len(labels) <= FEW_LABELS and self.largest_score <= MAX_WORD_SCORE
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

    cdef void add(self, int16_t* sums, const int32_t* codes, int n_terms, int n) noexcept nogil:
        """To row i of n sums, add the row with the code codes[k · n + i], for each k < n_terms."""
        cdef int k = 0, step = MAX_TERMS // max(n, 1)
        while k < n_terms:
            self._add(sums, codes + k * n, min(step, n_terms - k), n)
            k += step

    cdef void _add(self, int16_t* sums, const int32_t* codes, int n_terms, int n) noexcept nogil:
        cdef const char* rows[MAX_TERMS]
        cdef Addition[MAX_TERMS] sparse
        cdef const char* dense = self.dense
        cdef Py_ssize_t k, code, n_sparse = 0
        cdef Py_ssize_t stride = self.stride, width = self.width, last_dense = self.n_dense
        for k in range(n_terms * n):
            code = codes[k]
            if code > last_dense:
                sparse[n_sparse] = Addition(
                    sums + <int>k % n * width, &self.pieces[code - last_dense - 1]
                )
                prefetch(sparse[n_sparse].piece)
                code, n_sparse = 0, n_sparse + 1
            rows[k] = dense + code * stride
            prefetch(dense + code * stride)
        if self.is_in_bytes:
            kernels.add_byte_rows(sums, rows, n_terms, n, width)
            for k in range(n_sparse):
                kernels.add_rows(sparse[k].sums, <const char**>&sparse[k].piece, 1, 1, width)
            return
        kernels.add_rows(sums, rows, n_terms, n, width)
        while n_sparse:
            n_sparse = add_pieces(sparse, n_sparse)

    cdef _lay_out(self, weights, Py_ssize_t n_rows, const int16_t[:, ::1] masks):
        """`masks` has all ones where a part is a label's, or is None if the parts are the columns.

        A row is dense where adding it whole is the quicker, as it always is for a short one.
        """
        cdef const int64_t[::1] starts = weights.starts
        cdef Integers parts = integers(weights.parts), values = integers(weights.values)
        cdef Py_ssize_t r, entry, dense_from = self.width // DENSE_SHARE
        if self.is_in_bytes or self.stride <= 64:
            dense_from = 0
        for r in range(n_rows):
            self.n_dense += starts[r + 1] - starts[r] >= dense_from
        self.dense = <char*>self.arena.allocate((self.n_dense + 1) * self.stride)
        self.codes = np.empty(n_rows, np.int32)

        cdef int32_t[::1] codes = self.codes
        cdef vector[int16_t] scratch = vector[int16_t](self.width)
        cdef int16_t* row = scratch.data()
        cdef vector[int32_t] columns = vector[int32_t](self.width), kept = columns
        cdef int32_t last_dense = 0
        cdef int k, n, width = self.width
        cdef bint is_dense
        for r in range(n_rows):
            is_dense, n = starts[r + 1] - starts[r] >= dense_from, 0
            if masks is None and not is_dense:
                for entry in range(starts[r], starts[r + 1]):
                    columns[n], kept[n], n = item(parts, entry), item(values, entry), n + 1
                codes[r] = self._put_sparse(columns.data(), kept.data(), n)
                continue
            memset(row, 0, width * sizeof(int16_t))
            for entry in range(starts[r], starts[r + 1]):
                if masks is None:
                    row[item(parts, entry)] = item(values, entry)
                else:
                    add_masked(row, &masks[item(parts, entry), 0], item(values, entry), width)
            if is_dense and self._put_dense(last_dense + 1, row):
                codes[r] = last_dense = last_dense + 1
            elif self.is_in_bytes:
                codes[r] = self._put_wide(row)
            else:
                for k in range(self.n_columns):
                    columns[n], kept[n] = k, row[k]
                    n += row[k] != 0
                codes[r] = self._put_sparse(columns.data(), kept.data(), n)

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
        """Keep a row that is too large for bytes in the place of pieces, and return its code."""
        cdef Py_ssize_t first = self.pieces.size()
        self.pieces.resize(first + self.width * sizeof(int16_t) // sizeof(Piece))
        memcpy(&self.pieces[first], row, self.width * sizeof(int16_t))
        return self.n_dense + 1 + first

    cdef int32_t _put_sparse(self, const int32_t* columns, const int32_t* weights, int n) except -1:
        """Add a row, and return its code."""
        cdef int32_t code = self.n_dense + 1 + self.pieces.size()
        cdef Piece piece
        cdef int k
        while True:
            for k in range(PIECE):
                piece.columns[k] = columns[k] if k < n else k
                piece.weights[k] = weights[k] if k < n else 0
            piece.columns[0] += GOES_ON * (n > PIECE)
            self.pieces.push_back(piece)
            columns, weights, n = columns + PIECE, weights + PIECE, n - PIECE
            if n <= 0:
                return code


cdef inline int add_pieces(Addition* additions, int n) noexcept nogil:
    """Add one piece of each row, and leave the rows that go on. No length has to be predicted."""
    cdef const Piece* piece
    cdef int16_t* sums
    cdef int i, k, n_left = 0
    for i in range(n):
        sums, piece = additions[i].sums, additions[i].piece
        additions[n_left] = Addition(sums, piece + 1)
        n_left += piece.columns[0] >= GOES_ON
        sums[piece.columns[0] & (GOES_ON - 1)] += piece.weights[0]
        for k in range(1, PIECE):
            sums[piece.columns[k]] += piece.weights[k]
    return n_left


cdef inline void add_masked(int16_t* row, const int16_t* mask, int16_t value, int n) noexcept:
    cdef int k
    for k in range(n):
        row[k] += mask[k] & value
