cimport cython
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint64_t
from libcpp.vector cimport vector

from fasttag._sparse.key_index cimport KeySlot

cdef struct Entry:
    uint16_t part  # in a sparse row's first entry, the number of entries that follow
    int16_t weight

cdef struct Atom:
    Py_ssize_t place  # where its value lies, from the start of the token's own values
    uint64_t stride

# One template: the table from its keys to row codes, and its number of atoms.
cdef struct Lookup:
    const KeySlot* slots
    # For each slot, a bit for each next three bits of hash that a key has. Most pairs of words have
    # no feature, and this table is small enough to say so from the cache.
    const uint8_t* filter
    int shift
    int n_atoms


@cython.final
cdef class Lookups:
    cdef vector[Lookup] templates
    cdef vector[Atom] atoms  # of all the templates, in pairs


@cython.final
cdef class RowTable:
    cdef object model
    cdef int n_parts, width, reach, n_shared, casing_column
    cdef int32_t n_dense
    cdef int16_t* dense
    cdef Py_ssize_t stride
    cdef Entry* entries
    cdef bint has_sparse
    cdef list arenas
    cdef char* free
    cdef Py_ssize_t n_free
    cdef vector[int] offsets, offset_starts, shared_attributes
    cdef Lookups of_word, across_words

    cdef void* _allocate(self, Py_ssize_t size) except NULL
    cdef _lay_out_rows(self)
    cdef Lookups _lookups(self, templates, place_of, codes)
