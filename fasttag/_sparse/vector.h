// All vector code. The package is built for the baseline CPU, and the AVX2 path is chosen at run
// time. Both paths do the same operations in the same order, so they give the same bits.
// vector.pxd says what each kernel computes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels.h"

#define INLINE static inline __attribute__((always_inline))

// ---- One source in the compiler's generic vectors, built once for each path.

#pragma GCC diagnostic ignored "-Wpsabi"
typedef double Doubles __attribute__((vector_size(32), aligned(8), may_alias));
typedef uint64_t Longs __attribute__((vector_size(32)));
#define AT(pointer) (*(Doubles*)(pointer))

// Calls body<N>(column) over the width in runs of N vectors, whose sums stay in registers.
#define IN_RUNS(body, ...)                                          \
    int column = 0;                                                 \
    for (; width - column > 24; column += 16) body<4>(column, __VA_ARGS__); \
    switch ((width - column) / 4) {                                 \
        case 6: body<6>(column, __VA_ARGS__); break;                \
        case 5: body<5>(column, __VA_ARGS__); break;                \
        case 4: body<4>(column, __VA_ARGS__); break;                \
        case 3: body<3>(column, __VA_ARGS__); break;                \
        case 2: body<2>(column, __VA_ARGS__); break;                \
        case 1: body<1>(column, __VA_ARGS__); break;                \
    }

template <int N>
INLINE void gather_run(int column, double* out, const double* table, const int32_t* rows,
                       const double* values, int n, int width) {
    Doubles sums[N] = {};
    for (int k = 0; k < n; k++) {
        const double* row = table + (size_t)rows[k] * width + column;
        if (values)
            for (int i = 0; i < N; i++) sums[i] += values[k] * AT(row + 4 * i);
        else
            for (int i = 0; i < N; i++) sums[i] += AT(row + 4 * i);
    }
    for (int i = 0; i < N; i++) AT(out + column + 4 * i) = sums[i];
}

template <int N>
INLINE void scatter_run(int column, const double* source, double* table, const int32_t* rows,
                        const double* values, int n, int width) {
    Doubles terms[N];
    for (int i = 0; i < N; i++) terms[i] = AT(source + column + 4 * i);
    for (int k = 0; k < n; k++) {
        double* row = table + (size_t)rows[k] * width + column;
        const double value = values ? values[k] : 1;
        for (int i = 0; i < N; i++) AT(row + 4 * i) += value * terms[i];
    }
}

template <int N>
INLINE void mix_run(int column, double* out, const double* table, const Product* products, int n,
                    int width) {
    Doubles sums[N] = {};
    for (const Product* p = products; p < products + n; p++) {
        const double* first = table + (size_t)p->first * width + column;
        const double* second = table + (size_t)p->second * width + column;
        if (p->second)
            for (int i = 0; i < N; i++) sums[i] += p->weight * AT(first + 4 * i) * AT(second + 4 * i);
        else
            for (int i = 0; i < N; i++) sums[i] += p->weight * AT(first + 4 * i);
    }
    for (int i = 0; i < N; i++) AT(out + column + 4 * i) = sums[i];
}

template <int N>
INLINE void project_run(int column, double* out, const double* source, const double* table,
                        double* counts, const Product* products, int n, int width) {
    Doubles factors[N];
    for (int i = 0; i < N; i++) factors[i] = AT(source + column + 4 * i);
    for (int k = 0; k < n; k++) {
        const Product p = products[k];
        const size_t first = (size_t)p.first * width + column;
        const size_t second = (size_t)p.second * width + column;
        Doubles terms[N], sum = {};
        for (int i = 0; i < N; i++) terms[i] = factors[i] * AT(table + first + 4 * i);
        if (p.second)
            for (int i = 0; i < N; i++) terms[i] *= AT(table + second + 4 * i);
        for (int i = 0; i < N; i++) sum += terms[i];
        out[k] = (column ? out[k] : 0) + ((sum[0] + sum[2]) + (sum[1] + sum[3]));
        if (counts)
            for (int i = 0; i < N; i++) AT(counts + first + 4 * i) += p.weight * terms[i];
        if (counts && p.second)
            for (int i = 0; i < N; i++) AT(counts + second + 4 * i) += p.weight * terms[i];
    }
}

