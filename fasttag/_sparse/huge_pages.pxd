cdef extern from * nogil:
    """
    #include <sys/mman.h>
    static inline void prefer_huge_pages(void* start, size_t size) {
    #ifdef MADV_HUGEPAGE
        const uintptr_t first = ((uintptr_t)start + 4095) & ~(uintptr_t)4095;
        if (size >= 1 << 22) madvise((void*)first, size - 4096, MADV_HUGEPAGE);
    #endif
    }
    """
    # A hint for memory that is not yet touched. Random reads of a large table otherwise spend much
    # of their time translating addresses.
    void prefer_huge_pages(void* start, size_t size) noexcept
