// The path for 64-bit ARM, which always has NEON. Two of its vectors make one of the other paths'.
#pragma once

#include "path_portable.h"

#if defined(IS_ARM_64)
#include <arm_neon.h>

namespace neon {

#define TARGET
#define BOTH(operation) return {operation(a.low, b.low), operation(a.high, b.high)};

struct Doubles {
    float64x2_t low, high;
};

struct Lanes {
    int32x4_t low, high;
};

struct Shorts {
    int16x8_t low, high;
};

// Unlike vmaxq_f64, it gives b for a NaN, as the other paths do.
inline float64x2_t larger(float64x2_t a, float64x2_t b) { return vbslq_f64(vcgtq_f64(a, b), a, b); }

inline float64x2_t two_to_the_low_bits(float64x2_t a) {
    const uint64x2_t exponent = vaddq_u64(vreinterpretq_u64_f64(a), vdupq_n_u64(1023));
    return vreinterpretq_f64_u64(vshlq_n_u64(exponent, 52));
}

inline Doubles all(double value) { return {vdupq_n_f64(value), vdupq_n_f64(value)}; }
inline Doubles load(const double* source) { return {vld1q_f64(source), vld1q_f64(source + 2)}; }
inline void store(double* out, Doubles a) { vst1q_f64(out, a.low), vst1q_f64(out + 2, a.high); }
inline Doubles operator+(Doubles a, Doubles b) { BOTH(vaddq_f64) }
inline Doubles operator-(Doubles a, Doubles b) { BOTH(vsubq_f64) }
inline Doubles operator*(Doubles a, Doubles b) { BOTH(vmulq_f64) }
inline Doubles larger(Doubles a, Doubles b) { BOTH(larger) }
inline double total(Doubles a) { return vaddvq_f64(vaddq_f64(a.low, a.high)); }

inline Doubles zero_unless_greater(Doubles value, Doubles a, Doubles b) {
    const float64x2_t zero = vdupq_n_f64(0);
    return {vbslq_f64(vcgtq_f64(a.low, b.low), value.low, zero),
            vbslq_f64(vcgtq_f64(a.high, b.high), value.high, zero)};
}

inline Doubles two_to_the_low_bits(Doubles a) {
    return {two_to_the_low_bits(a.low), two_to_the_low_bits(a.high)};
}

inline Lanes load(const int32_t* source) { return {vld1q_s32(source), vld1q_s32(source + 4)}; }
inline void store(int32_t* out, Lanes a) { vst1q_s32(out, a.low), vst1q_s32(out + 4, a.high); }
inline Lanes operator+(Lanes a, Lanes b) { BOTH(vaddq_s32) }
inline Lanes larger(Lanes a, Lanes b) { BOTH(vmaxq_s32) }

inline Shorts load(const int16_t* source) { return {vld1q_s16(source), vld1q_s16(source + 8)}; }
inline void store(int16_t* out, Shorts a) { vst1q_s16(out, a.low), vst1q_s16(out + 8, a.high); }
inline Shorts operator+(Shorts a, Shorts b) { BOTH(vaddq_s16) }

inline Shorts load(const int8_t* source) {
    const int8x16_t bytes = vld1q_s8(source);
    return {vmovl_s8(vget_low_s8(bytes)), vmovl_high_s8(bytes)};
}

#undef BOTH

template <int N>
static void settle_run(int32_t* out, const char* const* records, const int32_t* places,
                       int n_places, const OffsetRow* offset_rows, int n_rows, int n_columns,
                       int gap) {
    static constexpr int16_t NUMBERS[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const int16x8_t lowest = vdupq_n_s16(INT16_MIN);
    int16x8_t columns[N];
    for (int k = 0; k < N; k++) columns[k] = vaddq_s16(vld1q_s16(NUMBERS), vdupq_n_s16(8 * k));
    for (int i = 0; i < n_places; i++) {
        int16x8_t sums[N] = {}, top = lowest, marks = {};
        for (const OffsetRow* s = offset_rows; s < offset_rows + n_rows; s++) {
            const int16_t* row = (const int16_t*)(records[places[i] + s->offset] + s->bytes);
            for (int k = 0; k < N; k++) sums[k] = vaddq_s16(sums[k], vld1q_s16(row + 8 * k));
        }
        for (int k = N - 2; k < N; k++)
            sums[k] = vbslq_s16(vcltq_s16(columns[k], vdupq_n_s16(n_columns)), sums[k], lowest);
        for (int k = 0; k < N; k++) top = vmaxq_s16(top, sums[k]);
        const int16x8_t too_low = vqsubq_s16(vdupq_n_s16(vmaxvq_s16(top)), vdupq_n_s16(gap + 1));

        // Each close column adds 256 and its number, so one sum gives the count and the column.
        for (int k = 0; k < N; k++) {
            const int16x8_t is_close = vreinterpretq_s16_u16(vcgtq_s16(sums[k], too_low));
            marks = vaddq_s16(marks, vandq_s16(is_close, vaddq_s16(columns[k], vdupq_n_s16(256))));
        }
        const int total = vaddlvq_s16(marks);
        out[i] = total < 512 ? total - 256 : -1;
    }
}

static void settle(int32_t* out, const char* const* records, const int32_t* places, int n_places,
                   const OffsetRow* offset_rows, int n_rows, int n_columns, int gap) {
    static constexpr decltype(&settle) RUNS[MAX_SETTLED_LABELS / 16] = {
        settle_run<2>,  settle_run<4>,  settle_run<6>,  settle_run<8>,
        settle_run<10>, settle_run<12>, settle_run<14>, settle_run<16>,
    };
    RUNS[(n_columns - 1) / 16](out, records, places, n_places, offset_rows, n_rows, n_columns, gap);
}

using portable::keep_best;  // NEON has no cheap way to pack the lanes that pass

#include "shared_kernels.h"

}  // namespace neon
#endif
