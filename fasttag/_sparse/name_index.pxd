cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy
from libcpp.vector cimport vector

from fasttag._sparse.platform cimport prefetch

cdef enum:
    # Every buffer that names are read from has this many readable bytes after its last name.
    NAME_PADDING = 8

cdef struct Name:
    const char* data
    Py_ssize_t size
    uint64_t head  # the first eight bytes, which are the whole of most names
    uint64_t hash

cdef struct NameSlot:
    uint64_t head
    uint32_t size
    int32_t index


cdef inline uint64_t mix64(uint64_t bits) noexcept nogil:
    return (bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL


cdef inline Name name_at(const char* data, Py_ssize_t size) noexcept nogil:
    """Hash a name that lies in a padded buffer."""
    cdef Name name
    cdef uint64_t word
    cdef Py_ssize_t position = 8
    cdef int half = 4 * min(size, 8)  # two shifts, as one by 64 bits is undefined
    name.data = data
    name.size = size
    memcpy(&word, data, 8)
    name.head = word & ((<uint64_t>1 << half << half) - 1)
    name.hash = mix64(name.head + size)
    while position < size:
        memcpy(&word, data + min(position, size - 8), 8)
        name.hash = mix64(mix64(name.hash) ^ word)
        position += 8
    return name


@cython.final
cdef class NameIndex:
    cdef vector[char] text
    cdef vector[int64_t] starts
    cdef vector[NameSlot] slots
    cdef int shift

    cdef int32_t intern(self, const Name* name) except -1 nogil
    cdef int reset(self, Py_ssize_t capacity) except -1 nogil
    cdef int _rehash(self, Py_ssize_t capacity) except -1 nogil

    cdef inline Py_ssize_t size(self) noexcept nogil:
        return self.starts.size() - 1

    cdef inline void prefetch_slot(self, const Name* name) noexcept nogil:
        prefetch(&self.slots[name.hash >> self.shift])

    cdef inline void prefetch_text(self, const Name* name) noexcept nogil:
        """Prefetch the text that a long name will be compared with, once its slot has come."""
        cdef int32_t index = max(self.slots[name.hash >> self.shift].index, 0)
        prefetch(&self.text[self.starts[index & -<int32_t>(name.size > 8)]])

    cdef inline int32_t find(self, const Name* name) noexcept nogil:
        """The name's index, or -1."""
        return self._slot(name).index

    cdef inline NameSlot* _slot(self, const Name* name) noexcept nogil:
        cdef size_t position = name.hash >> self.shift
        cdef NameSlot* slot
        while True:
            slot = &self.slots[position]
            if slot.index < 0 or slot.head == name.head and slot.size == name.size and (
                name.size <= 8
                or memcmp(&self.text[self.starts[slot.index]], name.data, name.size) == 0
            ):
                return slot
            position = (position + 1) & (self.slots.size() - 1)
