cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from fasttag._sparse.name_index cimport Name, NameIndex
from fasttag._tagging.features.describer cimport Describer
from fasttag._tagging.predict.row_adder cimport RowAdder
from fasttag._tagging.predict.row_table cimport RowTable
from fasttag._text.batch cimport TokenBatch

cdef enum:
    MAX_FOUND = 512  # tokens in one call of `find`


@cython.final
cdef class WordRecords:
    cdef RowTable table
    cdef Describer describer
    cdef RowAdder adder
    cdef NameIndex words
    cdef char[::1] memory
    cdef char* records
    cdef Py_ssize_t capacity, n_written
    cdef Name names[MAX_FOUND]
    cdef Name new_words[MAX_FOUND]
    cdef vector[int32_t] values

    cdef int find(
        self, TokenBatch batch, Py_ssize_t start, int n, const char** found
    ) except -1 nogil
    cdef int _write(self, char* records, int n) except -1 nogil

    cdef inline const char* boundary(self) noexcept nogil:
        """The record of what lies outside a sentence."""
        return self.records
