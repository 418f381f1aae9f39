cimport cython
from libc.stdint cimport int16_t, int32_t
from libcpp.vector cimport vector

from fasttag._tagging.predict.row_table cimport Entry, RowTable

cdef struct SparseRow:
    const Entry* entries
    Py_ssize_t target  # which sum it belongs to


@cython.final
cdef class RowAdder:
    cdef RowTable table
    cdef vector[int32_t] codes, sums
    cdef vector[const int16_t*] rows
    cdef vector[SparseRow] sparse_rows

    cdef int32_t* make_codes(self, int n_rows, int n_sums) except NULL nogil
    cdef int32_t* add(self, int n_rows, int n_sums) noexcept nogil
