cimport cython
from libc.stdint cimport int16_t, int32_t, uint16_t, uint32_t
from libcpp.vector cimport vector

from fasttag._sparse.arena cimport Arena
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.vector cimport CODE_BYTES

cdef enum:
    PIECE = 4
    GOES_ON = 1 << 15

# A sparse row is a series of these. Each but the last has GOES_ON added to its first column.
cdef struct Piece:
    uint16_t columns[PIECE]
    int16_t weights[PIECE]

cdef enum:
    MAX_TERMS = 2048  # that are added at once

# A sparse row that is being added.
cdef struct Addition:
    int16_t* sums
    const Piece* piece


@cython.final
cdef class WeightRows:
    cdef bint by_label  # whether a row has a column for each label, or for each part
    cdef int n_columns, width
    cdef double largest_score  # that any label can have
    cdef object codes  # of each feature

    cdef Arena arena
    cdef bint is_in_bytes
    cdef char* dense
    cdef Py_ssize_t stride
    cdef vector[Piece] pieces

    cdef void add(self, int16_t* sums, int32_t* codes, int n_terms, int n, int step) noexcept nogil
    cdef void _add_sparse(
        self, int16_t* sums, int32_t* codes, uint32_t first, uint32_t stop, uint32_t step
    ) noexcept nogil
    cdef _lay_out(self, weights, Py_ssize_t n_rows, const int16_t[:, ::1] masks)
    cdef bint _put_dense(self, int32_t code, const int16_t* row) noexcept
    cdef int32_t _put_wide(self, const int16_t* row) except 0
    cdef int32_t _put_sparse(self, const int32_t* columns, const int32_t* weights, int n) except 0


cdef inline void prefetch_row(const char* dense, const Piece* pieces, int32_t code) noexcept nogil:
    """Prefetch a row of either kind, with no branch."""
    cdef size_t dense_row = <size_t>dense + CODE_BYTES * <size_t>code
    cdef size_t sparse_row = <size_t>pieces + sizeof(Piece) * ~code
    prefetch(<const void*>(dense_row + ((sparse_row - dense_row) & <Py_ssize_t>code >> 63)))
