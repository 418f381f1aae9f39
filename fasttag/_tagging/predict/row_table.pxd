cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from fasttag._sparse.arena cimport Arena
from fasttag._sparse.key_index cimport KeySlot
from fasttag._sparse.vector cimport Shift
from fasttag._tagging.predict.weight_rows cimport WeightRows

# A template of at most one atom: a word with the value v in `column` has the row codes[v · stride].
cdef struct Single:
    const int32_t* codes
    int column
    int stride

cdef struct Atom:
    int offset
    bint is_nearest  # it reads the nearest word that has a class, as far as the offset
    int column  # where a word's record has the value, in steps of four bytes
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
    cdef Arena arena
    cdef WeightRows weights
    cdef int reach

    # A word's record: a row for each offset, then the values that conjunctions read.
    cdef vector[Shift] shifts
    cdef vector[int] kept_attributes
    cdef int first_kept, record_size

    cdef vector[Single] singles
    cdef vector[int] offset_starts  # into `singles`
    cdef vector[Conjunction] conjunctions
    cdef vector[Atom] atoms

    cdef _add_singles(self, templates, codes)
    cdef _add_conjunction(self, t, const int32_t[::1] codes)
