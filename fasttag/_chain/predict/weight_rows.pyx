"""A model's weights, as rows that are quick to add. Never changed, so threads share it.

A row is known by its code: 0 for none, its place if it is dense, and ~place if it is sparse.
With few labels, each part's weight is added in advance to the labels that have the part.
"""

import numpy as np

from fasttag._chain.model.chain_model import MAX_WORD_SCORE

cimport cython
from libc.stdint cimport INT8_MAX, INT32_MAX, int8_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from fasttag._sparse.integers cimport Integers, integers, read_items
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.vector cimport CODE_BYTES, MASK_RUN, SHORTS, CodedRows, kernels, round_up

cdef enum:
    DENSE_SHARE = 8
    FEW_LABELS = 128
    PIECES_AHEAD = 2
    GROUP = 64  # rows whose entries are read together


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
            masks = np.zeros((len(labels.parts), round_up(self.width, MASK_RUN)), np.int16)
            masks[:, :len(labels)] = -labels.tree.to_labels(np.eye(len(labels.parts)))
        self._lay_out(weights, len(model.features), masks)

    cdef void add(self, int16_t* sums, int32_t* codes, int n_terms, int n, int step) noexcept nogil:
        """To row i of n sums, add the row with the code codes[k · step + i], for each k < n_terms.

        This spoils the codes, and the sums from n to `step`. It reads up to 8 codes more.
        """
        cdef Py_ssize_t first = 0, n_codes = n_terms * step if self.pieces.size() else 0
        while first < n_codes:
            self._add_sparse(sums, codes, first, min(first + MAX_TERMS, n_codes), step)
            first += MAX_TERMS
        kernels.add_coded_rows(
            sums, CodedRows(self.dense, codes, step), n_terms, n, self.width, self.is_in_bytes
        )

    cdef inline void _add_sparse(
        self, int16_t* sums, int32_t* codes, uint32_t first, uint32_t stop, uint32_t step
    ) noexcept nogil:
        """Add the sparse rows among some codes, and leave 0 in their places."""
        cdef uint32_t[MAX_TERMS + 8] places
        cdef Addition[MAX_TERMS] additions
        cdef uint64_t[4] pairs
        cdef Py_ssize_t i, n = 0
        while first < stop:
            memcpy(pairs, codes + first, sizeof(pairs))
            if (pairs[0] | pairs[1] | pairs[2] | pairs[3]) & 0x8000000080000000ULL:
                for i in range(8):
                    places[n] = first + i
                    n += codes[first + i] < 0
            first += 8
        while n and places[n - 1] >= stop:
            n -= 1
        for i in range(n):
            additions[i] = Addition(
                sums + places[i] % step * self.width, &self.pieces[~codes[places[i]]]
            )
            prefetch(additions[i].piece)
            codes[places[i]] = 0
        for i in range(n if self.is_in_bytes else 0):
            kernels.add_rows(
                additions[i].sums, <const char**>&additions[i].piece, 1, 1, self.width, False
            )
        while n and not self.is_in_bytes:
            n = add_pieces(additions, n)

    cdef _lay_out(self, weights, Py_ssize_t n_rows, const int16_t[:, ::1] masks):
        """`masks` has all ones where a part is a label's, or is None if the parts are the columns.

        A row is dense where adding it whole is the quicker, as it always is for a short one.
        """
        cdef const int64_t[::1] starts = weights.starts
        cdef Integers parts = integers(weights.parts), values = integers(weights.values)
        cdef Py_ssize_t r, n_entries, dense_from = self.width // DENSE_SHARE
        if self.is_in_bytes or self.stride <= 64:
            dense_from = 0
        cdef Py_ssize_t n_dense = 1  # the first is all zeros
        for r in range(n_rows):
            n_dense += starts[r + 1] - starts[r] >= dense_from
        if n_dense * self.stride > <int64_t>CODE_BYTES * INT32_MAX:
            raise MemoryError("the model's weights would take over 16 GB")
        self.dense = <char*>self.arena.allocate(n_dense * self.stride)
        self.codes = np.empty(n_rows, np.int32)

        cdef int32_t[::1] codes = self.codes
        cdef vector[int16_t] scratch = vector[int16_t](round_up(self.width, MASK_RUN))
        cdef int16_t* row = scratch.data()
        cdef vector[int32_t] all_parts, all_values  # of a group of rows
        cdef vector[int32_t] columns = vector[int32_t](self.width), kept = columns
        cdef const int32_t* own_parts
        cdef const int32_t* own_values
        cdef int32_t last_dense = 0, step = self.stride // CODE_BYTES
        cdef int k, n, width = self.width
        for r in range(n_rows):
            if r % GROUP == 0:
                n_entries = starts[min(r + GROUP, n_rows)] - starts[r]
                all_parts.resize(n_entries)
                all_values.resize(n_entries)
                read_items(all_parts.data(), parts, starts[r], n_entries)
                read_items(all_values.data(), values, starts[r], n_entries)
            own_parts = all_parts.data() + starts[r] - starts[r - r % GROUP]
            own_values = all_values.data() + starts[r] - starts[r - r % GROUP]
            n = starts[r + 1] - starts[r]
            if masks is None and n < dense_from:
                codes[r] = self._put_sparse(own_parts, own_values, n)
                continue
            if masks is None:
                memset(row, 0, width * sizeof(int16_t))
                for k in range(n):
                    row[own_parts[k]] = own_values[k]
            else:
                kernels.sum_masked(row, &masks[0, 0], own_parts, own_values, n, masks.shape[1])
            if n >= dense_from and self._put_dense(last_dense + step, row):
                codes[r] = last_dense = last_dense + step
            elif self.is_in_bytes:
                codes[r] = self._put_wide(row)
            else:
                n = 0
                for k in range(self.n_columns):
                    columns[n], kept[n] = k, row[k]
                    n += row[k] != 0
                codes[r] = self._put_sparse(columns.data(), kept.data(), n)

    cdef bint _put_dense(self, int32_t code, const int16_t* row) noexcept:
        """Write a dense row, and return whether it fits: a label's weights may exceed a byte."""
        cdef int8_t* out = <int8_t*>self.dense + <Py_ssize_t>code * CODE_BYTES
        cdef int k, width = self.width
        cdef uint16_t spill = 0
        if self.is_in_bytes:
            for k in range(width):
                out[k] = <int8_t>row[k]
                spill |= <uint16_t>(row[k] + 128)
        else:
            memcpy(out, row, width * sizeof(int16_t))
        return spill < 256

    cdef int32_t _put_wide(self, const int16_t* row) except 0:
        """Keep a row that is too large for bytes in the place of pieces, and return its code."""
        cdef Py_ssize_t first = self.pieces.size()
        self.pieces.resize(first + self.width * sizeof(int16_t) // sizeof(Piece))
        memcpy(&self.pieces[first], row, self.width * sizeof(int16_t))
        return ~first

    cdef int32_t _put_sparse(self, const int32_t* columns, const int32_t* weights, int n) except 0:
        """Add a row, and return its code."""
        cdef int32_t code = ~<int32_t>self.pieces.size()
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
        prefetch(piece + PIECES_AHEAD)
        n_left += piece.columns[0] >= GOES_ON
        sums[piece.columns[0] & (GOES_ON - 1)] += piece.weights[0]
        for k in range(1, PIECE):
            sums[piece.columns[k]] += piece.weights[k]
    return n_left