// exp(x) = 2^k exp(r) with |r| <= ln(2) / 2, where twelve terms of the series leave 2e-16.
INLINE double exponentiate_all(double* out, const double* scores, double unit, int width) {
    Doubles tops = AT(scores);
    for (int i = 4; i < width; i += 4) tops = AT(scores + i) > tops ? AT(scores + i) : tops;
    const double top = std::max(std::max(tops[0], tops[1]), std::max(tops[2], tops[3]));
    const double rounder = 0x1.8p52;  // adding it leaves the nearest integer in the low bits
    const Doubles zero = {};
    for (int i = 0; i < width; i += 4) {
        const Doubles gap = (AT(scores + i) - top) * unit;
        const Doubles x = gap > LOWEST_EXPONENT ? gap : zero + LOWEST_EXPONENT;
        const Doubles shifted = x * 0x1.71547652b82fep0 + rounder, k = shifted - rounder;
        const Doubles r = x - k * 0x1.62e42feep-1 - k * 0x1.a39ef35793c76p-33;
        const Doubles r2 = r * r, r4 = r2 * r2;
        const Doubles low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
        const Doubles middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040));
        const Doubles high = (1. / 40320 + r * (1. / 362880)) +
                             r2 * (1. / 3628800 + r * (1. / 39916800)) + r4 * (1. / 479001600);
        const Doubles power = (Doubles)(((Longs)shifted + 1023) << 52);
        AT(out + i) = gap > -__builtin_inf() ? (low + r4 * (middle + r4 * high)) * power : zero;
    }
    return top * unit;
}

typedef int32_t Lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

INLINE void top_of_runs(Lanes* tops, Lanes* nodes, const Lanes* parts, const Branch* inner,
                        int n_inner, const Branch* leaves, int n_leaves) {
    nodes[0] = Lanes{};
    for (int i = 1; i < n_inner; i++) nodes[i] = nodes[inner[i].parent] + parts[inner[i].part];
    for (int start = 0; start < n_leaves; start += RUN) {
        Lanes top = Lanes{} + INT32_MIN;
        for (int i = start; i < std::min(start + RUN, n_leaves); i++) {
            const Lanes score = nodes[leaves[i].parent] + parts[leaves[i].part];
            top = score > top ? score : top;
        }
        *tops++ = top;
    }
}

#define GENERIC_KERNELS(target)                                                                \
    target static void gather(double* out, const double* table, const int32_t* rows,           \
                              const double* values, int n, int width) {                        \
        IN_RUNS(gather_run, out, table, rows, values, n, width)                                \
    }                                                                                          \
    target static void scatter(const double* source, double* table, const int32_t* rows,       \
                               const double* values, int n, int width) {                       \
        IN_RUNS(scatter_run, source, table, rows, values, n, width)                            \
    }                                                                                          \
    target static void mix(double* out, const double* table, const Product* products, int n,   \
                           int width) {                                                        \
        IN_RUNS(mix_run, out, table, products, n, width)                                       \
    }                                                                                          \
    target static void project(double* out, const double* source, const double* table,         \
                               double* counts, const Product* products, int n, int width) {    \
        IN_RUNS(project_run, out, source, table, counts, products, n, width)                   \
    }                                                                                          \
    target static double exponentiate(double* out, const double* scores, double unit,          \
                                      int width) {                                             \
        return exponentiate_all(out, scores, unit, width);                                     \
    }                                                                                          \
    target static void top_runs(int32_t* tops, int32_t* nodes, const int32_t* parts,           \
                                const Branch* inner, int n_inner, const Branch* leaves,        \
                                int n_leaves) {                                                \
        top_of_runs((Lanes*)tops, (Lanes*)nodes, (const Lanes*)parts, inner, n_inner, leaves,  \
                    n_leaves);                                                                 \
    }

#define KERNELS {gather, scatter, mix, project, exponentiate, top_runs, sum_rows, screen, keep_best}

// ---- Plain loops, and their AVX2 twins.

