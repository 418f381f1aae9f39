cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from fasttag._sparse.name_index cimport mix64

cdef struct KeySlot:
    uint64_t key
    int32_t index  # -1 in an empty slot
    bint overflowed  # some key that belongs here, or passed here, lies further on


@cython.final
cdef class KeyIndex:
    cdef vector[KeySlot] slots
    cdef Py_ssize_t n_keys
    cdef int shift

    cdef int32_t intern(self, uint64_t key) except -1 nogil
    cdef int put(self, uint64_t key, int32_t index) except -1 nogil
    cdef int clear(self) except -1 nogil
    cdef int reserve(self, Py_ssize_t capacity) except -1 nogil

    cdef inline const KeySlot* home(self, uint64_t key) noexcept nogil:
        """Return the slot where a key's search starts: prefetch it, then call `find`."""
        return &self.slots[mix64(key) >> self.shift]

    cdef inline int32_t find(self, uint64_t key) noexcept nogil:
        """Return the key's index, or -1. Hits and misses take the same branches, which is cheap."""
        cdef const KeySlot* slot = self.home(key)
        while slot.overflowed & (slot.key != key):
            slot += 1
        return slot.index | -<int32_t>(slot.key != key)
