"""One sentence's candidate labels, and Viterbi over them. Every tagger fills this lattice.

δₜ(b, y) = word score of y at t + maxₐ [δₜ₋₁(a, b) + transition(a, b, y) − log Zₜ(a, b)]

Z is 1 unless the model is locally normalised. At order 1 the states (b, y) of one y are merged.
"""

cimport cython
from libc.math cimport INFINITY, log
from libcpp.algorithm cimport count, max_element, nth_element

from fasttag._chain.search.transition_table cimport FREE_FACTORS
from fasttag._sparse.interrupts cimport count_work
from fasttag._sparse.vector cimport Product, kernels

cdef enum:
    # States (a, b) of one b differ in their futures by one trigram alone. Where there are more than
    # MANY_STATES, those behind the best of their b by this part of the beam are dropped.
    MANY_STATES = 144
    TRIGRAM_PARTS = 4


@cython.final
cdef class Lattice:
    """The candidates of one sentence at a time. Each thread needs one."""

    def __cinit__(self, TransitionTable table not None):
        self.table = table
        self.transitions = table.transitions
        self.is_plain = table.is_whole and not self.transitions.is_local
        if self.transitions.is_local:
            self.free_factors = TransitionTable(self.transitions, FREE_FACTORS)
        self.scratch.resize(self.transitions.width)
        self.make_room(LEAD)
        self.starts = range(LEAD + 1)
        self.follow(self.transitions.n_labels, self.transitions.n_labels)

    cdef int begin(self, Py_ssize_t length) except -1 nogil:
        """Start on a sentence. Its positions then get their candidates, in order."""
        self.length = length
        if <Py_ssize_t>self.state_starts.size() <= length + LEAD:
            self.starts.resize(2 * length + LEAD + 1)
            self.state_starts.resize(2 * length + LEAD + 1)
        return 0

    cdef double* make_word_scores(self, Py_ssize_t length) except NULL nogil:
        """Start on a sentence whose word scores the caller writes, leaving the padding alone."""
        self.begin(length)
        cdef size_t size = (length + 1) * self.transitions.width
        if self.word_scores.size() < size:
            self.word_scores.resize(size, -INFINITY)
        return self.word_scores.data()

    cdef int choose(self, Py_ssize_t position, double beam, int limit) except -1 nogil:
        """Make candidates of at most `limit` labels: those within `beam` of the best word score."""
        cdef int label, n = 0, n_labels = self.transitions.n_labels
        cdef const double* row = &self.word_scores[position * self.transitions.width]
        cdef int64_t start = self.starts[LEAD + position]
        cdef double best = row[0]
        for label in range(1, n_labels):
            best = max(best, row[label])
        cdef double lowest = max(best - beam, -1e308)
        self.beam = beam
        self.make_room(start + n_labels)
        cdef int32_t* labels = &self.labels[start]
        cdef double* scores = &self.scores[start]
        for label in range(n_labels):
            labels[n], scores[n] = label, row[label]
            n += row[label] >= lowest
        if n > limit:
            n = self.keep_at_most(start, n, limit)
        # Scores that have overflowed pass no test, and a position must not be left empty.
        self.starts[LEAD + position + 1] = start + max(n, 1)
        return 0

    cdef int keep_at_most(self, int64_t start, int n, int limit) except -1 nogil:
        """Keep the best of n candidates, in order; of equals, the first.

        If more than `limit` share the top score, the word says nothing, and only the history can
        choose. Then up to MAX_TIED are kept.
        """
        cdef double* scores = &self.scores[start]
        cdef double top = max_element(scores, scores + n)[0]
        if count(scores, scores + n, top) > limit:
            limit = max(limit, min(n, MAX_TIED))
        cdef double* ranked = self.scratch.data()
        cdef int i, n_kept = 0, n_ties = limit
        for i in range(n):
            ranked[i] = scores[i]
        nth_element(ranked, ranked + n - limit, ranked + n)
        cdef double lowest = ranked[n - limit]
        for i in range(n):
            n_ties -= scores[i] > lowest
        for i in range(n):
            n_ties -= scores[i] == lowest
            if scores[i] > lowest or scores[i] == lowest and n_ties >= 0:
                self.labels[start + n_kept], scores[n_kept] = self.labels[start + i], scores[i]
                n_kept += 1
        return n_kept

    cdef int viterbi(self, int32_t* path) except -1 nogil:
        """Write the best path. Where `order` positions in a row have one candidate each, all paths
        meet, so only the stretches between such places need a search."""
        cdef const int64_t* starts = &self.starts[LEAD]
        cdef int order = self.transitions.order
        cdef Py_ssize_t stop, position = 0
        while position < self.length:
            if starts[position + 1] - starts[position] == 1:
                path[position] = self.labels[starts[position]]
                position += 1
                continue
            stop = position + 1
            while stop < self.length and starts[stop] - starts[stop - order] > order:
                stop += 1
            self.search(position, stop, path)
            position = stop
        return 0

    cdef double search(self, Py_ssize_t start, Py_ssize_t stop, int32_t* path) except? -1 nogil:
        """Write the best path through a stretch that begins in one state, and return its score."""
        cdef const int64_t* starts = &self.starts[LEAD]
        cdef const int32_t* labels = self.labels.data()
        cdef int64_t* state_starts = self.state_starts.data()
        cdef bint is_second_order = self.transitions.order == 2
        cdef Py_ssize_t t, n_states = 1
        for t in range(start, stop):
            state_starts[t] = n_states
            n_states += (starts[t + 1] - starts[t]) * (
                starts[t] - starts[t - 1] if is_second_order else 1
            )
        if <Py_ssize_t>self.sources.size() < n_states:
            self.deltas.resize(2 * n_states)
            self.sources.resize(2 * n_states)

        cdef Step step
        step.deltas = self.deltas.data()
        step.deltas[0] = 0
        for t in range(start, stop):
            step.before = step.deltas
            step.deltas = self.deltas.data() + state_starts[t]
            step.sources = self.sources.data() + state_starts[t]
            step.a, step.b = labels + starts[t - 2], labels + starts[t - 1]
            step.y = labels + starts[t]
            step.n_a = step.b - step.a if is_second_order else 1
            step.n_b, step.n_y = step.y - step.b, starts[t + 1] - starts[t]
            step.word_scores, step.stride = &self.scores[starts[t]], is_second_order * step.n_y
            count_work(&self.work, step.n_a * step.n_b * self.transitions.width)
            if self.is_plain and step.n_a * step.n_b <= MANY_STATES:
                self._advance(step, True)
                continue
            # One state has nothing to lose to, but a whole sentence's score must be complete.
            if self.transitions.is_local and (
                step.n_a * step.n_b > 1 or stop - start == self.length
            ):
                self._normalise_states(step, t)
            elif step.n_a * step.n_b > MANY_STATES:
                self._drop_states(step)
            self._advance(step, False)

        cdef const double* last = step.deltas
        cdef const int32_t* sources = self.sources.data()
        cdef unsigned k, state = 0
        for k in range(1, self.deltas.data() + n_states - last):
            state = k if last[k] > last[state] else state
        cdef double score = last[state]
        for t in range(stop - 1, start - 1, -1):
            path[t] = labels[starts[t] + state % <unsigned>(starts[t + 1] - starts[t])]
            state = sources[state_starts[t] + state]
        return score

    cdef inline void _advance(self, Step step, bint is_plain) noexcept nogil:
        """Write a position's states from those before. A plain one's rows need no fetching."""
        cdef const double* bigram
        cdef const double* trigram
        cdef double* deltas = step.deltas
        cdef int32_t* sources = step.sources
        cdef Py_ssize_t a, b, y, state
        cdef double delta, score
        cdef bint is_first = True
        for b in range(step.n_b):
            bigram = self._row(self.transitions.bigram_row(step.b[b]), step, is_plain)
            for a in range(step.n_a):
                state = a * step.n_b + b
                delta = step.before[state]
                if not (is_plain or is_first) and delta == -INFINITY:
                    continue
                trigram = self._row(
                    self.transitions.trigram_row(step.a[a], step.b[b]), step, is_plain
                )
                for y in range(step.n_y):
                    score = delta + step.word_scores[y] + bigram[step.y[y]] + trigram[step.y[y]]
                    if is_first:
                        deltas[y], sources[y] = max(-INFINITY, score), state
                    else:  # with no branch on which is better, as that cannot be predicted
                        sources[y] += (state - sources[y]) & -<int>(score > deltas[y])
                        deltas[y] = max(deltas[y], score)
                is_first = False
            deltas, sources, is_first = deltas + step.stride, sources + step.stride, step.stride

    cdef inline const double* _row(self, int32_t row, Step step, bint is_plain) noexcept nogil:
        return self.table.whole_row(row) if is_plain else self.table.row(row, step.y, step.n_y)

    cdef void _drop_states(self, Step step) noexcept nogil:
        """Drop each state (a, b) that is far behind the best of its b."""
        cdef Py_ssize_t a, b
        cdef double best
        for b in range(step.n_b):
            best = step.before[b]
            for a in range(1, step.n_a):
                best = max(best, step.before[a * step.n_b + b])
            for a in range(step.n_a):
                if step.before[a * step.n_b + b] < best - self.beam / TRIGRAM_PARTS:
                    step.before[a * step.n_b + b] = -INFINITY

    cdef void _normalise_states(self, Step step, Py_ssize_t position) noexcept nogil:
        """Take log Z = log Σ_y exp(word score + transition) from each state's score.

        That costs more than all else, so a state that is far behind the best is dropped instead.
        """
        cdef double* delta = step.before
        cdef double lowest = max_element(delta, delta + step.n_a * step.n_b)[0] - self.beam
        cdef int width = self.transitions.width
        cdef double* factors = self.scratch.data()  # one exponential for each label serves all
        cdef double total, shift = self.free_factors.shift + kernels.exponentiate(
            factors, &self.word_scores[position * width], self.transitions.unit, width
        )
        cdef Product history
        cdef int32_t state, a, b
        for state in range(step.n_a * step.n_b):
            if delta[state] < lowest:
                delta[state] = -INFINITY
                continue
            a, b = step.a[state // step.n_b], step.b[state % step.n_b]
            history = Product(
                self.free_factors.slot(self.transitions.bigram_row(b)),
                self.free_factors.slot(self.transitions.trigram_row(a, b)), 1
            )
            kernels.project(&total, factors, self.free_factors.values, NULL, &history, 1, width)
            delta[state] -= (log(total) + shift) / self.transitions.unit
