// The interface of one vector path. vector.pxd says what each kernel computes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "platform.h"

constexpr double LOWEST_EXPONENT = -200;

struct Product {
    int32_t first, second;
    double weight;
};

constexpr int LANES = 8, RUN = 8, SHORTS = 16, MAX_ROWS = 4, LABEL_BITS = 13, RECORD_HEAD = 36;
constexpr int32_t LABEL_MASK = (1 << LABEL_BITS) - 1, NO_CANDIDATE = -(1 << 30), OPEN = -1;
constexpr int16_t NO_SCORE = -INT16_MAX;

struct Record {
    union {
        int32_t lanes[LANES];
        const int16_t* own_row;
    };
    int16_t label, n_candidates;
};

static ALWAYS_INLINE int32_t* row_offsets(const Record* record) {
    return (int32_t*)(&record->n_candidates + 1);
}

static ALWAYS_INLINE const int16_t* row_of(const Record* record, int k) {
    return (const int16_t*)((const char*)record + row_offsets(record)[k]);
}

struct Neighbours {
    int n, width;
    int offsets[MAX_ROWS];
};

using Place = uint32_t;
constexpr Place NEXT_PLACE = 0x10001;

static ALWAYS_INLINE Place place_at(int index, int token, int casing) {
    return index | token << 16 | casing << 24;
}
static ALWAYS_INLINE size_t index_at(Place place) { return place & 0xFFFF; }
static ALWAYS_INLINE size_t token_at(Place place) { return place >> 16 & 0xFF; }
static ALWAYS_INLINE uint32_t casing_at(Place place) { return place >> 24; }

struct Branch {
    int32_t parent, part;
};

struct Tree {
    const Branch *inner, *leaves;
    int n_inner, n_leaves;
};

struct Sifted {
    int32_t label;
    uint32_t rows;
};

struct Kernels {
    void (*gather)(double*, const double*, const int32_t*, const double*, int, int);
    void (*scatter)(const double*, double*, const int32_t*, const double*, int, int);
    void (*mix)(double*, const double*, const Product*, int, int);
    void (*project)(double*, const double*, const double*, double*, const Product*, int, int);
    double (*exponentiate)(double*, const double*, double, int);
    int (*sift)(Sifted*, int16_t*, const int16_t*, int, Tree, int, int);
    void (*add_rows)(int16_t*, const char* const*, int, int, int);
    void (*add_byte_rows)(int16_t*, const char* const*, int, int, int);
    int (*settle)(int32_t*, int16_t*, Place*, int, const Record* const*, Neighbours, int);
    int (*keep_best)(int32_t*, const int16_t*, int, int32_t);
};
