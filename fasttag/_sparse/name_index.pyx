"""The feature index: each distinct name gets the next integer.

Names are compared whole, so two never collide. They lie end to end in one buffer, which makes a
large index quick to load and lets lookups run without the GIL.
"""

import numpy as np

from fasttag._formats.model_file import get_array, require

cimport cython
from libc.stdint cimport UINT32_MAX

from fasttag._sparse.integers cimport Integers, integers, read_items
from fasttag._sparse.platform cimport prefault
from fasttag._sparse.utf8 cimport read_text

cdef enum:
    GROUP = 32  # names whose slots are prefetched together
    FEW_NAMES = 1 << 15  # below which the slots grow fourfold, so that names seldom move
    TEXT_STEP = 1 << 14  # bytes that are cleared at a time
    CHECKED = 1024  # names that are decoded together. All at once would take four bytes for each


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
            "sizes": np.diff(<uint32_t[:self.starts.size()]>self.starts.data()),
        }

    @classmethod
    def from_section(cls, section):
        text = get_array(section, "text", np.uint8)
        too_long = min(len(text) + 1, 1 << 30)
        stored = get_array(section, "sizes", np.int32, below=too_long, narrow=True)
        require(stored.sum() == len(text), "the names do not fill their text")
        require(len(stored) < 1 << 30 and len(text) <= UINT32_MAX, "there are too many names")
        cdef Integers sizes = integers(stored)
        cdef const char* data = integers(text).data
        cdef NameIndex index = cls()
        cdef Py_ssize_t i, n_names = len(stored), n_bytes = len(text)
        cdef bint is_sound = True
        index.text.reserve(2 * n_bytes + NAME_PADDING)  # room that costs nothing until it is used
        prefault(index.text.data(), n_bytes)
        index.text.assign(data, data + n_bytes)
        index.text.resize(n_bytes + NAME_PADDING)
        index.starts.reserve(2 * n_names + 1)
        index.starts.resize(n_names + 1)
        cdef uint32_t* starts = index.starts.data()
        read_items(<int32_t*>starts + 1, sizes, 0, n_names)
        data = index.text.data()
        for i in range(n_names):
            starts[i + 1] += starts[i]
            is_sound &= data[starts[i]] & 0xC0 != 0x80
        with nogil:
            is_sound &= index._rehash(n_names * 3 // 4) == 0
        require(is_sound, "a name is repeated or starts inside a character")
        for i in range(0, n_names, CHECKED):
            read_text(data + starts[i], starts[min(i + CHECKED, n_names)] - starts[i])
        return index

    cdef int32_t intern(self, const Name* name) except -1 nogil:
        """Return the name's index, adding the name if it is new."""
        cdef NameSlot* slot = self._slot(name)
        if slot.index >= 0:
            return slot.index
        cdef int32_t index = self.size()
        cdef int64_t start = self.starts.back()
        if name.size >= 1 << 30 or index >= 1 << 30 or start + name.size > UINT32_MAX:
            with gil:
                raise ValueError("an index holds at most 2**30 names, of 1 GB each and 4 GB in all")
        if <Py_ssize_t>self.text.size() < start + name.size + NAME_PADDING:
            self.text.resize(start + name.size + NAME_PADDING + min(start, TEXT_STEP))
        memcpy(&self.text[start], name.data, name.size)
        self.starts.push_back(start + name.size)
        slot[0] = NameSlot(name.head, name.tail, index)
        if 2 * self.size() > <Py_ssize_t>self.slots.size():
            self._rehash(self.slots.size() << (self.size() < FEW_NAMES))
        return index

    cdef int truncate(self, Py_ssize_t n_names) except -1 nogil:
        """Forget all but the first names, and keep the room that the others had."""
        cdef Py_ssize_t capacity = self.size()
        self.starts.resize(n_names + 1)
        self.text.resize(self.starts.back() + NAME_PADDING)
        return self._rehash(capacity)

    cdef int reset(self, Py_ssize_t capacity) except -1 nogil:
        """Forget every name, and make room for so many."""
        self.starts.assign(1, 0)
        self.text.resize(NAME_PADDING)
        return self._rehash(capacity)

    cdef int _rehash(self, Py_ssize_t capacity) except -1 nogil:
        """Make twice so many slots at least, and return the number of names that are repeated."""
        cdef int n_bits = 3, n_repeated = 0
        while (<Py_ssize_t>1 << n_bits) < max(2 * capacity, self.size() + 2):
            n_bits += 1
        self.slots.assign(<size_t>1 << n_bits, NameSlot(0, 0, -1))
        self.shift = 32 - n_bits
        cdef Name[GROUP] names
        cdef NameSlot* slot
        cdef Py_ssize_t i, n, first = 0
        while first < self.size():
            n = min(self.size() - first, GROUP)
            for i in range(n):
                names[i] = self.text_of(first + i)
                names[i] = name_at(names[i].data, names[i].size)
                self.prefetch_slot(&names[i])
            for i in range(n):
                slot = self._slot(&names[i])
                n_repeated += slot.index >= 0
                slot[0] = NameSlot(names[i].head, names[i].tail, first + i)
            first += n
        return n_repeated
