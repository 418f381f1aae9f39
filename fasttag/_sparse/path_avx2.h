// The path for x86-64 with AVX2, in the intrinsics that GCC, Clang and MSVC share.
#pragma once

#include "kernels.h"

#if defined(IS_X86_64)
#include <immintrin.h>

namespace avx2 {

#if defined(_MSC_VER) && !defined(__clang__)
#define TARGET  // MSVC compiles any intrinsic anywhere

static bool is_supported() {
    int basic[4], extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    const bool system_saves_vectors = (basic[2] >> 27 & 1) && (_xgetbv(0) & 6) == 6;
    return system_saves_vectors && (extended[1] >> 5 & 1);
}
#else
#define TARGET __attribute__((target("avx2,popcnt")))

static bool is_supported() { return __builtin_cpu_supports("avx2"); }
#endif

#define INLINE TARGET static ALWAYS_INLINE
#define LOAD(pointer) _mm256_loadu_si256((const __m256i*)(pointer))
#define STORE(pointer, value) _mm256_storeu_si256((__m256i*)(pointer), value)

struct Doubles {
    __m256d v;
};

struct Lanes {
    __m256i v;
};

INLINE Doubles all(double value) { return {_mm256_set1_pd(value)}; }
INLINE Doubles load(const double* source) { return {_mm256_loadu_pd(source)}; }
INLINE void store(double* out, Doubles a) { _mm256_storeu_pd(out, a.v); }
INLINE Doubles operator+(Doubles a, Doubles b) { return {_mm256_add_pd(a.v, b.v)}; }
INLINE Doubles operator-(Doubles a, Doubles b) { return {_mm256_sub_pd(a.v, b.v)}; }
INLINE Doubles operator*(Doubles a, Doubles b) { return {_mm256_mul_pd(a.v, b.v)}; }
INLINE Doubles larger(Doubles a, Doubles b) { return {_mm256_max_pd(a.v, b.v)}; }

INLINE double total(Doubles a) {
    const __m128d two = _mm_add_pd(_mm256_castpd256_pd128(a.v), _mm256_extractf128_pd(a.v, 1));
    return _mm_cvtsd_f64(two) + _mm_cvtsd_f64(_mm_unpackhi_pd(two, two));
}

INLINE Doubles zero_unless_greater(Doubles value, Doubles a, Doubles b) {
    return {_mm256_and_pd(value.v, _mm256_cmp_pd(a.v, b.v, _CMP_GT_OQ))};
}

INLINE Doubles two_to_the_low_bits(Doubles a) {
    const __m256i exponent = _mm256_add_epi64(_mm256_castpd_si256(a.v), _mm256_set1_epi64x(1023));
    return {_mm256_castsi256_pd(_mm256_slli_epi64(exponent, 52))};
}

INLINE Lanes load(const int32_t* source) { return {LOAD(source)}; }
INLINE void store(int32_t* out, Lanes a) { STORE(out, a.v); }
INLINE Lanes operator+(Lanes a, Lanes b) { return {_mm256_add_epi32(a.v, b.v)}; }
INLINE Lanes larger(Lanes a, Lanes b) { return {_mm256_max_epi32(a.v, b.v)}; }

// Sums N vectors of sixteen columns and, if HALF, eight columns more.
template <int N, bool HALF>
INLINE void sum_run(int32_t* out, const int16_t* const* rows, int n_rows, int n_sums,
                    int column, int width) {
    for (out += column; n_sums--; rows += n_rows, out += width) {
        __m256i sums[N + 1] = {};
        __m128i half = {};
        for (int k = 0; k < n_rows; k++) {
            const int16_t* row = rows[k] + column;
            for (int i = 0; i < N; i++) sums[i] = _mm256_add_epi16(sums[i], LOAD(row + 16 * i));
            if (HALF) half = _mm_add_epi16(half, _mm_loadu_si128((const __m128i*)(row + 16 * N)));
        }
        for (int i = 0; i < N; i++) {
            STORE(out + 16 * i, _mm256_cvtepi16_epi32(_mm256_castsi256_si128(sums[i])));
            STORE(out + 16 * i + 8, _mm256_cvtepi16_epi32(_mm256_extracti128_si256(sums[i], 1)));
        }
        if (HALF) STORE(out + 16 * N, _mm256_cvtepi16_epi32(half));
    }
}

TARGET static void sum_rows(int32_t* out, const int16_t* const* rows, int n_rows, int n_sums,
                            int width) {
#define SUM(n_eights) sum_run<n_eights / 2, n_eights % 2>(out, rows, n_rows, n_sums, column, width)
    int column = 0;
    for (; width - column > 72; column += 64) SUM(8);
    switch ((width - column) / 8) {
        case 9: SUM(9); break;
        case 8: SUM(8); break;
        case 7: SUM(7); break;
        case 6: SUM(6); break;
        case 5: SUM(5); break;
        case 4: SUM(4); break;
        case 3: SUM(3); break;
        case 2: SUM(2); break;
        case 1: SUM(1); break;
    }
}

template <int N>
TARGET static void screen_run(int32_t* out, const char* const* records, const int32_t* places,
                              int n_places, const Shift* shifts, int n_shifts, int n_columns,
                              int gap) {
    const __m256i lanes = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m256i is_real = _mm256_cmpgt_epi16(_mm256_set1_epi16(n_columns - 16 * (N - 1)), lanes);
    const __m256i ceiling = _mm256_xor_si256(is_real, _mm256_set1_epi16(INT16_MIN));
    const __m128i flip = _mm_set1_epi16(INT16_MAX);  // turns the signed maximum into a minimum
    for (int i = 0; i < n_places; i++) {
        __m256i sums[N] = {};
        for (const Shift* s = shifts; s < shifts + n_shifts; s++) {
            const char* row = records[places[i] + s->offset] + s->bytes;
            for (int k = 0; k < N; k++) sums[k] = _mm256_add_epi16(sums[k], LOAD(row + 32 * k));
        }
        __m256i top = sums[N - 1] = _mm256_min_epi16(sums[N - 1], ceiling);
        for (int k = 0; k < N - 1; k++) top = _mm256_max_epi16(top, sums[k]);
        __m128i half = _mm_max_epi16(_mm256_castsi256_si128(top), _mm256_extracti128_si256(top, 1));
        half = _mm_xor_si128(_mm_minpos_epu16(_mm_xor_si128(half, flip)), flip);
        const __m256i too_low =
            _mm256_subs_epi16(_mm256_broadcastw_epi16(half), _mm256_set1_epi16(gap + 1));

        // Each close column adds 256 and its number, so one sum gives the count and the column.
        __m256i marks = {};
        for (int k = 0; k < N; k++) {
            const __m256i mark = _mm256_add_epi16(lanes, _mm256_set1_epi16(256 + 16 * k));
            const __m256i is_close = _mm256_cmpgt_epi16(sums[k], too_low);
            marks = _mm256_add_epi16(marks, _mm256_and_si256(mark, is_close));
        }
        half = _mm_add_epi16(_mm256_castsi256_si128(marks), _mm256_extracti128_si256(marks, 1));
        half = _mm_add_epi16(half, _mm_unpackhi_epi64(half, half));
        const int total = (uint64_t)_mm_cvtsi128_si64(half) * 0x0001000100010001 >> 48;
        out[i] = (total - 256) | -(total >= 512);
    }
}

TARGET static void screen(int32_t* out, const char* const* records, const int32_t* places,
                          int n_places, const Shift* shifts, int n_shifts, int n_columns, int gap) {
    static constexpr decltype(&screen) RUNS[MAX_SCREENED / 16] = {
        screen_run<1>, screen_run<2>, screen_run<3>, screen_run<4>,
        screen_run<5>, screen_run<6>, screen_run<7>, screen_run<8>,
    };
    RUNS[(n_columns - 1) / 16](out, records, places, n_places, shifts, n_shifts, n_columns, gap);
}

// For each eight-bit mask, the positions of its ones.
struct Positions {
    uint8_t of[256][8] = {};
    constexpr Positions() {
        for (int mask = 0; mask < 256; mask++)
            for (int bit = 0, n = 0; bit < 8; bit++)
                if (mask >> bit & 1) of[mask][n++] = bit;
    }
};
static constexpr Positions POSITIONS;

// How many scores pass cannot be predicted, so they are packed without a branch.
TARGET static int keep_best(int32_t* indices, double* kept, const int32_t* scores, int n,
                            int32_t beam) {
    const int last = (n - 1) & ~7;
    const __m256i is_real =
        _mm256_cmpgt_epi32(_mm256_set1_epi32(n - last), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    const __m256i tail =
        _mm256_blendv_epi8(_mm256_set1_epi32(INT32_MIN), LOAD(scores + last), is_real);
    __m256i top = tail;
    for (int i = 0; i < last; i += 8) top = _mm256_max_epi32(top, LOAD(scores + i));
    top = _mm256_max_epi32(top, _mm256_permute2x128_si256(top, top, 1));
    top = _mm256_max_epi32(top, _mm256_shuffle_epi32(top, 0x4E));
    top = _mm256_max_epi32(top, _mm256_shuffle_epi32(top, 0xB1));
    const __m256i too_low = _mm256_sub_epi32(top, _mm256_set1_epi32(beam + 1));
    int n_kept = 0;
    for (int i = 0; i <= last; i += 8) {
        const __m256i passes = _mm256_cmpgt_epi32(i < last ? LOAD(scores + i) : tail, too_low);
        const int mask = _mm256_movemask_ps(_mm256_castsi256_ps(passes));
        const __m256i lanes =
            _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i*)POSITIONS.of[mask]));
        const __m256i packed = _mm256_permutevar8x32_epi32(LOAD(scores + i), lanes);
        STORE(indices + n_kept, _mm256_add_epi32(lanes, _mm256_set1_epi32(i)));
        store(kept + n_kept, {_mm256_cvtepi32_pd(_mm256_castsi256_si128(packed))});
        store(kept + n_kept + 4, {_mm256_cvtepi32_pd(_mm256_extracti128_si256(packed, 1))});
        n_kept += _mm_popcnt_u32(mask);
    }
    return n_kept;
}

#undef INLINE
#undef LOAD
#undef STORE
#undef SUM

#include "shared_kernels.h"

}  // namespace avx2
#endif
