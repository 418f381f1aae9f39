cimport cython
from libc.stdint cimport int16_t, int32_t, uint16_t, uint64_t
from libcpp.vector cimport vector

from fasttag._sparse.key_index cimport KeySlot

cdef struct Entry:
    uint16_t part  # in a sparse row's first entry, the number of entries that follow
    int16_t weight

cdef struct Atom:
    Py_ssize_t place  # where its value lies, from the start of the token's own values
    uint64_t stride

# One template: its atoms, and the table from its keys to row codes.
cdef struct Lookup:
    const KeySlot* slots
    int shift
    int n_atoms


@cython.final
cdef class Lookups:
    cdef list indexes
    cdef vector[Lookup] templates
    cdef vector[Atom] atoms  # of all the templates, in pairs


@cython.final
cdef class RowTable:
    cdef object model
    cdef int n_parts, width, reach, n_shared, casing_column
    cdef int32_t n_dense
    cdef int16_t[:, ::1] dense
    cdef vector[Entry] entries
    cdef vector[int] offsets, offset_starts, shared_attributes
    cdef Lookups of_word, across_words

    cdef _lay_out_rows(self)
    cdef Lookups _lookups(self, templates, place_of, codes)
