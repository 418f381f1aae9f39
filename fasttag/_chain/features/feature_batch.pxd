cimport cython
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport Batch
from fasttag._sparse.name_index cimport Name, NameIndex

cdef struct Pending:
    Name name
    double value


@cython.final
cdef class FeatureBatch(Batch):
    cdef readonly NameIndex names
    cdef bint grows
    cdef vector[int64_t] token_starts
    cdef vector[int32_t] indices
    cdef vector[double] values
    cdef vector[char] name
    # The token's features so far, which are looked up together so that cache misses overlap.
    cdef vector[char] pending_text
    cdef Py_ssize_t pending_size
    cdef vector[Pending] pending

    cdef int _read(self, object features, Py_ssize_t prefix, int depth) except -1
    cdef int _read_entry(self, object key, object value, Py_ssize_t prefix, int depth) except -1
    cdef Py_ssize_t _extend(self, Py_ssize_t prefix, object text) except -1
    cdef int _emit(self, Py_ssize_t size, double value) except -1
    cdef int _look_up(self) except -1
