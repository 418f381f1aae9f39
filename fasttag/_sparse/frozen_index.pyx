"""An index that never changes, in which a search reads one slot and never branches.

It is a perfect hash, by "hash and displace". Keys are dealt into small buckets, and each bucket has
a pilot: the number of the first multiplier that sends all its keys to empty slots.
"""

from libc.stdint cimport uint8_t
from libcpp.vector cimport vector

from fasttag._sparse.vector cimport FrozenSlot, slot_number

cdef enum:
    CROWDED = 4  # Buckets with so many keys go first, and then the others by their sizes.
    N_PILOTS = 256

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
    index.pilots = <uint8_t*>arena.allocate(n_buckets)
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
    FrozenIndex* index, const Entry* entries, int n, uint8_t* is_taken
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


cdef inline uint32_t position_of(const FrozenIndex* index, Entry entry, uint8_t pilot) noexcept:
    return slot_number(entry.slot.check, entry.hash, pilot, index.slot_shift)
