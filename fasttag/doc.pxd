cimport cython
from cpython.object cimport PyObject

from fasttag._batches.batch cimport Column, Spans
from fasttag._pipeline.runner cimport Runner
from fasttag._segmenter.segmented cimport Segmented


@cython.final
cdef class Analysis:
    cdef readonly Segmented words
    cdef readonly str text
    cdef readonly object lang
    cdef Column tags
    cdef Runner runner  # None once it has been pickled
    cdef dict columns  # the batch's
    # Each of these spares a lookup, once it has been read.
    cdef Column lemmas, features
    cdef Spans phrases
    cdef PyObject** strings

    cpdef Column column(self, layer)
    cpdef Spans spans(self, layer)
    cpdef list layers(self)
    cdef object find_word(self, Py_ssize_t token)
    cdef str text_of(self, Py_ssize_t first, Py_ssize_t stop)
    cdef Py_ssize_t sentence_of(self, Py_ssize_t token) noexcept
    cdef tuple place(self, Py_ssize_t first, Py_ssize_t stop)

    cdef inline Py_ssize_t first_token(self, Py_ssize_t sentence) noexcept:
        return self.words.batch.sentence_starts[sentence]

    cdef inline object word(self, Py_ssize_t token):
        """Return a token's text. The tokens of a common word share one string."""
        if self.strings != NULL and <object>self.strings[token] is not None:
            return <object>self.strings[token]
        return self.find_word(token)


cdef Analysis new_analysis(Runner runner, Segmented words, Column tags)
