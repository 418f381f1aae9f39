"""The feature index for names that are already integers, such as a pair of word numbers.

`NameIndex` could hold them as eight-byte names, but this one keeps no text, and a caller may choose
each key's index.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t

from fasttag._sparse.platform cimport prefault


@cython.final
cdef class KeyIndex:
    def __cinit__(self, Py_ssize_t capacity=0):
        self.reserve(capacity)

    def __len__(self):
        return self.n_keys

    def add(self, const int64_t[::1] keys):
        """Return each key's index. New keys are numbered in order of appearance."""
        indices = np.empty(len(keys), np.int32)
        cdef int32_t[::1] out = indices
        cdef Py_ssize_t i
        with nogil:
            for i in range(keys.shape[0]):
                out[i] = self.intern(keys[i])
        return indices

    def get(self, const int64_t[::1] keys):
        """Return each key's index, or -1."""
        indices = np.empty(len(keys), np.int32)
        cdef int32_t[::1] out = indices
        cdef Py_ssize_t i
        with nogil:
            for i in range(keys.shape[0]):
                out[i] = self.find(keys[i])
        return indices

    def keys(self):
        """Return the keys, in order of index."""
        keys = np.empty(self.n_keys, np.int64)
        cdef int64_t[::1] out = keys
        cdef KeySlot slot
        for slot in self.slots:
            if 0 <= slot.index < self.n_keys:
                out[slot.index] = slot.key
        return keys

    cdef int32_t intern(self, uint64_t key) except -1 nogil:
        cdef int32_t index = self.find(key)
        if index < 0:
            index = self.n_keys
            self.put(key, index)
        return index

    cdef int put(self, uint64_t key, int32_t index) except -1 nogil:
        """Give a key that is not there yet an index of the caller's choice."""
        if 2 * (self.n_keys + 1) > <Py_ssize_t>1 << (64 - self.shift):
            self.reserve(2 * self.n_keys)
        cdef size_t position = mix64(key) >> self.shift
        while self.slots[position].index >= 0:
            # The table grows a tail in place of wrapping round, so a search needs no mask.
            if position + 1 == self.slots.size():
                self.slots.push_back(empty_slot())
            self.slots[position].overflowed = True
            position += 1
        self.slots[position].key = key
        self.slots[position].index = index
        self.n_keys += 1
        return 0

    cdef int clear(self) except -1 nogil:
        self.slots.clear()
        self.n_keys = 0
        return self.reserve(0)

    cdef int reserve(self, Py_ssize_t capacity) except -1 nogil:
        cdef int n_bits = 3
        while (<Py_ssize_t>1 << n_bits) < 2 * max(capacity, self.n_keys):
            n_bits += 1
        cdef vector[KeySlot] old
        old.reserve((<size_t>1 << n_bits) + 64)
        prefault(old.data(), sizeof(KeySlot) << n_bits)
        old.resize(<size_t>1 << n_bits, empty_slot())
        old.swap(self.slots)
        self.shift = 64 - n_bits
        self.n_keys = 0
        cdef KeySlot slot
        for slot in old:
            if slot.index >= 0:
                self.put(slot.key, slot.index)
        return 0


cdef inline KeySlot empty_slot() noexcept nogil:
    cdef KeySlot slot
    slot.key, slot.index, slot.overflowed = 0, -1, False
    return slot
