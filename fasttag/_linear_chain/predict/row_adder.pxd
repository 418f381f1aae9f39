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
    cdef vector[const char*] rows
    cdef vector[SparseRow] sparse_rows

    cdef void prefetch_rows(self, const int32_t* codes, int n) noexcept nogil
    cdef int add(
        self, int16_t* sums, Py_ssize_t step, const int32_t* codes, int n_rows, int n_sums
    ) except -1 nogil
