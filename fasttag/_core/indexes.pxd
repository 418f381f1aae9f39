cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy
from libcpp.vector cimport vector

from fasttag._core.buffer cimport Buffer, Table
from fasttag._core.platform cimport LOW_BYTES, NEXT_BYTES, Arena, FrozenIndex, prefetch

cdef enum:
    # Every buffer that names are read from has this many readable bytes after its last name.
    NAME_PADDING = 16
    # A slot holds this much of its name. So few words are longer that most lookups read no text.
    SLOT_TEXT = 11
    MAX_SIZE_FIELD = 127
    # In a slot's tail: some name that belongs here, or passed here, lies further on.
    OVERFLOWED = 128

cdef struct Name:
    const char* data
    Py_ssize_t size
    uint64_t head  # the first eight bytes
    uint32_t tail  # the next three, above the size or MAX_SIZE_FIELD
    uint32_t hash

cdef struct NameSlot:
    uint64_t head
    uint32_t tail
    int32_t index

# A name, and the first slot that it could have. It lasts until a name is added.
cdef struct Probe:
    const NameSlot* slot
    uint64_t head
    uint32_t tail


cdef inline uint64_t mix64(uint64_t bits) noexcept nogil:
    return (bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL


cdef inline Name name_at(const char* data, Py_ssize_t size) noexcept nogil:
    """Hash a name that lies in a padded buffer."""
    if size <= SLOT_TEXT:
        return short_name(data, size, size)
    cdef Name name = short_name(data, SLOT_TEXT, min(size, MAX_SIZE_FIELD))
    cdef uint64_t word, hash = name.hash
    cdef Py_ssize_t position = SLOT_TEXT
    while position < size:
        memcpy(&word, data + min(position, size - 8), 8)
        hash = mix64(mix64(hash) ^ word)
        position += 8
    name.size, name.hash = size, hash >> 32
    return name


cdef inline Name short_name(const char* data, Py_ssize_t size, uint32_t size_byte) noexcept nogil:
    cdef uint64_t head
    cdef uint32_t tail
    memcpy(&head, data, 8)
    memcpy(&tail, data + (size & 8), 4)
    head &= LOW_BYTES[size]
    tail = (tail & NEXT_BYTES[size]) << 8 | size_byte
    return Name(data, size, head, tail, mix64(head + tail * 0xD6E8FEB86659FD93ULL) >> 32)


cdef inline void copy_short(char* out, const char* data, Py_ssize_t size) noexcept nogil:
    """Copy padded text. Most needs no call."""
    memcpy(out, data, NAME_PADDING)
    if size > NAME_PADDING:
        memcpy(out, data, size)


cdef inline Probe start_probe(const NameSlot* slots, int shift, Name name) noexcept nogil:
    cdef Probe probe = Probe(slots + (name.hash >> shift), name.head, name.tail)
    prefetch(probe.slot)
    return probe


cdef inline bint has_found(Probe probe) noexcept nogil:
    """Return whether the slot holds the name and the whole of it, as it does for most words."""
    return begins_with(probe.slot, probe.head, probe.tail) & (probe.tail & 255 <= SLOT_TEXT)


cdef inline bint begins_with(const NameSlot* slot, uint64_t head, uint32_t tail) noexcept nogil:
    return (slot.head ^ head) | (slot.tail & ~<uint32_t>OVERFLOWED ^ tail) == 0


@cython.final
cdef class NameIndex:
    cdef vector[char] text
    cdef Buffer[uint32_t] starts
    cdef Table[NameSlot] slots
    cdef int shift

    cdef int32_t intern(self, const Name* name) except -1 nogil
    cdef int truncate(self, Py_ssize_t n_names) except -1 nogil
    cdef int reset(self, Py_ssize_t capacity) except -1 nogil
    cdef int _rehash(self, Py_ssize_t capacity) except -1 nogil

    cdef inline Py_ssize_t size(self) noexcept nogil:
        return self.starts.size() - 1

    cdef inline void prefetch_slot(self, const Name* name) noexcept nogil:
        prefetch(&self.slots[name.hash >> self.shift])

    cdef inline void prefetch_text(self, const Name* name) noexcept nogil:
        """Prefetch the text that a long name will be compared with, once its slot has come."""
        if name.size > SLOT_TEXT:
            prefetch(&self.text[self.starts[max(self.slots[name.hash >> self.shift].index, 0)]])

    cdef inline Name text_of(self, int32_t index) noexcept nogil:
        """Return a name with no hash. Its text moves when another name is added."""
        cdef int64_t start = self.starts[index]
        return Name(&self.text[start], self.starts[index + 1] - start, 0, 0, 0)

    cdef inline int32_t find(self, const Name* name) noexcept nogil:
        """Return the name's index, or -1. Hits and misses mostly take the same branches."""
        cdef size_t position = name.hash >> self.shift
        cdef const NameSlot* slot
        cdef int is_found
        while True:
            slot = &self.slots[position]
            is_found = self._holds(slot, name)
            if slot.tail & OVERFLOWED & (is_found - 1) == 0:
                return slot.index | (is_found - 1)
            position = (position + 1) & (self.slots.size() - 1)

    cdef inline NameSlot* _slot(self, const Name* name) noexcept nogil:
        """Return the name's slot, or else the empty one that it must then be put in."""
        cdef size_t position = name.hash >> self.shift
        while self.slots[position].index >= 0 and not self._holds(&self.slots[position], name):
            self.slots[position].tail |= OVERFLOWED
            position = (position + 1) & (self.slots.size() - 1)
        return &self.slots[position]

    cdef inline bint _holds(self, const NameSlot* slot, const Name* name) noexcept nogil:
        if name.size <= SLOT_TEXT:
            return begins_with(slot, name.head, name.tail)
        return begins_with(slot, name.head, name.tail) and self._has_text(slot.index, name)

    cdef inline bint _has_text(self, int32_t index, const Name* name) noexcept nogil:
        cdef Name stored = self.text_of(index)
        return stored.size == name.size and memcmp(stored.data, name.data, name.size) == 0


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
    cdef int clear(self, Py_ssize_t capacity) except -1 nogil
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


cdef bint freeze(
    FrozenIndex* index, const uint32_t[::1] checks, const uint32_t[::1] hashes,
    const int32_t[::1] values, Arena arena
) except -1
