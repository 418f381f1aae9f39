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

constexpr int MAX_SETTLED_LABELS = 128;

struct OffsetRow {
    int32_t offset, bytes;
};

constexpr int LANES = 8, RUN = 16, SHORTS = 16;

struct Branch {
    int32_t parent, part;
};

struct Kernels {
    void (*gather)(double*, const double*, const int32_t*, const double*, int, int);
    void (*scatter)(const double*, double*, const int32_t*, const double*, int, int);
    void (*mix)(double*, const double*, const Product*, int, int);
    void (*project)(double*, const double*, const double*, double*, const Product*, int, int);
    double (*exponentiate)(double*, const double*, double, int);
    void (*top_runs)(int32_t*, int32_t*, const int32_t*, const Branch*, int, const Branch*, int);
    void (*add_rows)(int16_t*, ptrdiff_t, const char* const*, int, int, int);
    void (*add_byte_rows)(int16_t*, ptrdiff_t, const char* const*, int, int, int);
    void (*settle)(int32_t*, const char* const*, const int32_t*, int, const OffsetRow*, int, int,
                   int);
    int (*keep_best)(int32_t*, double*, const int16_t*, int, int32_t);
};
