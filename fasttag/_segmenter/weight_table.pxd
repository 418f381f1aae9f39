# A segmenter's weights by feature, laid out so that a lookup reads one slot and seldom branches.
#
# A slot keeps a 64-bit hash in place of the name. An empty slot has the hash 0 and weights of 0,
# so a known feature and an unknown one are added alike. The table is never saved.

from libc.stdint cimport int16_t, uint64_t
from libc.string cimport memcpy

from fasttag._sparse.name_index cimport scramble

cdef struct WeightSlot:
    uint64_t hash
    int16_t weights[4]

cdef struct WeightTable:
    WeightSlot* slots
    uint64_t mask  # the number of slots, a power of two, less one


cdef inline uint64_t hash_feature(const char* name, Py_ssize_t size) noexcept nogil:
    """Reads at least 16 bytes, which hold most names."""
    cdef uint64_t hash = scramble(scramble(word_at(name, size)) + size)
    cdef Py_ssize_t position = 16
    hash = scramble(scramble(hash ^ word_at(name + 8, max(size - 8, 0))))
    while position < size:
        hash = scramble(scramble(hash ^ word_at(name + position, size - position)))
        position += 8
    return hash | 1


cdef inline uint64_t word_at(const char* data, Py_ssize_t size) noexcept nogil:
    cdef uint64_t word
    cdef int half = 4 * min(size, 8)  # two shifts, as one by 64 bits is undefined
    memcpy(&word, data, 8)
    return word & ((<uint64_t>1 << half << half) - 1)


cdef inline WeightSlot* first_slot(WeightTable table, uint64_t hash) noexcept nogil:
    return &table.slots[hash >> 32 & table.mask]


cdef inline WeightSlot* find_slot(WeightTable table, uint64_t hash) noexcept nogil:
    """The feature's slot, or the empty one where it would go."""
    cdef WeightSlot* slot = first_slot(table, hash)
    # One test for "neither this hash nor empty", as which of the two it is cannot be predicted.
    while min(slot.hash, slot.hash ^ hash):
        slot = &table.slots[(slot - table.slots + 1) & table.mask]
    return slot
