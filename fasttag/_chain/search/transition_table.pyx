"""The rows of `Transitions`, written out for a search to read.

All the rows of 5,000 labels would take 360 MB, however few their weights. So a table that would be
large keeps only recent rows, in slots: half of them for bigrams and half for trigrams, so that
fetching one of a state's two rows never displaces the other. Slot 0 is row 0.
"""

import numpy as np

from libc.math cimport INFINITY, exp

from fasttag._sparse.vector cimport LOWEST_EXPONENT, kernels, round_up

MAX_BYTES = 1 << 25


cdef class TransitionTable:
    """Holds rows for a search. Each thread needs one, unless it is whole and never changes."""

    def __init__(self, Transitions transitions not None, Content content, *, bint is_whole=False):
        self.transitions, self.content = transitions, content
        most_slots = max(MAX_BYTES // (8 * transitions.width), 3)
        self.is_whole = is_whole or transitions.n_rows <= most_slots
        self.n_slots = transitions.n_rows if self.is_whole else most_slots
        cdef double[::1] memory = np.zeros(self.n_slots * transitions.width + 8)
        self.memory, self.values = memory, <double*>round_up(<Py_ssize_t>&memory[0], 64)
        self.scratch.resize(transitions.tree.n_parts + transitions.tree.inner.size())
        self.slot_of_row.resize(transitions.n_rows)
        self.row_of_slot.resize(self.n_slots)

        cdef int32_t row, label
        if content != SCORES:
            for row in range(1, transitions.n_labels + 1):
                transitions.write_row(row, self.values, self.scratch.data())
                for label in range(transitions.n_labels):
                    self.shift = max(self.shift, transitions.unit * self.values[label])
        for row in range(transitions.n_rows if self.is_whole else 1):
            self._write(row, self.values + <Py_ssize_t>row * transitions.width)

    cdef int32_t fetch(self, int32_t row, const int32_t* labels, int n_labels) noexcept nogil:
        """Return the slot that holds the row, until the next of its kind is fetched."""
        cdef int32_t slot = self.slot_of_row[row]
        if self.row_of_slot[slot] == row:
            return slot
        cdef int kind = self.transitions.is_bigram(row), n_each = (self.n_slots - 1) // 2
        self.n_filled[kind] = (self.n_filled[kind] + 1) % n_each
        slot = 1 + kind * n_each + self.n_filled[kind]
        self.slot_of_row[row], self.row_of_slot[slot] = slot, row
        self._write(row, self.values + <Py_ssize_t>slot * self.transitions.width)
        return slot

    cdef void _write(self, int32_t row, double* out) noexcept nogil:
        cdef int y, width = self.transitions.width
        cdef double top, scale, least = exp(LOWEST_EXPONENT)
        self.transitions.write_row(row, out, self.scratch.data())
        if self.content == SCORES:
            self.transitions.forbid(row, out, -INFINITY)
            return
        for y in range(self.transitions.n_labels, width):
            out[y] = 0
        top = kernels.exponentiate(out, out, self.transitions.unit, width)
        top -= self.shift * self.transitions.is_bigram(row)
        scale = exp(min(max(top, LOWEST_EXPONENT), -LOWEST_EXPONENT))
        for y in range(width):
            out[y] = max(out[y] * scale, least)
        if self.content == FACTORS:
            self.transitions.forbid(row, out, 0)
