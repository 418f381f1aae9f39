cimport cython
from libc.stdint cimport int32_t, int64_t

from fasttag._sparse.name_index cimport Name, NameIndex, name_at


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

    cdef inline int32_t find(self, const char* data, Py_ssize_t size) noexcept nogil:
        """Return the word's number, or -1. The text must be padded as names are."""
        cdef Name name = name_at(data, size)
        return self.words.find(&name)

    cdef inline Rows rows_of(self, int32_t word) noexcept nogil:
        if word < 0 or self.starts[word] == self.starts[word + 1]:
            return Rows(NULL, NULL)
        cdef const Row* rows = <const Row*>&self.rows[0, 0]
        return Rows(rows + self.starts[word], rows + self.starts[word + 1])
