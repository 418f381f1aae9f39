from fasttag._tagging.search.lattice cimport Lattice
from fasttag._text.batch cimport TokenBatch


cdef class Scorer:
    cdef void clear(self) noexcept
    cdef int add(self, object tokens, Py_ssize_t index) except -1
    cdef int borrow(self, TokenBatch batch) except -1
    cdef Py_ssize_t count_sentences(self) noexcept nogil
    cdef Py_ssize_t sentence_start(self, Py_ssize_t sentence) noexcept nogil
    cdef int score(self, Py_ssize_t sentence, double* scores, Py_ssize_t width) except -1 nogil
    cdef int propose(
        self, Py_ssize_t sentence, Lattice lattice, double beam, int limit
    ) except -1 nogil

    cdef inline Py_ssize_t length(self, Py_ssize_t sentence) noexcept nogil:
        return self.sentence_start(sentence + 1) - self.sentence_start(sentence)
