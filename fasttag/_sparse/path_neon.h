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

// NEON has no cheap way to pick lanes by 32-bit indices, or to pack the lanes that pass.
using portable::keep_best;
using portable::settle;

#include "shared_kernels.h"

}  // namespace neon
#endif
