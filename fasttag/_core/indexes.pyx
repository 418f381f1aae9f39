"""The hash tables that number features: by their names, or by keys that are integers."""

import numpy as np

from fasttag._core.model_file import get_array, require

cimport cython
from libc.stdint cimport UINT32_MAX, int64_t, uint8_t
from libcpp.vector cimport vector

from fasttag._core.integers cimport Integers, integers, read_items
from fasttag._core.platform cimport FrozenSlot, prefault, slot_number
from fasttag._core.utf8 cimport read_text

cdef enum:
    GROUP = 32  # names whose slots are prefetched together
    FEW_NAMES = 1 << 15  # below which the slots grow fourfold, so that names seldom move
    TEXT_STEP = 1 << 14  # bytes that are cleared at a time
    CHECKED = 1024  # names that are decoded together. All at once would take four bytes for each


cdef bytes padded(text):
    return str.encode(text, "utf-8", "surrogatepass") + bytes(NAME_PADDING)


@cython.final
cdef class NameIndex:
    """The feature index: each distinct name gets the next integer.

    Names are compared whole, so two never collide. They lie end to end in one buffer, which makes a
    large index quick to load and lets lookups run without the GIL.
    """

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


@cython.final
cdef class KeyIndex:
    """The feature index for names that are already integers, such as a pair of word numbers.

    `NameIndex` could hold them as eight-byte names, but this one keeps no text, and a caller may
    choose each key's index.
    """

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

    cdef int clear(self, Py_ssize_t capacity) except -1 nogil:
        """Forget every key, and make room for so many in the same memory."""
        self.n_keys, self.shift = 0, 64 - slot_bits(capacity)
        self.slots.assign(<size_t>1 << 64 - self.shift, empty_slot())
        return 0

    cdef int reserve(self, Py_ssize_t capacity) except -1 nogil:
        cdef int n_bits = slot_bits(max(capacity, self.n_keys))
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


cdef inline int slot_bits(Py_ssize_t capacity) noexcept nogil:
    cdef int n_bits = 3
    while (<Py_ssize_t>1 << n_bits) < 2 * capacity:
        n_bits += 1
    return n_bits


cdef inline KeySlot empty_slot() noexcept nogil:
    cdef KeySlot slot
    slot.key, slot.index, slot.overflowed = 0, -1, False
    return slot


# An index that never changes, in which a search reads one slot and never branches.
#
# It is a perfect hash, by "hash and displace". Keys are dealt into small buckets, and each bucket
# has a pilot: the number of the first multiplier that sends all its keys to empty slots.

cdef enum:
    CROWDED = 4  # Buckets with so many keys go first, and then the others by their sizes.
    N_PILOTS = 256

cdef struct FrozenEntry:
    uint32_t hash
    FrozenSlot slot


cdef bint freeze(
    FrozenIndex* index, const uint32_t[::1] checks, const uint32_t[::1] hashes,
    const int32_t[::1] values, Arena arena
) except -1:
    """Build an index that lasts as long as the arena. A key is a hash and a check, which is kept.

    Return False if no pilot parts two keys, and so other hashes are needed.
    """
    cdef int32_t i, n = checks.shape[0]
    cdef int n_bits = (<object>(n + n // 4 + 8)).bit_length()
    cdef size_t bucket, n_buckets = <size_t>1 << n_bits - 1
    index.bucket_shift, index.slot_shift = 33 - n_bits, 32 - n_bits
    index.pilots = <uint8_t*>arena.allocate(n_buckets)
    index.slots = <FrozenSlot*>arena.allocate(sizeof(FrozenSlot) << n_bits)

    cdef vector[int32_t] starts = vector[int32_t](n_buckets + 1)
    cdef vector[FrozenEntry] entries = vector[FrozenEntry](n)
    for i in range(n):
        starts[hashes[i] >> index.bucket_shift] += 1
    for bucket in range(n_buckets):
        starts[bucket + 1] += starts[bucket]
    for i in range(n):
        bucket = hashes[i] >> index.bucket_shift
        starts[bucket] -= 1
        entries[starts[bucket]] = FrozenEntry(hashes[i], FrozenSlot(checks[i], values[i]))

    cdef vector[uint8_t] is_taken = vector[uint8_t](<size_t>1 << n_bits)
    cdef int size, turn, pilot
    for turn in range(CROWDED, 0, -1):
        for bucket in range(n_buckets):
            size = starts[bucket + 1] - starts[bucket]
            if min(size, CROWDED) == turn:
                pilot = take_slots(index, &entries[starts[bucket]], size, is_taken.data())
                if pilot == N_PILOTS:
                    return False
                index.pilots[bucket] = pilot
    return True


cdef inline int take_slots(
    FrozenIndex* index, const FrozenEntry* entries, int n, uint8_t* is_taken
) noexcept:
    """Put a bucket's entries in empty slots, and return the pilot that does so, or N_PILOTS."""
    cdef int pilot, i, k
    for pilot in range(N_PILOTS):
        for i in range(n):
            if is_taken[position_of(index, entries[i], pilot)]:
                break
            is_taken[position_of(index, entries[i], pilot)] = True
        else:
            for i in range(n):
                index.slots[position_of(index, entries[i], pilot)] = entries[i].slot
            return pilot
        for k in range(i):
            is_taken[position_of(index, entries[k], pilot)] = False
    return N_PILOTS


cdef inline uint32_t position_of(
    const FrozenIndex* index, FrozenEntry entry, uint8_t pilot
) noexcept:
    return slot_number(entry.slot.check, entry.hash, pilot, index.slot_shift)
