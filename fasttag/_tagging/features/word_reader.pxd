cimport cython
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fasttag._sparse.name_index cimport NameIndex


@cython.final
cdef class WordReader:
    cdef readonly NameIndex words
    cdef vector[int64_t] sentence_starts
    cdef vector[int32_t] tokens, casings
