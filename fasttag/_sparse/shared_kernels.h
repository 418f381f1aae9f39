// The kernels that have one source for all paths. vector.pxd says what each computes.
//
// A path includes this file last in its namespace. By then it has defined TARGET, its own two
// kernels, and three vectors with their arithmetic: `Doubles`, of four; `Lanes`, of LANES 32-bit
// integers; and `Shorts`, of SHORTS 16-bit ones.

// Calls body<N>(column, ...) over the width in runs of N vectors, whose sums stay in registers.
#define IN_RUNS(body, ...)                                                  \
    int column = 0;                                                         \
    for (; width - column > 24; column += 16) body<4>(column, __VA_ARGS__); \
    switch ((width - column) / 4) {                                         \
        case 6: body<6>(column, __VA_ARGS__); break;                        \
        case 5: body<5>(column, __VA_ARGS__); break;                        \
        case 4: body<4>(column, __VA_ARGS__); break;                        \
        case 3: body<3>(column, __VA_ARGS__); break;                        \
        case 2: body<2>(column, __VA_ARGS__); break;                        \
        case 1: body<1>(column, __VA_ARGS__); break;                        \
    }
#define INLINE TARGET static ALWAYS_INLINE

INLINE void add_to(double* out, Doubles terms) { store(out, load(out) + terms); }

// Unlike `= {}`, this leaves them in registers.
template <int N>
INLINE void clear(Doubles (&sums)[N]) {
    for (int i = 0; i < N; i++) sums[i] = all(0.);
}

template <int N>
INLINE void gather_run(int column, double* out, const double* table, const int32_t* rows,
                       const double* values, int n, int width) {
    Doubles sums[N];
    clear(sums);
    for (int k = 0; k < n; k++) {
        const double* row = table + (size_t)rows[k] * width + column;
        if (values)
            for (int i = 0; i < N; i++) sums[i] = sums[i] + all(values[k]) * load(row + 4 * i);
        else
            for (int i = 0; i < N; i++) sums[i] = sums[i] + load(row + 4 * i);
    }
    for (int i = 0; i < N; i++) store(out + column + 4 * i, sums[i]);
}

TARGET static void gather(double* out, const double* table, const int32_t* rows,
                          const double* values, int n, int width) {
    IN_RUNS(gather_run, out, table, rows, values, n, width)
}

template <int N>
INLINE void scatter_run(int column, const double* source, double* table, const int32_t* rows,
                        const double* values, int n, int width) {
    Doubles terms[N];
    for (int i = 0; i < N; i++) terms[i] = load(source + column + 4 * i);
    for (int k = 0; k < n; k++) {
        double* row = table + (size_t)rows[k] * width + column;
        const Doubles value = all(values ? values[k] : 1.0);
        for (int i = 0; i < N; i++) add_to(row + 4 * i, value * terms[i]);
    }
}

TARGET static void scatter(const double* source, double* table, const int32_t* rows,
                           const double* values, int n, int width) {
    IN_RUNS(scatter_run, source, table, rows, values, n, width)
}

template <int N>
INLINE void mix_run(int column, double* out, const double* table, const Product* products, int n,
                    int width) {
    Doubles sums[N];
    clear(sums);
    for (const Product* p = products; p < products + n; p++) {
        const double* first = table + (size_t)p->first * width + column;
        const double* second = table + (size_t)p->second * width + column;
        const Doubles weight = all(p->weight);
        if (p->second)
            for (int i = 0; i < N; i++)
                sums[i] = sums[i] + weight * load(first + 4 * i) * load(second + 4 * i);
        else
            for (int i = 0; i < N; i++) sums[i] = sums[i] + weight * load(first + 4 * i);
    }
    for (int i = 0; i < N; i++) store(out + column + 4 * i, sums[i]);
}

TARGET static void mix(double* out, const double* table, const Product* products, int n,
                       int width) {
    IN_RUNS(mix_run, out, table, products, n, width)
}

template <int N>
INLINE void project_run(int column, double* out, const double* source, const double* table,
                        double* counts, const Product* products, int n, int width) {
    Doubles factors[N];
    for (int i = 0; i < N; i++) factors[i] = load(source + column + 4 * i);
    for (int k = 0; k < n; k++) {
        const Product p = products[k];
        const size_t first = (size_t)p.first * width + column;
        const size_t second = (size_t)p.second * width + column;
        Doubles terms[N], sum = {};
        for (int i = 0; i < N; i++) terms[i] = factors[i] * load(table + first + 4 * i);
        if (p.second)
            for (int i = 0; i < N; i++) terms[i] = terms[i] * load(table + second + 4 * i);
        for (int i = 0; i < N; i++) sum = sum + terms[i];
        out[k] = (column ? out[k] : 0) + total(sum);
        if (counts)
            for (int i = 0; i < N; i++) add_to(counts + first + 4 * i, all(p.weight) * terms[i]);
        if (counts && p.second)
            for (int i = 0; i < N; i++) add_to(counts + second + 4 * i, all(p.weight) * terms[i]);
    }
}

