from libc.stdint cimport uint64_t

cdef extern from "fasttag/_sparse/platform.h" nogil:
    # A hint that this memory will soon be read. Any address is safe.
    void prefetch(const void* address) noexcept

    # Some bit must be set.
    int count_trailing_zeros(uint64_t bits) noexcept

    # A hint for memory that is not yet touched. Random reads of a large table otherwise spend much
    # of their time translating addresses.
    void prefer_huge_pages(void* start, size_t size) noexcept
