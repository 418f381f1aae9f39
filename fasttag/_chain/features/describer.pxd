cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from fasttag._sparse.integers cimport Integers
from fasttag._sparse.name_index cimport Name, NameIndex
from fasttag._words.spelling cimport Kind

cdef enum:
    GROUP = 16

cdef enum:  # as in vocabulary.py
    BOUNDARY = 1
    FIRST_VALUE = 2

cdef struct SpelledAttribute:
    int column
    Kind kind
    int length
    void* table  # a NameIndex, which the vocabulary keeps alive

cdef struct Lexicon:
    int column
    Integers classes

# Where the lexicons list a word, or -1.
cdef struct Listing:
    int32_t as_given, in_lower_case

# A word, with its value in each of the layers that the model reads.
cdef struct TaggedWord:
    const char* data
    Py_ssize_t size
    const int32_t* layer_values

cdef struct Layer:
    int column
    const int32_t* lexicon_rows  # by value: where the lexicons list that tag, or -1


@cython.final
cdef class Describer:
    cdef object vocabulary, functions, layer_rows, spelling_objects
    cdef readonly int n_attributes
    cdef bint grows, has_functions
    cdef NameIndex lexicon_words
    cdef vector[SpelledAttribute] spelled
    cdef vector[Lexicon] lexicons
    cdef vector[Layer] layers  # the last first
    # For each word of a group: its Spelling; its names, as the lexicons' and then the tables' keys.
    cdef void* spellings[GROUP]
    cdef vector[Name] names

    cdef int describe(
        self, const TaggedWord* words, Py_ssize_t n, int32_t* values
    ) except -1 nogil
    cdef int _spell(self, int word, TaggedWord text, int32_t* values) except -1 nogil
    cdef int _look_up_spelled(self, int word, int32_t* values) except -1 nogil
    cdef Listing _find_listing(self, int word) noexcept nogil
    cdef void _look_up_classes(self, Listing listing, int32_t* values) noexcept nogil
    cdef int _call_functions(self, int place, int32_t* values) except -1
