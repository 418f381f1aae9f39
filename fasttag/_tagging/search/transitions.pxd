cimport cython
from libc.stdint cimport int32_t

from fasttag._tagging.labels.label_tree cimport LabelTree


@cython.final
cdef class Transitions:
    cdef readonly LabelTree tree
    cdef readonly int order, n_labels, width, n_rows
    cdef int n_classes
    cdef const int32_t[::1] classes
    cdef const int32_t[::1] pair_rows
    cdef double[:, ::1] scores
    cdef double[:, ::1] factors
    cdef double[:, ::1] free_factors
    cdef double shift
    cdef readonly double unit
    cdef readonly bint is_local, has_factors
    cdef readonly object forbidden

    cdef inline int32_t bigram_row(self, int32_t previous) noexcept nogil:
        """The row for a label before, which is `n_labels` at the start of a sentence."""
        return previous + 1

    cdef inline int32_t trigram_row(self, int32_t first, int32_t second) noexcept nogil:
        return self.pair_rows[self.classes[first] * self.n_classes + self.classes[second]]
