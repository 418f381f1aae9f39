cimport cython
from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from fasttag._sparse.name_index cimport Name, name_at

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
    cdef int _compose(self, const char* data, Py_ssize_t size) except -1 with gil
    cdef int _scan(self, const char* data, Py_ssize_t size) except -1 nogil

    cdef inline Name attribute(self, Kind kind, int n) noexcept nogil:
        """Return a value: empty for an affix longer than the word, or a part that it lacks."""
        cdef Py_ssize_t start = 0, stop = self.n_characters
        cdef const char* lengths = b"0123456789+\0\0\0\0\0\0\0\0"
        if kind == WORD:
            return name_at(self.word.data(), self.word_size)
        elif kind == SHAPE:
            return name_at(self.shape, self.shape_size)
        elif kind == LENGTH:
            return name_at(lengths + min(stop, 10), 1)
        elif kind == PREFIX:
            stop = n * (n <= stop)
        elif kind == SUFFIX:
            start = stop - n * (n <= stop)
        elif kind == FIRST_PART:
            stop = self.first_part_end
        elif kind == LAST_PART:
            start = self.last_part_start
        return name_at(&self.lower[self.starts[start]], self.starts[stop] - self.starts[start])


cdef char shape_of(uint32_t code) noexcept nogil
