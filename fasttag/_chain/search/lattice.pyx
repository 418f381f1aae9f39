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
        self.scratch.resize(self.transitions.width + 1)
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
        cdef bint is_second_order = self.transitions.order == 2
        cdef bint is_local = self.transitions.is_local
        cdef const int32_t* candidates
        cdef const double* word_scores
        cdef const double* bigram
        cdef const double* trigram
        cdef double* deltas
        cdef int32_t* sources
        cdef Py_ssize_t t, before = 0, here = 1, n_states
        cdef int a, b, y, n_a, n_b, n_y, state, source, target
        cdef int32_t bigram_row, trigram_row, previous
        cdef double delta, score, best, lowest = -INFINITY
        cdef bint normalises, drops, is_first

        if self.deltas.empty():
            self.deltas.resize(1)
        self.deltas[0] = 0
        for t in range(start, stop):
            n_a = starts[t - 1] - starts[t - 2] if is_second_order else 1
            n_b = starts[t] - starts[t - 1]
            n_y = starts[t + 1] - starts[t]
            n_states = n_b * n_y if is_second_order else n_y
            if <Py_ssize_t>self.sources.size() < here + n_states:
                self.deltas.resize(2 * (here + n_states))
                self.sources.resize(2 * (here + n_states))
            deltas, sources = &self.deltas[here], &self.sources[here]
            candidates, word_scores = labels + starts[t], &self.scores[starts[t]]
            # One state has nothing to lose to, but a whole sentence's score must be complete.
            normalises = is_local and (n_a * n_b > 1 or stop - start == self.length)
            if normalises:
                self.normalise_at(t)
                # A normaliser costs more than all else, so a state far behind the best gets none.
                lowest = self.deltas[before]
                for state in range(1, n_a * n_b):
                    lowest = max(lowest, self.deltas[before + state])
                lowest -= self.beam
            drops = normalises or n_a * n_b > MANY_STATES
            if drops:
                for state in range(n_states):
                    deltas[state], sources[state] = -INFINITY, 0
            for b in range(n_b):
                previous = labels[starts[t - 1] + b]
                bigram_row = self.transitions.bigram_row(previous)
                bigram = self.table.row(bigram_row, candidates, n_y)
                target = b * n_y if is_second_order else 0
                if drops and not normalises:
                    lowest = self.deltas[before + b]
                    for a in range(1, n_a):
                        lowest = max(lowest, self.deltas[before + a * n_b + b])
                    lowest -= self.beam / TRIGRAM_PARTS
                for a in range(n_a):
                    state = a * n_b + b
                    delta = self.deltas[before + state]
                    if drops and delta < lowest:
                        continue
                    trigram_row = self.transitions.trigram_row(labels[starts[t - 2] + a], previous)
                    trigram = self.table.row(trigram_row, candidates, n_y)
                    if normalises:
                        delta -= self.log_normaliser(bigram_row, trigram_row)
                    is_first = (a if is_second_order else b) == 0
                    for y in range(n_y):
                        score = (
                            delta + word_scores[y] + bigram[candidates[y]] + trigram[candidates[y]]
                        )
                        # With no branch on which is better, as that cannot be predicted.
                        best = -INFINITY if is_first else deltas[target + y]
                        source = state if is_first else sources[target + y]
                        sources[target + y] = source + ((state - source) & -<int>(score > best))
                        deltas[target + y] = max(best, score)
                count_work(&self.work, n_a * (n_y + normalises * self.transitions.width))
            self.state_starts[t] = here
            before, here = here, here + n_states

        state = 0
        for target in range(1, here - before):
            if self.deltas[before + target] > self.deltas[before + state]:
                state = target
        score = self.deltas[before + state]
        for t in range(stop - 1, start - 1, -1):
            path[t] = labels[starts[t] + <unsigned>state % <unsigned>(starts[t + 1] - starts[t])]
            state = self.sources[self.state_starts[t] + state]
        return score

    cdef void normalise_at(self, Py_ssize_t position) noexcept nogil:
        """Prepare `log_normaliser`: one exponential for each label serves every history."""
        cdef int width = self.transitions.width
        self.scratch[width] = self.free_factors.shift + kernels.exponentiate(
            self.scratch.data(), &self.word_scores[position * width], self.transitions.unit, width
        )

    cdef double log_normaliser(self, int32_t bigram_row, int32_t trigram_row) noexcept nogil:
        """log Z = log Σ_y exp(word score + transition), in the units of the scores."""
        cdef int width = self.transitions.width
        cdef Product history = Product(
            self.free_factors.slot(bigram_row), self.free_factors.slot(trigram_row), 1
        )
        cdef double total
        kernels.project(
            &total, self.scratch.data(), self.free_factors.values, NULL, &history, 1, width
        )
        return (log(total) + self.scratch[width]) / self.transitions.unit
