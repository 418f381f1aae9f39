cimport cython


@cython.final
cdef class Arena:
    cdef list blocks
    cdef char* free
    cdef Py_ssize_t n_free

    cdef void* allocate(self, Py_ssize_t size) except NULL
