cimport cython

from fasttag._batches.column cimport Column
from fasttag._batches.spans cimport Spans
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
    cdef Column lemmas, features  # or None until they are read. These two spare a lookup a token

    cpdef Column column(self, layer)
    cpdef Spans spans(self, layer)
    cpdef list layers(self)
    cdef str word(self, Py_ssize_t token)
    cdef tuple place(self, Py_ssize_t first, Py_ssize_t stop)

    cdef inline Py_ssize_t first_token(self, Py_ssize_t sentence) noexcept:
        return self.words.batch.sentence_starts[sentence]


cdef Analysis new_analysis(Runner runner, Segmented words, Column tags)
