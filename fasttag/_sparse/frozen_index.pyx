"""An index that never changes, in which a search reads one slot and never branches.

It is a perfect hash, by "hash and displace". Keys are dealt into small buckets, and each bucket has
a pilot: the first multiplier that sends all its keys to empty slots.
"""

from libc.stdint cimport uint8_t
from libcpp.vector cimport vector

from fasttag._sparse.vector cimport SLOT_NUMBER, FrozenSlot

cdef enum:
    CROWDED = 3  # Buckets with so many keys go first, while most slots are empty.
    MAX_PILOTS = 1 << 15

cdef struct Entry:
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
    index.pilots = <uint32_t*>arena.allocate(n_buckets * sizeof(uint32_t))
    index.slots = <FrozenSlot*>arena.allocate(sizeof(FrozenSlot) << n_bits)

    cdef vector[int32_t] starts = vector[int32_t](n_buckets + 1)
    cdef vector[Entry] entries = vector[Entry](n)
    for i in range(n):
        starts[hashes[i] >> index.bucket_shift] += 1
    for bucket in range(n_buckets):
        starts[bucket + 1] += starts[bucket]
    for i in range(n):
        bucket = hashes[i] >> index.bucket_shift
        starts[bucket] -= 1
        entries[starts[bucket]] = Entry(hashes[i], FrozenSlot(checks[i], values[i]))

    cdef vector[uint8_t] is_taken = vector[uint8_t](<size_t>1 << n_bits)
    cdef int size, is_crowded
    for is_crowded in range(1, -1, -1):
        for bucket in range(n_buckets):
            size = starts[bucket + 1] - starts[bucket]
            if size and (size >= CROWDED) == is_crowded:
                index.pilots[bucket] = take_slots(
                    index, &entries[starts[bucket]], size, is_taken.data()
                )
                if not index.pilots[bucket]:
                    return False
    return True


cdef inline uint32_t take_slots(
    FrozenIndex* index, const Entry* entries, int n, uint8_t* is_taken
) noexcept:
    """Put each of a bucket's entries in an empty slot, and return the pilot that does so, or 0."""
    cdef int attempt, i, k
    cdef uint32_t pilot
    for attempt in range(MAX_PILOTS):
        pilot = (2 * attempt + 1) * 0x9E3779B1U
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
    return 0


cdef inline uint32_t position_of(const FrozenIndex* index, Entry entry, uint32_t pilot) noexcept:
    return SLOT_NUMBER(entry.slot.check, entry.hash, pilot, index.slot_shift)