TARGET static void project(double* out, const double* source, const double* table, double* counts,
                           const Product* products, int n, int width) {
    IN_RUNS(project_run, out, source, table, counts, products, n, width)
}

// a + b x
INLINE Doubles line(double a, double b, Doubles x) { return all(a) + x * all(b); }

// exp(x) = 2^k exp(r) with |r| <= ln(2) / 2, where twelve terms of the series leave 2e-16.
INLINE Doubles exponential(Doubles x) {
    const double rounder = 0x1.8p52;  // adding it leaves the nearest integer in the low bits
    const Doubles shifted = line(rounder, 0x1.71547652b82fep0, x), k = shifted - all(rounder);
    const Doubles r = x - k * all(0x1.62e42feep-1) - k * all(0x1.a39ef35793c76p-33);
    const Doubles r2 = r * r, r4 = r2 * r2;
    const Doubles low = (all(1.) + r) + r2 * line(1. / 2, 1. / 6, r);
    const Doubles middle = line(1. / 24, 1. / 120, r) + r2 * line(1. / 720, 1. / 5040, r);
    const Doubles high = line(1. / 40320, 1. / 362880, r) +
                         r2 * line(1. / 3628800, 1. / 39916800, r) + r4 * all(1. / 479001600);
    return (low + r4 * (middle + r4 * high)) * two_to_the_low_bits(shifted);
}

TARGET static double exponentiate(double* out, const double* scores, double unit, int width) {
    Doubles tops = load(scores);
    for (int i = 4; i < width; i += 4) tops = larger(load(scores + i), tops);
    double four[4];
    store(four, tops);
    const double top = *std::max_element(four, four + 4);
    for (int i = 0; i < width; i += 4) {
        const Doubles gap = (load(scores + i) - all(top)) * all(unit);
        const Doubles factor = exponential(larger(gap, all(LOWEST_EXPONENT)));
        store(out + i, zero_unless_greater(factor, gap, all(-HUGE_VAL)));
    }
    return top * unit;
}

INLINE Lanes branch_score(const int32_t* nodes, const int32_t* parts, Branch branch) {
    return load(nodes + LANES * branch.parent) + load(parts + LANES * branch.part);
}

TARGET static void top_runs(int32_t* tops, int32_t* nodes, const int32_t* parts,
                            const Branch* inner, int n_inner, const Branch* leaves, int n_leaves) {
    store(nodes, Lanes{});
    for (int i = 1; i < n_inner; i++)
        store(nodes + LANES * i, branch_score(nodes, parts, inner[i]));
    for (int start = 0; start < n_leaves; start += RUN, tops += LANES) {
        Lanes top = branch_score(nodes, parts, leaves[start]);
        for (int i = start + 1; i < n_leaves && i < start + RUN; i++)
            top = larger(branch_score(nodes, parts, leaves[i]), top);
        store(tops, top);
    }
}

template <typename Weight, int N>
INLINE void add_run(int column, int16_t* out, const char* const* rows, int n_terms, int n_sums,
                    int width) {
    for (int j = 0; j < n_sums; j++, out += width) {
        Shorts sums[N];
        for (int i = 0; i < N; i++) sums[i] = load(out + column + SHORTS * i);
        for (int k = 0; k < n_terms; k++) {
            const Weight* row = (const Weight*)rows[(size_t)k * n_sums + j] + column;
            for (int i = 0; i < N; i++) sums[i] = sums[i] + load(row + SHORTS * i);
        }
        for (int i = 0; i < N; i++) store(out + column + SHORTS * i, sums[i]);
    }
}

template <typename Weight>
TARGET static void add_rows(int16_t* out, const char* const* rows, int n_terms, int n, int width) {
    for (int column = 0; column < width; column += 4 * SHORTS)
        switch ((width - column) / SHORTS) {
            case 1: add_run<Weight, 1>(column, out, rows, n_terms, n, width); break;
            case 2: add_run<Weight, 2>(column, out, rows, n_terms, n, width); break;
            case 3: add_run<Weight, 3>(column, out, rows, n_terms, n, width); break;
            default: add_run<Weight, 4>(column, out, rows, n_terms, n, width);
        }
}

static const Kernels kernels = {
    gather, scatter, mix, project, exponentiate, top_runs, add_rows<int16_t>, add_rows<int8_t>,
    settle, keep_best,
};

#undef IN_RUNS
#undef INLINE
#undef TARGET
