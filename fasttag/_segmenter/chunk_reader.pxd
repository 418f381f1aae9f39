cimport cython
from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from fasttag._sparse.key_index cimport KeyIndex
from fasttag._sparse.name_index cimport NameIndex

cdef enum:
    MAX_SPAN = 24  # bytes of text in one part of a feature; buffers are padded by as many

cdef enum Rule:
    KEEP  # never cut here
    ASK  # the weights decide
    BREAK  # always cut here

# A position in a chunk, counted in each of its forms.
cdef struct Offsets:
    int32_t byte
    int32_t character
    int32_t folded
    int32_t shape

cdef struct Character:
    char kind
    char size
    char folded[14]


@cython.final
cdef class ChunkReader:
    # The units are numbered from 1. Units 0 and n_units + 1 are the spaces around the chunk.
    cdef Py_ssize_t n_units
    cdef vector[Offsets] starts
    cdef vector[char] kinds
    cdef vector[char] symbols  # one ASCII character for each unit, for matching patterns
    cdef vector[char] rules  # for the boundary before each unit
    cdef vector[char] folded
    cdef vector[char] shape  # the kinds, with at most two of a kind in a row

    cdef NameIndex endings
    cdef uint32_t ending_sizes[256]  # by first byte, a bit for each size: this spares most lookups
    cdef bint is_unspaced[128]
    cdef KeyIndex codes
    cdef vector[Character] characters

    cdef int read(self, const char* data, Py_ssize_t size) except -1 nogil
    cdef int _find_units(self, const char* data, Py_ssize_t size) except -1 nogil
    cdef void _find_shape(self) noexcept nogil
    cdef void _set_rules(self) noexcept nogil
    cdef void _open_listed_words(self) noexcept nogil
    cdef bint _is_dash(self, Py_ssize_t unit, int step) noexcept nogil
    cdef bint _is_ending(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef const Character* _character(self, uint32_t code) except NULL nogil


cdef inline bint is_letter(char kind) noexcept nogil:
    return kind in b"Xxohgkt"
