cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t
from libcpp.vector cimport vector

from fasttag._core.buffer cimport Buffer
from fasttag._text.batch cimport TokenBatch
from fasttag._text.vocab cimport ReadyWords

cdef extern from "Python.h":
    Py_ssize_t Py_REFCNT(PyObject* item)

cdef enum WordFlag:
    CONTINUES = 1  # a later word of a multiword token
    IS_FUSED = 2  # not spelled out in the text
    MAY_DIFFER = 4  # the text may not spell it as the batch and the vocabulary do


@cython.final
cdef class Segmented:
    cdef readonly TokenBatch batch
    cdef object source  # a str, or a TokenBatch of texts
    cdef ReadyWords ready  # those of the vocabulary that numbered the words, or None
    cdef Buffer[int64_t] word_starts
    cdef Buffer[int64_t] word_ends
    cdef vector[uint8_t] flags

    cdef Segmented one_text(self, Py_ssize_t index, str text)
    cdef PyObject** list_strings(self) except NULL

    cdef inline int add_span(self, int64_t start, int64_t end, uint8_t flags) except -1 nogil:
        """Say where the word just added to `batch` came from."""
        self.word_starts.push_back(start)
        self.word_ends.push_back(end)
        self.flags.push_back(flags)
        return 0


cdef Segmented new_segmented(source, Py_ssize_t n_words)
cdef void recycle(Segmented words) noexcept


cdef inline bint is_unshared(PyObject* item) noexcept:
    return Py_REFCNT(item) == 1
