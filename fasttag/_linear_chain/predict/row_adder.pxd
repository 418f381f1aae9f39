cimport cython
from libc.stdint cimport int16_t, int32_t
from libcpp.vector cimport vector

from fasttag._linear_chain.predict.weight_rows cimport Entry, WeightRows

cdef struct SparseRow:
    const Entry* entries
    int16_t* sums


@cython.final
cdef class RowAdder:
    cdef WeightRows weights
    cdef vector[int32_t] codes
    cdef vector[const char*] rows
    cdef vector[SparseRow] sparse_rows

    cdef int32_t* make_codes(self, int n_rows, int n_sums) except NULL nogil
    cdef void add(self, int16_t* sums, Py_ssize_t step, int n_rows, int n_sums) noexcept nogil
