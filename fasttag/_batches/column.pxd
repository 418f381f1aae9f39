cimport cython
from libc.stdint cimport int32_t


@cython.final
cdef class Column:
    cdef int32_t* values  # written only by the code that makes the column
    cdef Py_ssize_t size
    cdef object memory  # which keeps `values` alive
    cdef readonly list tags

    cpdef Column with_tags(self, list tags)
    cdef Column slice(self, Py_ssize_t start, Py_ssize_t stop)

    cdef inline object at(self, Py_ssize_t token):
        return self.tags[self.values[token]]


cdef Column new_column(Py_ssize_t size, list tags)
