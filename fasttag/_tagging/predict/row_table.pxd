cimport cython
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint64_t
from libcpp.vector cimport vector

from fasttag._sparse.key_index cimport KeySlot
from fasttag._sparse.vector cimport Shift

cdef struct Entry:
    uint16_t part  # in a sparse row's first entry, the number of entries that follow
    int16_t weight

# A template of at most one atom: a word with the value v in `column` has the row codes[v · stride].
cdef struct Single:
    const int32_t* codes
    int column
    int stride

cdef struct Atom:
    int offset
    bint is_nearest  # it reads the nearest word that has a class, as far as the offset
    int column  # among the values that a word's record keeps
    uint64_t stride

# Any other template: the table from its keys to row codes.
cdef struct Conjunction:
    const KeySlot* slots
    # For each slot, a bit for each next three bits of hash that a key has. Most pairs of words have
    # no feature, and this table is small enough to say so from the cache.
    const uint8_t* filter
    int shift
    int first_atom, n_atoms
    uint64_t casing_stride


@cython.final
cdef class RowTable:
    cdef object model
    cdef int n_parts, width, reach
    cdef int32_t n_dense
    cdef int16_t* dense
    cdef Py_ssize_t stride
    cdef Entry* entries
    cdef bint has_sparse

    # A word's record: the values that conjunctions read, then a row for each offset.
    cdef vector[int] kept_attributes
    cdef vector[Shift] shifts
    cdef int row_length, record_size
    cdef bint by_label  # whether those rows have a column for each label, or for each part

    cdef vector[Single] singles
    cdef vector[int] offset_starts  # into `singles`
    cdef vector[Conjunction] conjunctions
    cdef vector[Atom] atoms

    cdef list arenas
    cdef char* free
    cdef Py_ssize_t n_free

    cdef void* _allocate(self, Py_ssize_t size) except NULL
    cdef _lay_out_rows(self)
    cdef _add_singles(self, templates, codes)
    cdef _add_conjunction(self, t, const int32_t[::1] codes)
