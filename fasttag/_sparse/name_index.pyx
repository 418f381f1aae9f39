"""The feature index: each distinct name gets the next integer.

Names are compared whole, so two never collide. They lie end to end in one buffer, which makes a
large index quick to load and lets lookups run without the GIL.
"""

import numpy as np

from fasttag._formats.model_file import get_array, require

cimport cython
from fasttag._sparse.platform cimport prefer_huge_pages
from fasttag._sparse.utf8 cimport read_text

cdef enum:
    GROUP = 32  # names whose slots are prefetched together


cdef bytes padded(text):
    return str.encode(text, "utf-8", "surrogatepass") + bytes(NAME_PADDING)


@cython.final
cdef class NameIndex:
    def __cinit__(self):
        self.reset(0)

    def __init__(self, names=()):
        for name in names:
            self.add(name)

    def __len__(self):
        return self.size()

    def __getitem__(self, Py_ssize_t index):
        if not 0 <= index < self.size():
            raise IndexError(index)
        cdef int64_t start = self.starts[index]
        return read_text(&self.text[start], self.starts[index + 1] - start)

    def __reduce__(self):
        return NameIndex.from_section, (self.to_section(),)

    def add(self, text):
        """Return the name's index, adding the name if it is new."""
        cdef bytes data = padded(text)
        cdef Name name = name_at(data, len(data) - NAME_PADDING)
        return self.intern(&name)

    def get(self, text):
        """Return the name's index, or -1."""
        cdef bytes data = padded(text)
        cdef Name name = name_at(data, len(data) - NAME_PADDING)
        return self.find(&name)

    def select(self, const int64_t[::1] indices):
        """Return a new index of these names alone, in this order."""
        cdef NameIndex selection = NameIndex()
        cdef Name name
        cdef int64_t index
        selection.reset(len(indices))
        for index in indices:
            if not 0 <= index < self.size():
                raise IndexError(index)
            name = self.text_of(index)
            name = name_at(name.data, name.size)
            selection.intern(&name)
        return selection

    def to_section(self):
        return {
            "text": np.frombuffer(self.text.data()[:self.starts.back()], np.uint8),
            "sizes": np.diff(<int64_t[:self.starts.size()]>self.starts.data()),
        }

    @classmethod
    def from_section(cls, section):
        text = get_array(section, "text", np.uint8)
        sizes = get_array(section, "sizes", np.int64, below=len(text) + 1)
        require(sizes.sum() == len(text), "the names do not fill their text")
        cdef bytes data = text.tobytes() + bytes(NAME_PADDING)
        cdef const char* cursor = data
        cdef const int64_t[::1] size_view = sizes
        cdef NameIndex index = cls()
        cdef Name[GROUP] names
        cdef Py_ssize_t i, first = 0, n_names = len(sizes)
        cdef bint is_sound = True
        read_text(cursor, len(text))
        index.reset(n_names)
        index.starts.reserve(n_names + 1)
        index.text.resize(len(data))
        while first < n_names:
            for i in range(min(n_names - first, GROUP)):
                names[i] = name_at(cursor, size_view[first + i])
                index.prefetch_slot(&names[i])
                is_sound &= cursor[0] & 0xC0 != 0x80
                cursor += names[i].size
            for i in range(min(n_names - first, GROUP)):
                is_sound &= index.intern(&names[i]) == first + i
            first += GROUP
        require(is_sound, "a name is repeated or starts inside a character")
        return index

    cdef int32_t intern(self, const Name* name) except -1 nogil:
        """Return the name's index, adding the name if it is new."""
        cdef NameSlot* slot = self._slot(name)
        if slot.index >= 0:
            return slot.index
        cdef int32_t index = self.size()
        cdef int64_t start = self.starts.back()
        if name.size >= 1 << 30 or index >= 1 << 30:
            with gil:
                raise ValueError("an index holds at most 2**30 names of at most 1 GB each")
        if <Py_ssize_t>self.text.size() < start + name.size + NAME_PADDING:
            self.text.resize(2 * start + name.size + NAME_PADDING)
        memcpy(&self.text[start], name.data, name.size)
        self.starts.push_back(start + name.size)
        slot[0] = NameSlot(name.head, name.tail, index)
        if 2 * self.size() > <Py_ssize_t>self.slots.size():
            self._rehash(2 * self.size())
        return index

    cdef int copy_from(self, NameIndex other) except -1 nogil:
        """Hold the other's names in place of these, with room for as many again."""
        self.text.reserve(2 * other.text.size())
        self.starts.reserve(2 * other.starts.size())
        self.slots.reserve(other.slots.size())
        prefer_huge_pages(self.slots.data(), other.slots.size() * sizeof(NameSlot))
        self.text, self.starts = other.text, other.starts
        self.slots, self.shift = other.slots, other.shift
        return 0

    cdef int reset(self, Py_ssize_t capacity) except -1 nogil:
        """Forget every name, and make room for so many."""
        self.starts.assign(1, 0)
        self.text.resize(NAME_PADDING)
        return self._rehash(capacity)

    cdef int _rehash(self, Py_ssize_t capacity) except -1 nogil:
        cdef int n_bits = 3
        while (<Py_ssize_t>1 << n_bits) < 2 * capacity:
            n_bits += 1
        self.slots.clear()
        self.slots.reserve(<size_t>1 << n_bits)
        prefer_huge_pages(self.slots.data(), sizeof(NameSlot) << n_bits)
        self.slots.assign(<size_t>1 << n_bits, NameSlot(0, 0, -1))
        self.shift = 32 - n_bits
        cdef Name name
        cdef int32_t index
        for index in range(self.size()):
            name = self.text_of(index)
            name = name_at(name.data, name.size)
            self._slot(&name)[0] = NameSlot(name.head, name.tail, index)
        return 0