namespace portable {

GENERIC_KERNELS()

static void sum_rows(int32_t* out, const int16_t* const* rows, int n_rows, int n_sums, int width) {
    typedef uint16_t Shorts __attribute__((vector_size(16), aligned(2), may_alias));
    for (int s = 0; s < n_sums; s++, rows += n_rows, out += width)
        for (int column = 0; column < width; column += 8) {
            Shorts sum = {};
            for (int k = 0; k < n_rows; k++) sum += *(const Shorts*)(rows[k] + column);
            for (int i = 0; i < 8; i++) out[column + i] = (int16_t)sum[i];
        }
}

static void screen(int32_t* out, const char* const* records, const int32_t* places, int n_places,
                   const Shift* shifts, int n_shifts, int n_columns, int gap) {
    for (int i = 0; i < n_places; i++) {
        int16_t sums[MAX_SCREENED] = {};
        for (const Shift* s = shifts; s < shifts + n_shifts; s++) {
            const int16_t* row = (const int16_t*)(records[places[i] + s->offset] + s->bytes);
            for (int column = 0; column < n_columns; column++) sums[column] += row[column];
        }
        const int16_t* best = std::max_element(sums, sums + n_columns);
        int n_close = 0;
        for (int column = 0; column < n_columns; column++) n_close += sums[column] >= *best - gap;
        out[i] = n_close == 1 ? best - sums : -1;
    }
}

static int keep_best(int32_t* indices, double* kept, const int32_t* scores, int n, int32_t beam) {
    const int32_t lowest = *std::max_element(scores, scores + n) - beam;
    int n_kept = 0;
    for (int i = 0; i < n; i++) {
        indices[n_kept] = i;
        kept[n_kept] = scores[i];
        n_kept += scores[i] >= lowest;
    }
    return n_kept;
}

static const Kernels kernels = KERNELS;

}  // namespace portable

#if defined(__x86_64__)
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2,popcnt")))

namespace avx2 {

GENERIC_KERNELS(AVX2)

#define LOAD(pointer) _mm256_loadu_si256((const __m256i*)(pointer))
#define STORE(pointer, value) _mm256_storeu_si256((__m256i*)(pointer), value)

// Sums N vectors of sixteen columns and, if HALF, eight columns more.
template <int N, bool HALF>
AVX2 INLINE void sum_run(int32_t* out, const int16_t* const* rows, int n_rows, int n_sums,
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

AVX2 static void sum_rows(int32_t* out, const int16_t* const* rows, int n_rows, int n_sums,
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
AVX2 static void screen_run(int32_t* out, const char* const* records, const int32_t* places,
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
            marks = _mm256_add_epi16(marks, mark & _mm256_cmpgt_epi16(sums[k], too_low));
        }
        half = _mm_add_epi16(_mm256_castsi256_si128(marks), _mm256_extracti128_si256(marks, 1));
        half = _mm_add_epi16(half, _mm_unpackhi_epi64(half, half));
        const int total = (uint64_t)_mm_cvtsi128_si64(half) * 0x0001000100010001 >> 48;
        out[i] = (total - 256) | -(total >= 512);
    }
}

AVX2 static void screen(int32_t* out, const char* const* records, const int32_t* places,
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
AVX2 static int keep_best(int32_t* indices, double* kept, const int32_t* scores, int n,
                          int32_t beam) {
    const int last = (n - 1) & ~7;
    const __m256i is_real =
        _mm256_cmpgt_epi32(_mm256_set1_epi32(n - last), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    const __m256i tail = _mm256_blendv_epi8(_mm256_set1_epi32(INT32_MIN), LOAD(scores + last), is_real);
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
        const __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i*)POSITIONS.of[mask]));
        const __m256i packed = _mm256_permutevar8x32_epi32(LOAD(scores + i), lanes);
        STORE(indices + n_kept, _mm256_add_epi32(lanes, _mm256_set1_epi32(i)));
        AT(kept + n_kept) = _mm256_cvtepi32_pd(_mm256_castsi256_si128(packed));
        AT(kept + n_kept + 4) = _mm256_cvtepi32_pd(_mm256_extracti128_si256(packed, 1));
        n_kept += __builtin_popcount(mask);
    }
    return n_kept;
}

static const Kernels kernels = KERNELS;

}  // namespace avx2
#endif

// The kernels of the path of this name, or null if this CPU cannot run them.
static const Kernels* find_kernels(const char* path) {
#if defined(__x86_64__)
    if (!strcmp(path, "avx2") && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt"))
        return &avx2::kernels;
#endif
    return strcmp(path, "portable") ? nullptr : &portable::kernels;
}
