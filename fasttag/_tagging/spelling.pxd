cimport cython
from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from fasttag._sparse.name_index cimport Name
from fasttag._text.batch cimport TokenBatch

cdef enum Kind:
    WORD, LOWER, SHAPE, LENGTH, FIRST_PART, LAST_PART, PREFIX, SUFFIX

cdef enum:
    MAX_SHAPE = 8


@cython.final
cdef class Spelling:
    cdef vector[char] word, lower
    cdef vector[int32_t] starts  # of each character in `lower`, and of its end
    cdef Py_ssize_t word_size, n_characters, first_part_end, last_part_start
    cdef char shape[MAX_SHAPE + 8]
    cdef int shape_size

    cdef int read(self, const char* data, Py_ssize_t size) except -1 nogil
    cdef int _scan(self, const char* data, Py_ssize_t size) except -1 nogil
    cdef Name attribute(self, Kind kind, int n) noexcept nogil


cdef int casing_of(TokenBatch batch, Py_ssize_t sentence) noexcept nogil
