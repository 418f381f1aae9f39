// What compilers and systems spell differently. platform.pxd says what each does.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__x86_64__) || defined(_M_X64)
#define IS_X86_64
#elif defined(__aarch64__) || defined(_M_ARM64)
#define IS_ARM_64
#endif

#if defined(_MSC_VER)
#include <intrin.h>
#define ALWAYS_INLINE __forceinline

static inline void prefetch(const void* address) {
#if defined(IS_X86_64)
    _mm_prefetch((const char*)address, _MM_HINT_T0);
#endif
}

static inline int count_trailing_zeros(uint64_t bits) {
    unsigned long position;
    _BitScanForward64(&position, bits);
    return position;
}
#else
#define ALWAYS_INLINE inline __attribute__((always_inline))

static ALWAYS_INLINE void prefetch(const void* address) {
    __builtin_prefetch(address);
    __asm__ volatile("");  // or GCC drops the calls of a function that does nothing but prefetch
}

static ALWAYS_INLINE int count_trailing_zeros(uint64_t bits) { return __builtin_ctzll(bits); }
#endif

static ALWAYS_INLINE uint32_t unless_equal(uint32_t a, uint32_t b, uint32_t c) {
#if defined(IS_X86_64) && !defined(_MSC_VER)  // where GCC makes a branch of any C
    __asm__("cmp %1, %0; cmove %2, %0" : "+&r"(a) : "ir"(b), "r"(c) : "cc");
    return a;
#else
    return a == b ? c : a;
#endif
}

constexpr uint64_t LOW_BYTES[9] = {
    0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF, ~0ULL,
};

#if defined(__linux__)
#include <sys/mman.h>

static inline void prefer_huge_pages(void* start, size_t size) {
    const uintptr_t first = ((uintptr_t)start + 4095) & ~(uintptr_t)4095;
    if (size >= 1 << 22) madvise((void*)first, size - 4096, MADV_HUGEPAGE);
}
#else
static inline void prefer_huge_pages(void*, size_t) {}
#endif
