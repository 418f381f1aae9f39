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

static void settle(int32_t* out, const Record* const* window, const Place* places, int n_places,
                   Neighbours neighbours, int lead) {
    for (int i = 0; i < n_places; i++) {
        const Record* const* token = window + places[i].place;
        const int32_t* candidates = candidates_of(*token);
        int32_t best = NO_CANDIDATE, second = NO_CANDIDATE;
        for (int c = 0; c < (*token)->n_candidates; c++) {
            const int label = candidates[c] & LABEL_MASK;
            int32_t context = 0;
            for (int k = 0; k < neighbours.n; k++)
                context += token[neighbours.offsets[k]]->rows[k * neighbours.width + label];
            const int32_t candidate = candidates[c] + context * (1 << LABEL_BITS);
            second = std::max(second, std::min(best, candidate));
            best = std::max(best, candidate);
        }
        out[i] = (best >> LABEL_BITS) - (second >> LABEL_BITS) > lead ? best & LABEL_MASK : OPEN;
    }
}

static int keep_best(int32_t* candidates, const int16_t* scores, int n, int32_t beam) {
    const int32_t lowest = *std::max_element(scores, scores + n) - beam;
    int n_kept = 0;
    for (int i = 0; i < n; i++) {
        candidates[n_kept] = scores[i] * (1 << LABEL_BITS) + i;
        n_kept += scores[i] >= lowest;
    }
    return n_kept;
}

#include "shared_kernels.h"

}  // namespace portable
