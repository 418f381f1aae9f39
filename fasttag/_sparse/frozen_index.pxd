from libc.stdint cimport int32_t, uint8_t, uint64_t

from fasttag._sparse.arena cimport Arena
from fasttag._sparse.name_index cimport mix64
from fasttag._sparse.platform cimport prefetch

cdef struct FrozenSlot:
    uint64_t key
    int32_t value  # 0 in an empty slot
    bint overflowed  # some key that belongs here, or passed here, lies further on

cdef struct FrozenIndex:
    FrozenSlot* slots
    # For each slot, a bit for each next three bits of hash that a key has.
    uint8_t* filter
    int shift

cdef struct Search:
    uint64_t key
    size_t position  # in the filter, and then among the slots

cdef FrozenIndex freeze(
    const uint64_t[::1] keys, const int32_t[::1] values, Arena arena
) except *


# A search takes three steps, each of which prefetches what the next will read.

cdef inline Search start_search(const FrozenIndex* index, uint64_t key) noexcept nogil:
    cdef Search search = Search(key, mix64(key) >> (index.shift - 3))
    prefetch(index.filter + (search.position >> 3))
    return search


cdef inline void filter_search(const FrozenIndex* index, Search* search) noexcept nogil:
    cdef uint64_t bit = search.position
    cdef uint64_t may_have = index.filter[bit >> 3] >> (bit & 7) & 1
    # Any slot will say that a key is absent, and the first is in the cache.
    search.position = bit >> 3 & -may_have
    prefetch(index.slots + search.position)


cdef inline int32_t finish_search(const FrozenIndex* index, Search search) noexcept nogil:
    """Return the key's value, or 0. Hits and misses take the same branches, which is cheap."""
    cdef const FrozenSlot* slot = index.slots + search.position
    while slot.overflowed & (slot.key != search.key):
        search.position = (search.position + 1) & (~<uint64_t>0 >> index.shift)
        slot = index.slots + search.position
    return slot.value & -<int32_t>(slot.key == search.key)
