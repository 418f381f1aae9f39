cimport cython
from libc.stdint cimport int8_t, int32_t

from fasttag._words.word_cache cimport WordCache


@cython.final
cdef class TagTrigrams:
    cdef dict symbols
    cdef object labels
    cdef const int8_t[::1] table  # `labels` less 1, by the bits of three symbols

    cdef Py_ssize_t look_up(
        self, WordCache tokens, Py_ssize_t sentence, Py_ssize_t start, Py_ssize_t stop,
        int32_t* labels, Py_ssize_t* opened
    ) noexcept nogil
