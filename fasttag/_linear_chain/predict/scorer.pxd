from fasttag._batches.batch cimport Batch
from fasttag._linear_chain.search.lattice cimport Lattice

# Some tokens of one sentence, by their numbers in the batch.
cdef struct Stretch:
    Py_ssize_t sentence, start, stop


cdef class Scorer:
    cdef int set_batch(self, Batch batch) except -1
    cdef int score(self, Stretch stretch, double* scores, Py_ssize_t width) except -1 nogil
    cdef int propose(self, Stretch stretch, Lattice lattice, double beam, int limit) except -1 nogil
