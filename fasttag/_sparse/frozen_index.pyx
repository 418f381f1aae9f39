"""An index of integer keys that never changes, for lookups that mostly find nothing.

Most pairs of words have no feature. A filter, small enough to stay in the cache, says so of nearly
all of them, which spares a trip to memory for each.
"""


cdef FrozenIndex freeze(
    const uint64_t[::1] keys, const int32_t[::1] values, Arena arena
) except *:
    """Build an index, which lasts as long as the arena. Values must be above 0."""
    cdef int n_bits = 3
    while (<Py_ssize_t>1 << n_bits) < 2 * keys.shape[0]:
        n_bits += 1
    cdef size_t i, position, n_slots = <size_t>1 << n_bits
    cdef FrozenIndex index
    index.slots = <FrozenSlot*>arena.allocate(n_slots * sizeof(FrozenSlot))
    index.filter, index.shift = <uint8_t*>arena.allocate(n_slots), 64 - n_bits
    cdef uint64_t bit
    for i in range(<size_t>keys.shape[0]):
        bit = mix64(keys[i]) >> (index.shift - 3)
        position = bit >> 3
        index.filter[position] |= 1 << (bit & 7)
        while index.slots[position].value:
            index.slots[position].overflowed = True
            position = (position + 1) & (n_slots - 1)
        index.slots[position].key, index.slots[position].value = keys[i], values[i]
    return index
