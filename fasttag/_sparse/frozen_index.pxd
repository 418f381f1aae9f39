from libc.stdint cimport int32_t, uint32_t

from fasttag._sparse.arena cimport Arena
from fasttag._sparse.vector cimport FrozenIndex

cdef bint freeze(
    FrozenIndex* index, const uint32_t[::1] checks, const uint32_t[::1] hashes,
    const int32_t[::1] values, Arena arena
) except -1
