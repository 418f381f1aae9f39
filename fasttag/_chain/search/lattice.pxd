cimport cython
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fasttag._chain.search.transition_table cimport TransitionTable
from fasttag._chain.search.transitions cimport Transitions
from fasttag._sparse.buffer cimport Buffer

cdef enum:
    # Every lattice begins with two positions that each hold one label: see `follow`.
    LEAD = 2
    MAX_TIED = 64

# One step of Viterbi, from the states (a, b) to the states (b, y).
cdef struct Step:
    const int32_t* a
    const int32_t* b
    const int32_t* y
    Py_ssize_t n_a, n_b, n_y
    const double* word_scores  # of each y
    double* before
    double* deltas
    int32_t* sources
    Py_ssize_t stride  # from one b's states to the next's, which is 0 at order 1


@cython.final
cdef class Lattice:
    cdef Transitions transitions
    cdef TransitionTable table
    cdef readonly TransitionTable free_factors  # only for a locally normalised model
    cdef bint is_plain  # whether `transition` may be called
    cdef Py_ssize_t length
    cdef int64_t work
    cdef double beam  # by which the candidates were chosen
    # The word score of every label at every position: length × width, padded with −∞.
    cdef vector[double] word_scores
    # The candidates of position t are starts[LEAD + t] to starts[LEAD + t + 1].
    cdef vector[int64_t] starts
    cdef vector[int32_t] labels
    cdef vector[double] scores
    # Viterbi's states, and where each position's begin.
    cdef Buffer[double] deltas
    cdef Buffer[int32_t] sources
    cdef vector[int64_t] state_starts
    cdef vector[double] scratch

    cdef int begin(self, Py_ssize_t length) except -1 nogil
    cdef double* make_word_scores(self, Py_ssize_t length) except NULL nogil
    cdef int choose(self, Py_ssize_t position, double beam, int limit) except -1 nogil
    cdef int keep_at_most(self, int64_t start, int n, int limit) except -1 nogil
    cdef int viterbi(self, int32_t* path) except -1 nogil
    cdef double search(self, Py_ssize_t start, Py_ssize_t stop, int32_t* path) except? -1 nogil
    cdef void _advance(self, Step step, bint is_plain) noexcept nogil
    cdef const double* _row(self, int32_t row, Step step, bint is_plain) noexcept nogil
    cdef void _drop_states(self, Step step) noexcept nogil
    cdef void _normalise_states(self, Step step, Py_ssize_t position) noexcept nogil

    cdef inline double transition(
        self, int32_t first, int32_t second, int32_t label
    ) noexcept nogil:
        return (
            self.table.whole_row(self.transitions.bigram_row(second))[label]
            + self.table.whole_row(self.transitions.trigram_row(first, second))[label]
        )

    cdef inline void follow(self, int32_t first, int32_t second) noexcept nogil:
        """Name the two labels before the lattice, which are `n_labels` before a sentence."""
        self.labels[0], self.labels[1] = first, second

    cdef inline int make_room(self, Py_ssize_t n_candidates) except -1 nogil:
        if <Py_ssize_t>self.labels.size() < n_candidates + 8:
            self.scores.resize(2 * n_candidates + 8)
            self.labels.resize(2 * n_candidates + 8)
        return 0

    cdef inline int open_position(self, int n_candidates) except -1 nogil:
        """Add a position at the end, with room for so many calls of `add_candidate`."""
        if <Py_ssize_t>self.state_starts.size() <= self.length + 1 + LEAD:
            self.begin(self.length + 1)
        else:
            self.length += 1
        self.starts[LEAD + self.length] = self.starts[LEAD + self.length - 1]
        return self.make_room(self.starts[LEAD + self.length] + n_candidates)

    cdef inline void add_candidate(self, int32_t label, double score) noexcept nogil:
        cdef int64_t* end = &self.starts[LEAD + self.length]
        self.labels[end[0]], self.scores[end[0]] = label, score
        end[0] += 1

    cdef inline int limit_position(self, int limit) except -1 nogil:
        """Keep only the best candidates of the last position."""
        cdef int64_t* starts = &self.starts[LEAD + self.length - 1]
        if starts[1] - starts[0] > limit:
            starts[1] = starts[0] + self.keep_at_most(starts[0], starts[1] - starts[0], limit)
        return 0
