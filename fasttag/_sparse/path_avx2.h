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

struct Shorts {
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

INLINE Shorts load(const int16_t* source) { return {LOAD(source)}; }
INLINE void store(int16_t* out, Shorts a) { STORE(out, a.v); }
INLINE Shorts operator+(Shorts a, Shorts b) { return {_mm256_add_epi16(a.v, b.v)}; }

INLINE Shorts load(const int8_t* source) {
    return {_mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i*)source))};
}

INLINE __m256i lane_numbers() {
    return _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

// The minimum with this leaves the first n lanes as they are, and makes the others the lowest.
INLINE __m256i ceiling_for(int n) {
    const __m256i is_real = _mm256_cmpgt_epi16(_mm256_set1_epi16(n), lane_numbers());
    return _mm256_xor_si256(is_real, _mm256_set1_epi16(INT16_MIN));
}

// In the first lane.
INLINE __m128i largest_of(__m256i a) {
    const __m128i flip = _mm_set1_epi16(INT16_MAX);  // turns the signed maximum into a minimum
    const __m128i half = _mm_max_epi16(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
    return _mm_xor_si128(_mm_minpos_epu16(_mm_xor_si128(half, flip)), flip);
}

// Picks each candidate's score out of the sum of some rows, and shifts it above the label.
template <int N_ROWS>
INLINE __m256i pick(__m256i candidates, const int16_t* const* rows, int width) {
    const __m256i labels = _mm256_and_si256(candidates, _mm256_set1_epi32(LABEL_MASK));
    const __m256i pairs = _mm256_srli_epi32(labels, 1);  // a permutation reads their low three bits
    __m256i picked = {};
    for (int column = 0; column < width; column += SHORTS) {
        __m256i sum = {};
        for (int k = 0; k < N_ROWS; k++) sum = _mm256_add_epi16(sum, LOAD(rows[k] + column));
        const __m256i is_earlier = _mm256_cmpgt_epi32(_mm256_set1_epi32(column), labels);
        const __m256i these = _mm256_permutevar8x32_epi32(sum, pairs);
        picked = column ? _mm256_blendv_epi8(these, picked, is_earlier) : these;
    }
    const __m256i is_even = _mm256_andnot_si256(labels, _mm256_set1_epi32(1));
    const __m256i high = _mm256_sllv_epi32(picked, _mm256_slli_epi32(is_even, 4));
    return _mm256_slli_epi32(_mm256_srai_epi32(high, 16), LABEL_BITS);
}

template <int N_ROWS>
INLINE void settle_each(int32_t* out, const Record* const* window, const Place* places,
                        int n_places, const int* offsets, int width, int lead) {
    for (int i = 0; i < n_places; i++) {
        const Record* const* token = window + places[i].place;
        const int32_t* candidates = candidates_of(*token);
        const int16_t* rows[MAX_ROWS];
        for (int k = 0; k < N_ROWS; k++) rows[k] = token[offsets[k]]->rows + k * width;
        __m256i best = _mm256_set1_epi32(NO_CANDIDATE), second = best;
        for (int c = 0; c < (*token)->n_candidates; c += LANES) {
            __m256i lanes = LOAD(candidates + c);
            lanes = _mm256_add_epi32(lanes, pick<N_ROWS>(lanes, rows, width));
            second = _mm256_max_epi32(second, _mm256_min_epi32(best, lanes));
            best = _mm256_max_epi32(best, lanes);
        }
        __m256i top = _mm256_max_epi32(best, _mm256_permute2x128_si256(best, best, 1));
        top = _mm256_max_epi32(top, _mm256_shuffle_epi32(top, 0x4E));
        top = _mm256_max_epi32(top, _mm256_shuffle_epi32(top, 0xB1));
        const __m256i too_low =
            _mm256_sub_epi32(_mm256_or_si256(top, _mm256_set1_epi32(LABEL_MASK)),
                             _mm256_set1_epi32((lead + 1) << LABEL_BITS));
        const uint32_t close = _mm256_movemask_epi8(_mm256_packs_epi32(
            _mm256_cmpgt_epi32(best, too_low), _mm256_cmpgt_epi32(second, too_low)));
        // Each candidate that is close to the top sets two bits.
        out[i] = (_mm256_cvtsi256_si32(top) & LABEL_MASK) | -(_mm_popcnt_u32(close) > 2);
    }
}

template <int N_ROWS>
TARGET static void settle_run(int32_t* out, const Record* const* window, const Place* places, int n,
                              Neighbours neighbours, int lead) {
    const int* offsets = neighbours.offsets;
    switch (neighbours.width / SHORTS) {  // a known width unrolls the inner loop
        case 1: return settle_each<N_ROWS>(out, window, places, n, offsets, SHORTS, lead);
        case 2: return settle_each<N_ROWS>(out, window, places, n, offsets, 2 * SHORTS, lead);
        case 4: return settle_each<N_ROWS>(out, window, places, n, offsets, 4 * SHORTS, lead);
        default: return settle_each<N_ROWS>(out, window, places, n, offsets, neighbours.width, lead);
    }
}

TARGET static void settle(int32_t* out, const Record* const* window, const Place* places,
                          int n_places, Neighbours neighbours, int lead) {
    static constexpr decltype(&settle) RUNS[MAX_ROWS + 1] = {
        settle_run<0>, settle_run<1>, settle_run<2>, settle_run<3>, settle_run<4>,
    };
    RUNS[neighbours.n](out, window, places, n_places, neighbours, lead);
}

// A bit for each of 32 scores that is above the limit.
INLINE uint64_t bits_above(const int16_t* scores, __m256i limit) {
    const __m256i bytes = _mm256_packs_epi16(_mm256_cmpgt_epi16(LOAD(scores), limit),
                                             _mm256_cmpgt_epi16(LOAD(scores + 16), limit));
    return (uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xD8));
}

// How many scores pass cannot be predicted, but it is seldom over four: so they go four at a time.
TARGET static int keep_best(int32_t* candidates, const int16_t* scores, int n, int32_t beam) {
    const int last = (n - 1) & ~15;
    __m256i top = _mm256_min_epi16(LOAD(scores + last), ceiling_for(n - last));
    for (int i = 0; i < last; i += 16) top = _mm256_max_epi16(top, LOAD(scores + i));
    const int best = (int16_t)_mm_cvtsi128_si32(largest_of(top));
    const __m256i too_low = _mm256_set1_epi16(std::max(best - beam - 1, INT16_MIN));
    int n_kept = 0;
    for (int start = 0; start < n; start += 64) {
        uint64_t passing = bits_above(scores + start, too_low) |
                           bits_above(scores + start + 32, too_low) << 32;
        passing &= ~0ULL >> std::max(start + 64 - n, 0);
        int k = n_kept;
        n_kept += _mm_popcnt_u64(passing);
        while (passing)
            for (int j = 0; j < 4; j++, k++, passing &= passing - 1) {
                const int label = start + count_trailing_zeros(passing | 1ULL << 63);
                candidates[k] = scores[label] * (1 << LABEL_BITS) + label;
            }
    }
    return n_kept;
}

#undef INLINE
#undef LOAD
#undef STORE

#include "shared_kernels.h"

}  // namespace avx2
#endif
