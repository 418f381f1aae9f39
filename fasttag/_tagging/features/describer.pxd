cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from fasttag._sparse.name_index cimport Name, NameIndex
from fasttag._text.spelling cimport Kind, Spelling

cdef enum:  # as in vocabulary.py
    BOUNDARY = 1
    FIRST_VALUE = 2
    NO_CLASS = FIRST_VALUE  # of a word that a lexicon does not list

cdef struct SpelledAttribute:
    int column
    Kind kind
    int length
    void* table  # a NameIndex, which the vocabulary keeps alive
    Name name

cdef struct Lexicon:
    int column
    const int32_t* classes

cdef struct Layer:
    int column
    const int32_t* lexicon_rows  # by value: where the lexicons list that tag, or -1


@cython.final
cdef class Describer:
    cdef object vocabulary, functions, layer_rows
    cdef readonly int n_attributes
    cdef bint grows, has_functions
    cdef Spelling spelling
    cdef NameIndex lexicon_words
    cdef vector[SpelledAttribute] spelled
    cdef vector[Lexicon] lexicons
    cdef vector[Layer] layers  # the last first

    cdef int describe(self, const char* data, Py_ssize_t size, int32_t* values) except -1 nogil
    cdef int _call_functions(self, int32_t* values) except -1
