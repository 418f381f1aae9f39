from libc.stdint cimport int32_t, uint16_t, uint64_t

from fasttag._sparse.arena cimport Arena

cdef packed struct FrozenSlot:
    uint64_t hash
    int32_t value  # 0 in an empty slot

cdef struct FrozenIndex:
    const uint16_t* pilots  # by bucket
    const FrozenSlot* slots
    int bucket_shift, slot_shift

cdef FrozenIndex freeze(
    const uint64_t[::1] keys, const int32_t[::1] values, Arena arena
) except *


cdef inline uint64_t hash_key(uint64_t key) noexcept nogil:
    """Return a hash that no other key has. That of a sum of keys is the sum of theirs."""
    return key * 0x9E3779B97F4A7C15ULL


cdef inline size_t position_of(uint64_t hash, uint16_t pilot, int shift) noexcept nogil:
    return hash * (pilot * 0xD6E8FEB86659FD93ULL) >> shift


cdef inline const FrozenSlot* slot_for(FrozenIndex index, uint64_t hash) noexcept nogil:
    """Return the one slot that could have this hash."""
    return index.slots + position_of(
        hash, index.pilots[hash >> index.bucket_shift], index.slot_shift
    )
