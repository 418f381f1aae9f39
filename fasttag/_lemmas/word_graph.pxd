cimport cython
from libc.stdint cimport int32_t

from fasttag._sparse.name_index cimport NameIndex


cdef enum:  # how a listed word is spelled
    SMALL, CAPITAL, N_SPELLINGS


# What a list says of a word in lower case, for each spelling.
cdef struct Listing:
    int32_t changes[N_SPELLINGS]  # from the form to its lemma, or -1
    int lemma_spellings  # a bit for each spelling that is some form's lemma


@cython.final
cdef class WordGraph:
    cdef const int32_t[::1] arcs
    cdef NameIndex changes

    cdef Listing find(self, const char* lower, Py_ssize_t size) noexcept nogil
