# Rows of doubles have a width that is a multiple of 4, and rows of integers of SHORTS.

from libc.stdint cimport int16_t, int32_t, uint8_t

cdef extern from "fasttag/_sparse/kernels.h" nogil:
    # No factor is below exp(LOWEST_EXPONENT), so a product of three cannot underflow.
    const double LOWEST_EXPONENT

    # weight · table[first] · table[second], column by column. Row 0 stands for all ones.
    struct Product:
        int32_t first, second
        double weight

    enum:
        LANES
        RUN
        SHORTS
        MAX_ROWS
        KEPT_BYTES
        # A candidate is one integer: a score, above a label in the low bits.
        LABEL_BITS
        LABEL_MASK
        NO_CANDIDATE  # fills a list of candidates up to a multiple of LANES
        OPEN  # in place of a label that is still in doubt

    # What a tagger knows of a word. Up to LANES candidates lie in `lanes`, and more at `overflow`.
    struct Record:
        const int16_t* rows  # those of its class, one for each offset from which it is seen
        int32_t lanes[LANES]
        const int32_t* overflow
        int16_t label  # if no context can change it, or else OPEN
        int16_t n_candidates
        char kept[KEPT_BYTES]  # values that conjunctions read, which may go on past the line

    const int32_t* candidates_of(const Record* record) noexcept

    # A token gets row k, of `width` labels, from the record at offsets[k].
    struct Neighbours:
        int n, width
        int offsets[MAX_ROWS]

    # A token of a block, its place in the block's window of records, and its sentence's casing.
    struct Place:
        int16_t place
        uint8_t token, casing

    # Labels that begin with the same parts share a node. Node 0 is the root, which scores 0.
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
        # Row i of n sums += Σₖ rows[k · n + i], with 16 bits a column, or 8 in `add_byte_rows`.
        void add_rows(int16_t* sums, const char** rows, int n_terms, int n, int width) noexcept
        void add_byte_rows(int16_t* sums, const char** rows, int n_terms, int n, int width) noexcept
        # Adds the neighbours' rows to the candidates of the record at each place. out[i] is the
        # label that then leads every other by more than `lead`, or OPEN. `lead` is below 2¹⁵.
        void settle(
            int32_t* out, const Record** window, const Place* places, int n_places,
            Neighbours neighbours, int lead
        ) noexcept
        # Lists as candidates the scores within `beam` of the best, and returns their number. None
        # is −2¹⁵. It may read up to n rounded up to a multiple of 64, and write 4 more than it lists.
        int keep_best(int32_t* candidates, const int16_t* scores, int n, int32_t beam) noexcept

cdef Kernels kernels


cdef inline Py_ssize_t round_up(Py_ssize_t n, Py_ssize_t multiple) noexcept nogil:
    return (n + multiple - 1) // multiple * multiple
