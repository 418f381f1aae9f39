"""An index of integer keys that never changes, in which a search reads one slot and never branches.

It is a perfect hash, by "hash and displace". Keys are dealt into small buckets, and each bucket has
a pilot: the first multiplier that sends all its keys to empty slots.
"""

from libc.stdint cimport UINT16_MAX, uint8_t
from libcpp.vector cimport vector

cdef enum:
    CROWDED = 3  # Buckets with so many keys go first, while most slots are empty.


cdef FrozenIndex freeze(
    const uint64_t[::1] keys, const int32_t[::1] values, Arena arena
) except *:
    """Build an index of distinct keys, which lasts as long as the arena."""
    cdef int32_t i, n = keys.shape[0]
    cdef int n_bits = (<object>(n + n // 2 + 2)).bit_length()
    cdef size_t bucket, n_buckets = <size_t>1 << n_bits - 1
    cdef uint16_t* pilots = <uint16_t*>arena.allocate(n_buckets * sizeof(uint16_t))
    cdef FrozenSlot* slots = <FrozenSlot*>arena.allocate(sizeof(FrozenSlot) << n_bits)
    cdef FrozenIndex index = FrozenIndex(pilots, slots, 65 - n_bits, 64 - n_bits)

    cdef vector[int32_t] starts = vector[int32_t](n_buckets + 1)
    cdef vector[uint64_t] hashes = vector[uint64_t](n)
    for i in range(n):
        starts[hash_key(keys[i]) >> index.bucket_shift] += 1
    for bucket in range(n_buckets):
        starts[bucket + 1] += starts[bucket]
    for i in range(n):
        bucket = hash_key(keys[i]) >> index.bucket_shift
        starts[bucket] -= 1
        hashes[starts[bucket]] = hash_key(keys[i])

    cdef vector[uint8_t] is_taken = vector[uint8_t](<size_t>1 << n_bits)
    cdef int size, is_crowded
    for is_crowded in range(1, -1, -1):
        for bucket in range(n_buckets):
            size = starts[bucket + 1] - starts[bucket]
            if size and (size >= CROWDED) == is_crowded:
                pilots[bucket] = take_slots(
                    &hashes[starts[bucket]], size, is_taken.data(), index.slot_shift
                )
    for i in range(n):
        hashed = hash_key(keys[i])
        (<FrozenSlot*>slot_for(index, hashed))[0] = FrozenSlot(hashed, values[i])
    return index


cdef inline int take_slots(const uint64_t* hashes, int n, uint8_t* is_taken, int shift) except -1:
    """Take an empty slot for each of a bucket's hashes, and return the pilot that does so."""
    cdef int pilot, i, k
    for pilot in range(1, UINT16_MAX, 2):
        for i in range(n):
            if is_taken[position_of(hashes[i], pilot, shift)]:
                break
            is_taken[position_of(hashes[i], pilot, shift)] = True
        else:
            return pilot
        for k in range(i):
            is_taken[position_of(hashes[k], pilot, shift)] = False
    raise ValueError("too many of a template's features have nearly one hash")
