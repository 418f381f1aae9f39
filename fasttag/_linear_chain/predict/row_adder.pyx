"""Adds up rows of weights, dense and sparse, many sums at once so that cache misses overlap."""

cimport cython

from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.vector cimport kernels


@cython.final
cdef class RowAdder:
    """Adds rows of one model's weights, given by their codes. Each thread needs one."""

    def __init__(self, WeightRows weights):
        self.weights = weights

    cdef void prefetch_rows(self, const int32_t* codes, int n) noexcept nogil:
        """Prefetch the dense rows among these, for several calls of `add` to come."""
        cdef int k
        for k in range(n):
            prefetch(self.weights.dense + min(codes[k], self.weights.n_dense) * self.weights.stride)

    cdef int add(
        self, int16_t* sums, Py_ssize_t step, const int32_t* codes, int n_rows, int n_sums
    ) except -1 nogil:
        """Add n_rows rows, given by their codes, to each of n_sums sums that lie `step` apart.

        What follows a sum, up to the rows' width, has 0 added to it.
        """
        if <int>self.rows.size() <= n_rows * n_sums:
            self.rows.resize(n_rows * n_sums + 1)
            self.sparse_rows.resize(n_rows * n_sums + 1)
        cdef const char* dense = self.weights.dense
        cdef const Entry* entries = self.weights.entries.data()
        cdef const char** rows = self.rows.data()
        cdef SparseRow* sparse = self.sparse_rows.data()
        cdef Py_ssize_t stride = self.weights.stride
        cdef int32_t code, largest = 0, n_dense = self.weights.n_dense
        cdef bint is_sparse
        cdef int s, k
        for k in range(n_sums * n_rows):
            largest = max(largest, codes[k])
        if largest <= n_dense:
            for k in range(n_sums * n_rows):
                rows[k] = dense + codes[k] * stride
                prefetch(rows[k])
        else:
            for s in range(n_sums):
                for k in range(s * n_rows, (s + 1) * n_rows):
                    code = codes[k]
                    is_sparse = code > n_dense
                    sparse.entries = entries + ((code - n_dense) & -<int32_t>is_sparse)
                    sparse.sums = sums + s * step
                    prefetch(sparse.entries)
                    sparse += is_sparse
                    rows[k] = dense + (code & <int32_t>is_sparse - 1) * stride
                    prefetch(rows[k])
        for k in range(n_sums * n_rows if stride > 64 else 0):
            prefetch(rows[k] + 64)
        if self.weights.is_in_bytes:
            kernels.add_byte_rows(sums, step, rows, n_rows, n_sums, self.weights.width)
        else:
            kernels.add_rows(sums, step, rows, n_rows, n_sums, self.weights.width)
        while sparse != self.sparse_rows.data():
            sparse -= 1
            if self.weights.is_in_bytes:
                kernels.add_rows(
                    sparse.sums, 0, <const char**>&sparse.entries, 1, 1, self.weights.width
                )
                continue
            for k in range(1, sparse.entries.column + 1):
                sparse.sums[sparse.entries[k].column] += sparse.entries[k].weight
        return 0
