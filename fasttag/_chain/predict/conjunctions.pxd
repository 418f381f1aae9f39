cimport cython
from libc.stdint cimport int16_t, int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from fasttag._chain.predict.template_table cimport TemplateTable
from fasttag._sparse.vector cimport Place, Record

# Where a code will be found, and the hash that must be beside it if that is an index's slot.
cdef struct Search:
    const void* slot
    uint64_t key


@cython.final
cdef class Conjunctions:
    cdef TemplateTable table
    # Each has a row for every atom or conjunction, with a column for every token.
    cdef vector[uint32_t] values
    cdef vector[Search] searches
    cdef vector[int32_t] codes

    cdef void add(
        self, int16_t* sums, const Record** window, const Place* places, int n
    ) noexcept nogil
    cdef void _start_searches(self, int n) noexcept nogil
    cdef void _finish_searches(self, int n) noexcept nogil
    cdef void _read_atoms(self, const Record** window, const Place* places, int n) noexcept nogil
