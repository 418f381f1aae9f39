cimport cython
from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector

from fasttag._chain.predict.weight_rows cimport WeightRows
from fasttag._sparse.arena cimport Arena
from fasttag._sparse.vector cimport ConjunctionTable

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


@cython.final
cdef class TemplateTable:
    cdef object model
    cdef Arena arena
    cdef WeightRows weights
    cdef int reach, record_size
    cdef int gap  # the boundaries that part two sentences, so that no template sees across

    cdef vector[WordTemplate] word_templates
    cdef vector[TemplateGroup] groups  # the word's own first, and then its neighbours'
    cdef vector[KeptAttribute] kept
    cdef ConjunctionTable spanning  # every other template

    cdef _add_word_templates(self, templates, codes)
    cdef _keep(self, names)
    cdef _add_atom(self, name, int offset, dict fields)
    cdef _add_conjunction(self, t, codes, dict atom_numbers)
