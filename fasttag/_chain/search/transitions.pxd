cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from fasttag._chain.labels.label_tree cimport LabelTree
from fasttag._sparse.key_index cimport KeyIndex


@cython.final
cdef class Transitions:
    cdef readonly LabelTree tree
    cdef readonly int order, n_labels, width, n_rows
    cdef readonly double unit
    cdef readonly bint is_local, has_forbidden
    cdef const uint8_t[:, ::1] forbidden
    cdef int n_classes
    cdef const int32_t[::1] classes
    cdef const int32_t[:, ::1] pairs
    # A pair's row is in the square `pair_rows` where classes are few, and else in `pair_index`.
    cdef readonly bint has_few_classes
    cdef const int32_t[::1] pair_rows
    cdef KeyIndex pair_index
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] parts
    cdef const double[::1] weights

    cdef void write_row(self, int32_t row, double* scores, double* scratch) noexcept nogil
    cdef void forbid(self, int32_t row, double* scores, double value) noexcept nogil

    cdef inline int32_t bigram_row(self, int32_t previous) noexcept nogil:
        """Return the row for the label before, which is `n_labels` at the start of a sentence."""
        return previous + 1

    cdef inline int32_t trigram_row(self, int32_t first, int32_t second) noexcept nogil:
        return self.pair_row(self.classes[first], self.classes[second])

    cdef inline int32_t pair_row(self, int32_t first_class, int32_t second_class) noexcept nogil:
        cdef int32_t pair = first_class * self.n_classes + second_class
        if self.has_few_classes:
            return self.pair_rows[pair]
        return max(self.pair_index.find(pair), 0)

    cdef inline bint is_bigram(self, int32_t row) noexcept nogil:
        return 0 < row <= self.n_labels + 1

    cdef inline int32_t pair_of(self, int32_t trigram_row) noexcept nogil:
        return trigram_row - self.n_labels - 2
