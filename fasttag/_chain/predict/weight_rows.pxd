cimport cython
from libc.stdint cimport int16_t, int32_t, uint16_t
from libcpp.vector cimport vector

from fasttag._sparse.arena cimport Arena
from fasttag._sparse.platform cimport prefetch

cdef enum:
    MAX_TEMPLATES = 512  # as in templates.py

cdef struct Entry:
    uint16_t column  # in a sparse row's first entry, the number of entries that follow
    int16_t weight


@cython.final
cdef class WeightRows:
    cdef bint by_label  # whether a row has a column for each label, or for each part
    cdef int n_columns, width
    cdef object codes  # of each feature

    cdef Arena arena
    cdef bint is_in_bytes
    cdef char* dense
    cdef Py_ssize_t stride
    cdef int32_t n_dense
    cdef vector[Entry] entries

    cdef void add(self, int16_t* sums, const int32_t* codes, int n) noexcept nogil
    cdef _lay_out(self, weights, Py_ssize_t n_rows, const int16_t[:, ::1] masks)
    cdef bint _put_dense(self, int32_t code, const int16_t* row) noexcept
    cdef int32_t _put_wide(self, const int16_t* row) except -1
    cdef int32_t _put_sparse(self, const int16_t* row) except -1

    cdef inline const char* row(self, int32_t code) noexcept nogil:
        cdef size_t dense = <size_t>self.dense + code * self.stride
        cdef size_t sparse = <size_t>self.entries.data() + (code - self.n_dense) * sizeof(Entry)
        return <const char*>(dense ^ (dense ^ sparse) & -<size_t>(code > self.n_dense))

    cdef inline void prefetch_row(self, int32_t code) noexcept nogil:
        prefetch(self.row(code))
        if self.stride > 64:
            prefetch(self.row(code) + 64)
