"""Memory for tables that are read at random. They lie together, on few huge pages."""

import numpy as np

cimport cython

from fasttag._sparse.platform cimport prefer_huge_pages
from fasttag._sparse.vector cimport round_up

cdef enum:
    HUGE_PAGE = 1 << 21


@cython.final
cdef class Arena:
    def __cinit__(self):
        self.blocks = []

    cdef void* allocate(self, Py_ssize_t size) except NULL:
        """Zeros that start on a cache line, and last as long as the arena."""
        cdef char[::1] block
        size = round_up(max(size, 1), 64)
        if size > self.n_free:
            self.n_free = max(size, 16 * HUGE_PAGE)
            block = np.zeros(self.n_free + HUGE_PAGE, np.int8)
            self.blocks.append(block)
            self.free = <char*>round_up(<Py_ssize_t>&block[0], HUGE_PAGE)
            prefer_huge_pages(self.free, self.n_free)
        self.free += size
        self.n_free -= size
        return self.free - size
