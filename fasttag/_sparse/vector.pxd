# Rows of doubles have a width that is a multiple of 4, and rows of integers of SHORTS.

from libc.stdint cimport int16_t, int32_t

cdef extern from "fasttag/_sparse/kernels.h" nogil:
    # No factor is below exp(LOWEST_EXPONENT), so a product of three cannot underflow.
    const double LOWEST_EXPONENT

    # weight · table[first] · table[second], column by column. Row 0 stands for all ones.
    struct Product:
        int32_t first, second
        double weight

    const int MAX_SETTLED_LABELS

    # The row that begins so many bytes into the record at this offset from a place.
    struct OffsetRow:
        int32_t offset, bytes

    enum:
        LANES
        RUN
        SHORTS

    # A node of a tree scores its parent's score plus a part's. Node 0 is the root, which scores 0.
    struct Branch:
        int32_t parent, part

    cppclass Kernels:
        # out = Σₖ values[k] · table[rows[k]]. Null values are all 1.
        void gather(
            double* out, const double* table, const int32_t* rows, const double* values, int n,
            int width
        ) noexcept
        # table[rows[k]] += values[k] · source
        void scatter(
            const double* source, double* table, const int32_t* rows, const double* values, int n,
            int width
        ) noexcept
        # out = Σₖ products[k]
        void mix(
            double* out, const double* table, const Product* products, int n, int width
        ) noexcept
        # out[k] = source · products[k] without its weight. If there are counts, the rows `first`
        # and `second` of them gain source · products[k], column by column.
        void project(
            double* out, const double* source, const double* table, double* counts,
            const Product* products, int n, int width
        ) noexcept
        # out = exp(unit · (scores − max)), and 0 where a score is −∞. Returns unit · max.
        double exponentiate(double* out, const double* scores, double unit, int width) noexcept
        # Scores the inner nodes, and writes the top score of each RUN leaves. Every score is LANES
        # integers, for as many trees of one shape.
        void top_runs(
            int32_t* tops, int32_t* nodes, const int32_t* parts, const Branch* inner, int n_inner,
            const Branch* leaves, int n_leaves
        ) noexcept
        # The sum at out + s · step gains the s-th n_rows rows, of 16 bits.
        void add_rows(
            int16_t* out, Py_ssize_t step, const char** rows, int n_rows, int n_sums, int width
        ) noexcept
        # The same for rows of 8 bits.
        void add_byte_rows(
            int16_t* out, Py_ssize_t step, const char** rows, int n_rows, int n_sums, int width
        ) noexcept
        # For each place, sums its offset rows, which must fit in 16 bits. out[i] is the column
        # that leads every other by more than `gap`, or -1. `gap` is below 2¹⁵ − 1. There are at
        # most MAX_SETTLED_LABELS columns, and it may read on to the next multiple of 16.
        void settle(
            int32_t* out, const char** records, const int32_t* places, int n_places,
            const OffsetRow* offset_rows, int n_rows, int n_columns, int gap
        ) noexcept
        # Lists the scores within `beam` of the best and returns their number. None is −2¹⁵. It may
        # read up to n rounded up to a multiple of 64, and write 4 more than it lists.
        int keep_best(
            int32_t* indices, double* kept, const int16_t* scores, int n, int32_t beam
        ) noexcept

cdef Kernels kernels


cdef inline Py_ssize_t round_up(Py_ssize_t n, Py_ssize_t multiple) noexcept nogil:
    return (n + multiple - 1) // multiple * multiple
