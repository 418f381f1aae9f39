cimport cython
from libc.stdint cimport int32_t, int64_t

from fasttag._sparse.name_index cimport NameIndex, name_at


cdef struct Row:
    int32_t part_of_speech
    int32_t value
    int32_t detail


cdef struct Rows:
    const Row* start
    const Row* stop


@cython.final
cdef class WordTable:
    cdef readonly NameIndex words
    cdef const int64_t[::1] starts
    cdef const int32_t[:, ::1] rows

    cdef int32_t find(self, const char* data, Py_ssize_t size) noexcept nogil
    cdef Rows rows_of(self, int32_t word) noexcept nogil
