from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from fasttag._chain.search.transitions cimport Transitions

cdef enum Content:
    SCORES  # −∞ where a transition is forbidden
    FACTORS  # exp(unit · score), a bigram's divided by exp(shift); 0 where it is forbidden
    FREE_FACTORS  # the same with nothing forbidden, as a local model's normaliser sees them


cdef class TransitionTable:
    cdef Transitions transitions
    cdef Content content
    cdef readonly bint is_whole
    cdef double shift
    cdef double* values
    cdef object memory
    cdef int n_slots
    cdef int n_filled[2]
    cdef vector[int32_t] slot_of_row, row_of_slot
    cdef vector[double] scratch

    cdef int32_t fetch(self, int32_t row, const int32_t* labels, int n_labels) noexcept nogil
    cdef void _write(self, int32_t row, double* out) noexcept nogil

    cdef inline int32_t slot(self, int32_t row) noexcept nogil:
        return row if self.is_whole else self.fetch(row, NULL, 0)

    cdef inline const double* row(self, int32_t row, const int32_t* labels, int n) noexcept nogil:
        """Return a row of which only these n columns will be read."""
        cdef Py_ssize_t slot = row if self.is_whole else self.fetch(row, labels, n)
        return self.values + slot * self.transitions.width

    cdef inline const double* whole_row(self, int32_t row) noexcept nogil:
        """Return a row of a table that `is_whole`."""
        return self.values + <Py_ssize_t>row * self.transitions.width
