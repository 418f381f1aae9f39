"""Tagging as a problem for the perceptron, with Viterbi as the argmax.

The search sees only the gold label and the labels within a beam of the best word score. A label
from outside the beam is therefore always gold. If word scores are weak, the tag history would learn
to choose any rare label that it sees, and those weights would mislead a search without pruning. So
training counts the rescued tokens, where a label from outside the beam wins, and widens the beam
when they are common.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from fasttag._learning.perceptron cimport Perceptron, Problem, Update
from fasttag._linear_chain.labels.label_tree cimport LabelTree, score_labels
from fasttag._linear_chain.search.lattice cimport LEAD, Lattice
from fasttag._linear_chain.search.transition_table cimport TransitionTable
from fasttag._linear_chain.search.transitions cimport Transitions
from fasttag._linear_chain.train.paged_weights cimport PagedWeights
from fasttag._sparse.feature_sets cimport FeatureSet, FeatureSets, dot_rows
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work
from fasttag._sparse.name_index cimport mix64
from fasttag._sparse.platform cimport prefetch

cdef enum:
    MAX_WIDENING = 4  # the search costs its cube
    TOKENS_BETWEEN_ADJUSTMENTS = 1000


@cython.final
cdef class LiveTable(TransitionTable):
    """A transition table over weights that keep changing. It computes each row on demand."""

    cdef PagedWeights weights
    cdef int32_t first_row

    def __init__(self, Transitions transitions, PagedWeights weights, int32_t first_row):
        self.transitions, self.weights, self.first_row = transitions, weights, first_row
        self.scratch.resize(3 * transitions.width)
        self.values = self.scratch.data()

    cdef int32_t fetch(self, int32_t row, const int32_t* labels, int n_labels) noexcept nogil:
        if row == 0 or row == self.transitions.n_labels + 1:
            return 0
        cdef int k, slot = 1 + self.transitions.is_bigram(row)
        cdef double* scores = self.values + slot * self.transitions.width
        cdef const int32_t* starts = self.weights.tree.part_starts.data()
        for k in range(n_labels):
            scores[labels[k]] = 0
        if self.transitions.is_bigram(row):
            for k in range(starts[row - 1], starts[row]):
                row = self.first_row + self.weights.tree.parts[k]
                self.weights.add_scores(row, labels, n_labels, scores)
        else:
            self.weights.add_scores(self.pair_weight_row(row), labels, n_labels, scores)
        return slot

    cdef inline int32_t pair_weight_row(self, int32_t trigram_row) noexcept nogil:
        return self.first_row + self.weights.tree.n_parts + self.transitions.pair_of(trigram_row)


@cython.final
cdef class ChainProblem(Problem):
    cdef readonly PagedWeights weights
    cdef FeatureSets features
    cdef const int64_t[::1] sentence_starts
    cdef const int32_t[::1] gold
    cdef LabelTree tree
    cdef Transitions transitions
    cdef LiveTable table
    cdef Lattice lattice
    cdef double margin, beam, dropout_scale
    cdef int limit
    cdef uint64_t random_state, drop_below
    # The beam and the limit are multiplied by `widening`, which `_adjust_beam` sets.
    cdef readonly double widening
    cdef double max_rescue_rate, history_rate
    cdef int64_t n_searched, n_rescued
    cdef vector[uint8_t] is_outside
    # Updates are scaled by this where the starting model has weights for both the row and the part.
    cdef double known_rate
    cdef const uint8_t[::1] is_known_row, is_known_part
    # The sentence's features that dropout has left.
    cdef vector[int64_t] kept_starts
    cdef vector[int32_t] kept_rows, kept_lists, kept_pages, path
    cdef vector[double] kept_values, part_scores, nodes

    def __init__(
        self, data, *, margin, dropout, beam, limit, max_rescue_rate, history_rate, seed, known_rate
    ):
        self.n_examples = len(data.sentence_starts) - 1
        self.features = data.feature_sets
        self.sentence_starts = data.sentence_starts
        self.gold = data.gold
        self.tree = data.history.labels.tree
        self.weights = PagedWeights(self.tree, data.start)
        self.transitions = Transitions(data.history, data.start.rows_from(len(data.features)))
        self.table = LiveTable(self.transitions, self.weights, len(data.features))
        self.lattice = Lattice(self.table)
        self.margin, self.beam, self.limit, self.widening = margin, beam, limit, 1
        self.max_rescue_rate, self.history_rate = max_rescue_rate, history_rate
        self.drop_below = round(dropout * 256)
        self.dropout_scale = 256.0 / (256 - self.drop_below)
        self.random_state = seed
        self.part_scores.resize(self.weights.n_pages * self.weights.page_size)
        self.nodes.resize(self.tree.inner.size())
        self.known_rate = known_rate
        self.is_known_row = (data.start.sizes > 0).view(np.uint8)
        is_known_part = np.bincount(data.start.parts, minlength=self.tree.n_parts) > 0
        self.is_known_part = is_known_part.view(np.uint8)

    cdef int find_mistake(
        self, Py_ssize_t example, Perceptron learner, Update update
    ) except -1 nogil:
        cdef Py_ssize_t t, first = self.sentence_starts[example]
        cdef Py_ssize_t length = self.sentence_starts[example + 1] - first
        if length == 0:
            return False
        cdef const int32_t* gold = &self.gold[first]
        cdef double* scores = self.lattice.make_word_scores(length)
        self._drop_features(first, length)
        # Dropout takes the history from a whole sentence at once. The word scores then learn to
        # stand alone, which is what lets a narrow beam prune by them.
        cdef bint uses_history = next_bits(&self.random_state) & 255 >= self.drop_below
        cdef double beam = self.beam * self.widening
        cdef int limit = <int>(self.limit * self.widening)
        self.is_outside.resize(length)
        for t in range(min(length, 2)):
            self._prefetch_token(t)
        for t in range(length):
            if t + 2 < length:
                self._prefetch_token(t + 2)
            self._score_token(t, gold[t], scores + t * self.transitions.width)
            if uses_history:
                self.lattice.choose(t, beam, limit)
                self.is_outside[t] = self._keep_gold(t, gold[t])
            else:
                self.lattice.choose(t, 0, 1)
            count_work(&self.lattice.work, TOKEN_WORK + 32 * self.tree.n_parts)
        self.path.resize(length)
        self.lattice.viterbi(self.path.data())

        cdef const int32_t* path = self.path.data()
        if uses_history:
            self._adjust_beam(path, gold, length)
        cdef Py_ssize_t last_wrong = -3
        for t in range(length):
            if path[t] != gold[t]:
                self._add_word_features(t, gold[t], path[t], 1, update)
                self._add_word_features(t, path[t], gold[t], -1, update)
                last_wrong = t
            if uses_history and t - last_wrong <= 2:
                self._add_history(t, gold, self.history_rate, update)
                self._add_history(t, path, -self.history_rate, update)
        return last_wrong >= 0

    cdef int _drop_features(self, Py_ssize_t first, Py_ssize_t length) except -1 nogil:
        """Apply dropout to a sentence's features, and store those that remain."""
        cdef const int64_t* starts = &self.features._starts[first]
        cdef Py_ssize_t size = starts[length] - starts[0] + 1
        if <Py_ssize_t>self.kept_rows.size() < size:
            self.kept_rows.resize(2 * size)
            self.kept_lists.resize(2 * size)
            self.kept_pages.resize(2 * size)
            self.kept_values.resize(2 * size)
        self.kept_starts.resize(length + 1)
        cdef int32_t* rows = self.kept_rows.data()
        cdef FeatureSet z
        cdef Py_ssize_t t, k, n = 0
        cdef uint64_t bits = 0, drop_below = self.drop_below
        cdef uint64_t state = self.random_state
        for k in range(0, size, 16):
            prefetch(self.features.at(first).indices + k)
        for t in range(length):
            z = self.features.at(first + t)
            for k in range(z.size):
                if k & 7 == 0:
                    bits = next_bits(&state)
                rows[n] = z.indices[k]
                if z.values != NULL:
                    self.kept_values[n] = z.values[k]
                n += bits & 255 >= drop_below
                bits >>= 8
            self.kept_starts[t + 1] = n
        self.random_state = state
        cdef int32_t* lists = self.kept_lists.data()
        cdef const int32_t* page_lists = &self.weights.page_lists[0]
        for k in range(n):
            lists[k] = page_lists[rows[k]]
        return 0

    cdef inline void _prefetch_token(self, Py_ssize_t t) noexcept nogil:
        cdef const double* weights = self.weights.learner.weights.data()
        cdef const int32_t* lists = self.kept_lists.data()
        cdef Py_ssize_t k, size = self.weights.page_size
        if self.weights.n_pages > 1:
            for k in range(self.kept_starts[t], self.kept_starts[t + 1]):
                prefetch(&self.weights.pages[lists[k]])
            return
        for k in range(self.kept_starts[t], self.kept_starts[t + 1]):
            prefetch(weights + lists[k] * size)
            prefetch(weights + lists[k] * size + size // 2)
            prefetch(weights + lists[k] * size + size - 1)

    cdef void _score_token(self, Py_ssize_t t, int32_t gold, double* scores) noexcept nogil:
        """Score every label at token t. Each part of the gold label is lowered by the margin."""
        cdef Py_ssize_t start = self.kept_starts[t]
        cdef int k, page, n = self.kept_starts[t + 1] - start
        cdef const int32_t* lists = &self.kept_lists[start]
        cdef int size = self.weights.page_size
        cdef double* parts = self.part_scores.data()
        cdef FeatureSet pages  # where each list has one page, their numbers are equal
        pages.indices = lists if self.weights.n_pages == 1 else self.kept_pages.data()
        pages.values = &self.kept_values[start] if self.features._has_values else NULL
        pages.size = n
        for page in range(self.weights.n_pages):
            if self.weights.n_pages > 1:
                for k in range(n):
                    self.kept_pages[k] = self.weights.pages[lists[k] + page]
            dot_rows(pages, self.weights.learner.weights.data(), size, parts + page * size)
        for k in range(self.tree.n_parts):
            parts[k] *= self.dropout_scale
        for k in range(self.tree.part_starts[gold], self.tree.part_starts[gold + 1]):
            parts[self.tree.parts[k]] -= self.margin
        score_labels(self.tree, parts, self.nodes.data(), scores)

    cdef bint _keep_gold(self, Py_ssize_t t, int32_t gold) noexcept nogil:
        """Add the gold label to the lattice if it was pruned, and return True if so."""
        cdef int64_t i, end = self.lattice.starts[LEAD + t + 1]
        for i in range(self.lattice.starts[LEAD + t], end):
            if self.lattice.labels[i] == gold:
                return False
        self.lattice.labels[end] = gold
        self.lattice.scores[end] = self.lattice.word_scores[t * self.transitions.width + gold]
        self.lattice.starts[LEAD + t + 1] = end + 1
        return True

    cdef void _adjust_beam(
        self, const int32_t* path, const int32_t* gold, Py_ssize_t length
    ) noexcept nogil:
        """Widen the beam if many recent tokens were rescued, or else let it narrow slowly."""
        cdef Py_ssize_t t
        for t in range(length):
            self.n_rescued += self.is_outside[t] & (path[t] == gold[t])
        self.n_searched += length
        if self.n_searched >= TOKENS_BETWEEN_ADJUSTMENTS:
            if self.n_rescued > self.max_rescue_rate * self.n_searched:
                self.widening = min(self.widening * 1.2, MAX_WIDENING)
            else:
                self.widening = max(1, self.widening / 1.01)
            self.n_searched = self.n_rescued = 0

    cdef inline int _add(self, int32_t row, int part, double value, Update update) except -1 nogil:
        if self.is_known_part[part] and self.is_known_row[row]:
            value *= self.known_rate
        return update.add(self.weights.place(row, part), value)

    cdef int _add_word_features(
        self, Py_ssize_t t, int32_t label, int32_t other, double sign, Update update
    ) except -1 nogil:
        """Update the parts of `label` that `other` lacks. Shared parts would only cancel."""
        cdef int64_t i
        cdef int k, part
        cdef double value
        for k in range(self.tree.part_starts[label], self.tree.part_starts[label + 1]):
            part = self.tree.parts[k]
            if not self.tree.has_part(other, part):
                for i in range(self.kept_starts[t], self.kept_starts[t + 1]):
                    value = sign * self.kept_values[i] if self.features._has_values else sign
                    self._add(self.kept_rows[i], part, value, update)
        return 0

    cdef int _add_history(
        self, Py_ssize_t t, const int32_t* path, double sign, Update update
    ) except -1 nogil:
        if t == 0:
            return 0
        cdef const int32_t* starts = self.tree.part_starts.data()
        cdef int32_t row = self.transitions.trigram_row(path[t - 2], path[t - 1]) if t > 1 else 0
        cdef int j, k, part
        for k in range(starts[path[t]], starts[path[t] + 1]):
            part = self.tree.parts[k]
            for j in range(starts[path[t - 1]], starts[path[t - 1] + 1]):
                self._add(self.table.first_row + self.tree.parts[j], part, sign, update)
            if row:
                self._add(self.table.pair_weight_row(row), part, sign, update)
        return 0


cdef inline uint64_t next_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = mix64(mix64(state[0]))
    return bits ^ bits >> 32
