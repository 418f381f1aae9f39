"""Adds up rows of the table, dense and sparse, many sums at once so that cache misses overlap."""

cimport cython

from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.vector cimport kernels


@cython.final
cdef class RowAdder:
    """Scratch space: one for each thread."""

    def __init__(self, RowTable table):
        self.table = table

    cdef int32_t* make_codes(self, int n_rows, int n_sums) except NULL nogil:
        """Where the caller writes the codes of each sum's rows."""
        if <int>self.codes.size() <= n_rows * n_sums:
            self.codes.resize(n_rows * n_sums + 1)
            self.rows.resize(n_rows * n_sums + 1)
            self.sparse_rows.resize(n_rows * n_sums + 1)
        if <int>self.sums.size() < n_sums * self.table.width:
            self.sums.resize(n_sums * self.table.width)
        return self.codes.data()

    cdef int32_t* add(self, int n_rows, int n_sums) noexcept nogil:
        """The sums, `table.width` apart."""
        cdef const int32_t* codes = self.codes.data()
        cdef const int16_t* dense = self.table.dense
        cdef const Entry* entries = self.table.entries
        cdef const int16_t** rows = self.rows.data()
        cdef SparseRow* sparse = self.sparse_rows.data()
        cdef int32_t* sums = self.sums.data()
        cdef Py_ssize_t stride = self.table.stride, width = self.table.width
        cdef int32_t code, n_dense = self.table.n_dense
        cdef bint is_sparse, has_sparse = self.table.has_sparse
        cdef int s, k
        for s in range(n_sums):
            for k in range(s * n_rows, (s + 1) * n_rows):
                code = codes[k]
                if has_sparse:
                    is_sparse = code > n_dense
                    sparse.entries = entries + ((code - n_dense) & -<int32_t>is_sparse)
                    sparse.target = s * width
                    prefetch(sparse.entries)
                    sparse += is_sparse
                    code &= <int32_t>is_sparse - 1
                rows[k] = dense + code * stride
                prefetch(rows[k])
        kernels.sum_rows(sums, rows, n_rows, n_sums, width)
        while sparse != self.sparse_rows.data():
            sparse -= 1
            for k in range(1, sparse.entries.part + 1):
                sums[sparse.target + sparse.entries[k].part] += sparse.entries[k].weight
        return sums
