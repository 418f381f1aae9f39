cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from fasttag._linear_chain.features.describer cimport Describer
from fasttag._linear_chain.predict.row_adder cimport RowAdder
from fasttag._linear_chain.predict.row_table cimport RowTable
from fasttag._words.word_cache cimport NewRecord, WordCache


@cython.final
cdef class WordRecords:
    cdef RowTable table
    cdef WordCache cache
    cdef Describer describer
    cdef RowAdder adder
    cdef vector[int32_t] values
    cdef vector[int32_t] codes
    cdef vector[char] boundary  # the record of what lies outside a sentence

    cdef int find(self, Py_ssize_t start, int n, char** records) except -1 nogil
    cdef int _add(self, const NewRecord* words, int n) except -1 nogil
    cdef int _write(self, char* records, int n) except -1 nogil
    cdef void _find_rows(self, int n) noexcept nogil
