cimport cython
from libc.stdint cimport int16_t, int32_t
from libcpp.vector cimport vector

from fasttag._chain.predict.weight_rows cimport WeightRows
from fasttag._sparse.vector cimport SHORTS, Branch, Sifted, Tree


@cython.final
cdef class LabelSieve:
    cdef object label_tree
    cdef Tree tree
    cdef vector[Branch] leaves  # in whole runs
    cdef int width, shift, error
    cdef vector[int16_t] scratch
    cdef vector[Sifted] sifted

    # What `sift` leaves: each row's labels, in order.
    cdef vector[int32_t] labels
    cdef int sizes[SHORTS]

    cdef void sift(self, const int16_t* rows, int n, int32_t beam) noexcept nogil

    cdef inline const int32_t* labels_of(self, int row) noexcept nogil:
        return self.labels.data() + row * self.tree.n_leaves
