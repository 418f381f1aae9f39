cimport cython
from libc.stdint cimport int16_t, int32_t
from libcpp.vector cimport vector

from fasttag._linear_chain.labels.label_tree cimport LabelTree


@cython.final
cdef class LabelSieve:
    cdef LabelTree tree
    cdef int n_runs
    # Each has a lane for every token: the scores of parts, of inner nodes, and of each run's best.
    cdef vector[int32_t] parts, nodes, tops

    cdef void load(self, const int16_t* rows, int n, int width) noexcept nogil
    cdef int keep_best(self, int lane, int32_t* labels, double* scores, int32_t beam) noexcept nogil
