// The path for any CPU: plain loops, which are also the plainest statement of each kernel.
#pragma once

#include "kernels.h"

namespace portable {

#define TARGET
#define EACH(Vector, n, expression)                         \
    Vector result;                                          \
    for (int i = 0; i < n; i++) result.at[i] = (expression); \
    return result;

struct Doubles {
    double at[4];
};

struct Lanes {
    int32_t at[LANES];
};

struct Shorts {
    int16_t at[SHORTS];
};

inline Doubles all(double value) { EACH(Doubles, 4, value) }
inline Doubles load(const double* source) { EACH(Doubles, 4, source[i]) }
inline void store(double* out, Doubles a) { std::copy_n(a.at, 4, out); }
inline Doubles operator+(Doubles a, Doubles b) { EACH(Doubles, 4, a.at[i] + b.at[i]) }
inline Doubles operator-(Doubles a, Doubles b) { EACH(Doubles, 4, a.at[i] - b.at[i]) }
inline Doubles operator*(Doubles a, Doubles b) { EACH(Doubles, 4, a.at[i] * b.at[i]) }
inline Doubles larger(Doubles a, Doubles b) { EACH(Doubles, 4, std::max(b.at[i], a.at[i])) }
inline double total(Doubles a) { return (a.at[0] + a.at[2]) + (a.at[1] + a.at[3]); }

inline Doubles zero_unless_greater(Doubles value, Doubles a, Doubles b) {
    EACH(Doubles, 4, a.at[i] > b.at[i] ? value.at[i] : 0)
}

inline Doubles two_to_the_low_bits(Doubles a) {
    uint64_t bits[4];
    memcpy(bits, a.at, sizeof bits);
    for (uint64_t& each : bits) each = (each + 1023) << 52;
    memcpy(a.at, bits, sizeof bits);
    return a;
}

inline Lanes load(const int32_t* source) { EACH(Lanes, LANES, source[i]) }
inline void store(int32_t* out, Lanes a) { std::copy_n(a.at, LANES, out); }
inline Lanes operator+(Lanes a, Lanes b) { EACH(Lanes, LANES, a.at[i] + b.at[i]) }
inline Lanes larger(Lanes a, Lanes b) { EACH(Lanes, LANES, std::max(a.at[i], b.at[i])) }

inline Shorts load(const int16_t* source) { EACH(Shorts, SHORTS, source[i]) }
inline Shorts load(const int8_t* source) { EACH(Shorts, SHORTS, source[i]) }
inline void store(int16_t* out, Shorts a) { std::copy_n(a.at, SHORTS, out); }
inline Shorts operator+(Shorts a, Shorts b) { EACH(Shorts, SHORTS, a.at[i] + b.at[i]) }

#undef EACH

static void settle(int32_t* out, const char* const* records, const int32_t* places, int n_places,
                   const OffsetRow* offset_rows, int n_rows, int n_columns, int gap) {
    for (int i = 0; i < n_places; i++) {
        int16_t sums[MAX_SETTLED_LABELS] = {};
        for (const OffsetRow* s = offset_rows; s < offset_rows + n_rows; s++) {
            const int16_t* row = (const int16_t*)(records[places[i] + s->offset] + s->bytes);
            for (int column = 0; column < n_columns; column++) sums[column] += row[column];
        }
        const int16_t* best = std::max_element(sums, sums + n_columns);
        int n_close = 0;
        for (int column = 0; column < n_columns; column++) n_close += sums[column] >= *best - gap;
        out[i] = n_close == 1 ? best - sums : -1;
    }
}

static int keep_best(int32_t* indices, double* kept, const int16_t* scores, int n, int32_t beam) {
    const int32_t lowest = *std::max_element(scores, scores + n) - beam;
    int n_kept = 0;
    for (int i = 0; i < n; i++) {
        indices[n_kept] = i;
        kept[n_kept] = scores[i];
        n_kept += scores[i] >= lowest;
    }
    return n_kept;
}

#include "shared_kernels.h"

}  // namespace portable
