cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from fasttag._linear_chain.predict.weight_rows cimport WeightRows
from fasttag._sparse.arena cimport Arena
from fasttag._sparse.frozen_index cimport FrozenIndex
from fasttag._sparse.vector cimport OffsetRow

cdef enum:
    OPEN = -1  # in place of a settled label, or of a lead that would settle one

# A template of at most one atom: a word with the value v in `column` has the row codes[v · stride].
cdef struct WordTemplate:
    const int32_t* codes
    int column
    int stride

cdef struct Atom:
    int offset
    bint is_nearest  # it reads the nearest word that has a class, as far as the offset
    int column  # where a word's record has the value, in steps of four bytes

# A conjunction's key is the sum of some atoms' values, each times its stride.
cdef struct KeyDigit:
    int atom  # or one past the last, for the sentence's casing
    uint64_t stride

# Any other template.
cdef struct Conjunction:
    const int32_t* codes_by_key  # or NULL, where there are too many keys
    FrozenIndex codes
    int first_digit, n_digits  # at least three, of which some may have a stride of 0


@cython.final
cdef class RowTable:
    cdef object model
    cdef Arena arena
    cdef WeightRows weights
    cdef int reach

    # A word's record: a row for each offset, then the values that conjunctions read.
    cdef vector[OffsetRow] offset_rows
    cdef vector[int] kept_attributes
    cdef int first_kept, record_size
    cdef int lead  # by which the records settle a token, or OPEN
    cdef int settled_column  # where a record has its label, if it needs no others; or -1

    cdef vector[WordTemplate] word_templates
    cdef vector[int] offset_starts  # into `word_templates`
    cdef vector[Conjunction] conjunctions
    cdef vector[KeyDigit] digits
    cdef vector[Atom] atoms  # each once, however many conjunctions read it

    cdef _add_word_templates(self, templates, codes)
    cdef _add_conjunction(self, t, codes, dict atom_numbers)
