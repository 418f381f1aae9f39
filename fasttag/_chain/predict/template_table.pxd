cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from fasttag._chain.predict.weight_rows cimport WeightRows
from fasttag._sparse.arena cimport Arena
from fasttag._sparse.frozen_index cimport FrozenIndex

# A template of at most one atom: a word with the value v in `column` has the row codes[v · stride].
cdef struct WordTemplate:
    const int32_t* codes
    int column
    int stride

# The word templates from `first` on, which all read the word at one offset.
cdef struct TemplateGroup:
    int offset, first, size

# An attribute that conjunctions read, and the bytes of a record that keep its value.
cdef struct KeptAttribute:
    int column, first_byte
    uint32_t mask

cdef struct Atom:
    int offset
    int step  # towards the token, if it reads the nearest word that has a class; or else 0
    KeptAttribute kept

# A conjunction's key is the sum of some atoms' values, each times its stride. Where it has an
# index, the strides are hashed, and the sum is the hash of the key.
cdef struct KeyDigit:
    int atom  # or one past the last, for the sentence's casing
    uint64_t stride

# Any other template.
cdef struct Conjunction:
    const int32_t* codes_by_key  # or NULL, where there are too many keys
    FrozenIndex codes
    int n_digits


@cython.final
cdef class TemplateTable:
    cdef object model
    cdef Arena arena
    cdef WeightRows weights
    cdef int reach, record_size

    cdef vector[WordTemplate] word_templates
    cdef vector[TemplateGroup] groups  # the word's own first, and then its neighbours'
    cdef vector[KeptAttribute] kept
    cdef vector[Conjunction] conjunctions
    cdef vector[KeyDigit] digits
    cdef vector[Atom] atoms  # each once, however many conjunctions read it

    cdef _add_word_templates(self, templates, codes)
    cdef _keep(self, names)
    cdef _add_conjunction(self, t, codes, dict atom_numbers)
