"""Tagging as a problem for the perceptron: the argmax is Viterbi.

A row of weights is cut into pages of parts, and a page gets its place among the learner's weights
when it is first updated. Until then it is page 0, all zeros. Most features are never updated, and
with a large tag set most pages are not, so memory follows the mistakes made.
"""

import numpy as np

from fasttag._tagging.model.weight_matrix import WeightMatrix

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from fasttag._learning.perceptron cimport Perceptron, Problem, Update
from fasttag._sparse.feature_sets cimport FeatureSet, FeatureSets
from fasttag._sparse.name_index cimport prefetch, scramble
from fasttag._sparse.vector cimport kernels, round_up
from fasttag._tagging.labels.label_tree cimport LabelTree, score_labels
from fasttag._tagging.search.lattice cimport LEAD, Lattice
from fasttag._tagging.search.transitions cimport Transitions

cdef enum:
    PAGE_SIZE = 16  # unless a row is short enough to be one page


@cython.final
cdef class ChainProblem(Problem):
    cdef readonly Perceptron learner
    cdef FeatureSets features
    cdef const int64_t[::1] sentence_starts
    cdef const int32_t[::1] gold
    cdef LabelTree tree
    cdef Transitions transitions
    cdef Lattice lattice
    cdef double margin, beam, boost
    cdef int limit, page_size, n_pages
    cdef uint64_t random_state, drop_below
    cdef int32_t first_history_row, first_pair_row
    # A weight moves at this rate if the model that training starts from knows its row and its part.
    cdef double known_rate
    cdef vector[uint8_t] is_known_row, is_known_part
    # Row r's pages are listed in `pages` from page_lists[r] on. List 0 is of page 0 alone.
    cdef int32_t[::1] page_lists
    cdef vector[int32_t] pages
    # The sentence's features that dropout has left.
    cdef vector[int64_t] kept_starts
    cdef vector[int32_t] kept_rows, kept_lists, kept_pages, path
    cdef vector[double] kept_values, part_scores, nodes

    def __init__(self, data, *, margin, dropout, beam, limit, seed, known_rate):
        self.n_examples = len(data.sentence_starts) - 1
        self.features = data.feature_sets
        self.sentence_starts = data.sentence_starts
        self.gold = data.gold
        self.tree = data.history.labels.tree
        self.transitions = Transitions(data.history)
        self.lattice = Lattice(self.transitions)
        self.margin, self.beam, self.limit = margin, beam, limit
        self.drop_below = round(dropout * 256)
        self.boost = 256.0 / (256 - self.drop_below)
        self.random_state = seed

        self.page_size = round_up(self.tree.n_parts, 4) if self.tree.n_parts <= 72 else PAGE_SIZE
        self.n_pages = round_up(self.tree.n_parts, self.page_size) // self.page_size
        self.first_history_row = self.features.n_features
        self.first_pair_row = self.first_history_row + self.tree.n_parts
        self.page_lists = np.zeros(data.n_rows, np.int32)
        self.pages.resize(self.n_pages)
        self.part_scores.resize(self.n_pages * self.page_size)
        self.nodes.resize(self.tree.inner.size())
        self.learner = Perceptron()
        self.learner.grow(self.page_size)
        self.known_rate = known_rate
        self.is_known_row.resize(data.n_rows)
        self.is_known_part.resize(self.tree.n_parts)
        self._load(data.start)

    def weights(self, bint averaged, double floor=0):
        """The weights whose size is above the floor."""
        cdef Py_ssize_t row, n = 0, n_rows = self.page_lists.shape[0]
        cdef int64_t[::1] starts = np.zeros(n_rows + 1, np.int64)
        cdef int32_t[::1] parts = np.empty(len(self.learner) + 1, np.int32)
        cdef double[::1] values = np.empty(len(self.learner) + 1)
        cdef int page, k
        cdef Py_ssize_t first
        for row in range(n_rows):
            if row + 16 < n_rows:
                first = self.pages[self.page_lists[row + 16]] * self.page_size
                for k in range(0, self.page_size, 8):
                    prefetch(&self.learner.weights[first + k])
                    prefetch(&self.learner.lags[first + k])
            for page in range(self.n_pages if self.page_lists[row] else 0):
                first = self.pages[self.page_lists[row] + page] * self.page_size
                for k in range(self.page_size if first else 0):
                    parts[n] = page * self.page_size + k
                    values[n] = (
                        self.learner.averaged(first + k) if averaged
                        else self.learner.weights[first + k]
                    )
                    n += not fabs(values[n]) <= floor
            starts[row + 1] = n
        return WeightMatrix(np.asarray(starts), np.asarray(parts[:n]), np.asarray(values[:n]))

    cdef _load(self, weights):
        cdef const int64_t[::1] starts = weights.starts
        cdef const int32_t[::1] parts = weights.parts
        cdef const double[::1] values = weights.values
        cdef Py_ssize_t row, entry, index
        for row in range(starts.shape[0] - 1):
            for entry in range(starts[row], starts[row + 1]):
                index = self._place(row, parts[entry])
                self.learner.weights[index] = values[entry]
                self.is_known_row[row] = self.is_known_part[parts[entry]] = True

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
        for t in range(min(length, 2)):
            self._expect_token(t)
        for t in range(length):
            if t + 2 < length:
                self._expect_token(t + 2)
            self._score_token(t, gold[t], scores + t * self.transitions.width)
            if uses_history:
                self.lattice.choose(t, self.beam, self.limit)
                self._keep_gold(t, gold[t])
                self._refresh_transitions(t)
            else:
                self.lattice.choose(t, 0, 1)
        self.path.resize(length)
        self.lattice.viterbi(self.path.data())

        cdef const int32_t* path = self.path.data()
        cdef Py_ssize_t last_wrong = -3
        for t in range(length):
            if path[t] != gold[t]:
                self._add_word_features(t, gold[t], path[t], 1, update)
                self._add_word_features(t, path[t], gold[t], -1, update)
                last_wrong = t
            if uses_history and t - last_wrong <= 2:
                self._add_history(t, gold, 1, update)
                self._add_history(t, path, -1, update)
        return last_wrong >= 0

    cdef int _drop_features(self, Py_ssize_t first, Py_ssize_t length) except -1 nogil:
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
        cdef const int32_t* page_lists = &self.page_lists[0]
        for k in range(n):
            lists[k] = page_lists[rows[k]]
        return 0

    cdef inline void _expect_token(self, Py_ssize_t t) noexcept nogil:
        cdef const double* weights = self.learner.weights.data()
        cdef const int32_t* lists = self.kept_lists.data()
        cdef Py_ssize_t k, size = self.page_size
        if self.n_pages > 1:
            for k in range(self.kept_starts[t], self.kept_starts[t + 1]):
                prefetch(&self.pages[lists[k]])
            return
        for k in range(self.kept_starts[t], self.kept_starts[t + 1]):
            prefetch(weights + lists[k] * size)
            prefetch(weights + lists[k] * size + size // 2)
            prefetch(weights + lists[k] * size + size - 1)

    cdef void _score_token(self, Py_ssize_t t, int32_t gold, double* scores) noexcept nogil:
        """The gold label's parts each lose the margin, so gold must win by that much."""
        cdef Py_ssize_t start = self.kept_starts[t]
        cdef int k, page, n = self.kept_starts[t + 1] - start
        cdef const int32_t* lists = &self.kept_lists[start]
        cdef const int32_t* pages = lists  # where each list has one page, their numbers are equal
        cdef double* parts = self.part_scores.data()
        for page in range(self.n_pages):
            if self.n_pages > 1:
                pages = self.kept_pages.data()
                for k in range(n):
                    self.kept_pages[k] = self.pages[lists[k] + page]
            kernels.gather(
                parts + page * self.page_size, self.learner.weights.data(), pages,
                &self.kept_values[start] if self.features._has_values else NULL, n, self.page_size
            )
        for k in range(self.tree.n_parts):
            parts[k] *= self.boost
        for k in range(self.tree.part_starts[gold], self.tree.part_starts[gold + 1]):
            parts[self.tree.parts[k]] -= self.margin
        score_labels(self.tree, parts, self.nodes.data(), scores)

    cdef void _keep_gold(self, Py_ssize_t t, int32_t gold) noexcept nogil:
        cdef int64_t i, end = self.lattice.starts[LEAD + t + 1]
        for i in range(self.lattice.starts[LEAD + t], end):
            if self.lattice.labels[i] == gold:
                return
        self.lattice.labels[end] = gold
        self.lattice.scores[end] = self.lattice.word_scores[t * self.transitions.width + gold]
        self.lattice.starts[LEAD + t + 1] = end + 1

    cdef void _refresh_transitions(self, Py_ssize_t t) noexcept nogil:
        """Bring up to date the entries of the table that Viterbi will read at this position."""
        cdef const int64_t* starts = &self.lattice.starts[LEAD]
        cdef const int32_t* labels = self.lattice.labels.data()
        cdef const int32_t* part_starts = self.tree.part_starts.data()
        cdef int64_t a, b, y
        cdef int32_t k, row, previous
        cdef double score
        if t == 0 or starts[t + 1] - starts[t - 2] == 3:
            return
        for b in range(starts[t - 1], starts[t]):
            previous = labels[b]
            for y in range(starts[t], starts[t + 1]):
                score = 0
                for k in range(part_starts[previous], part_starts[previous + 1]):
                    score += self._score(self.first_history_row + self.tree.parts[k], labels[y])
                self.transitions.scores[self.transitions.bigram_row(previous), labels[y]] = score
            for a in range(starts[t - 2], starts[t - 1]):
                row = self.transitions.trigram_row(labels[a], previous)
                for y in range(starts[t], starts[t + 1] if row else 0):
                    self.transitions.scores[row, labels[y]] = self._score(
                        self._pair_weights(row), labels[y]
                    )

    cdef inline int32_t _pair_weights(self, int32_t trigram_row) noexcept nogil:
        return self.first_pair_row + trigram_row - self.tree.n_labels - 2

    cdef inline double _score(self, int32_t row, int32_t label) noexcept nogil:
        if self.n_pages == 1 and self.tree.is_flat:
            return self.learner.weights[self.page_lists[row] * self.page_size + label]
        cdef const int32_t* pages = &self.pages[self.page_lists[row]]
        cdef double score = 0
        cdef int k, part, page
        for k in range(self.tree.part_starts[label], self.tree.part_starts[label + 1]):
            part = self.tree.parts[k]
            page = self._page_of(part)
            score += self.learner.weights[(pages[page] - page) * self.page_size + part]
        return score

    cdef inline int _page_of(self, int part) noexcept nogil:
        return 0 if self.n_pages == 1 else part // PAGE_SIZE

    cdef int32_t _place(self, int32_t row, int part) except -1 nogil:
        """The index of a weight, making room for it if it has none."""
        if self.page_lists[row] == 0:
            self.page_lists[row] = self.pages.size()
            self.pages.resize(self.pages.size() + self.n_pages)
        cdef int page = self._page_of(part)
        cdef int32_t* entry = &self.pages[self.page_lists[row] + page]
        if entry[0] == 0:
            entry[0] = self.learner.grow(self.page_size) // self.page_size
        return (entry[0] - page) * self.page_size + part

    cdef inline int _add(self, int32_t row, int part, double value, Update update) except -1 nogil:
        if self.is_known_part[part] and self.is_known_row[row]:
            value *= self.known_rate
        return update.add(self._place(row, part), value)

    cdef int _add_word_features(
        self, Py_ssize_t t, int32_t label, int32_t other, double sign, Update update
    ) except -1 nogil:
        """The parts that the other label also has would cancel, so they are left out."""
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
                self._add(self.first_history_row + self.tree.parts[j], part, sign, update)
            if row:
                self._add(self._pair_weights(row), part, sign, update)
        return 0


cdef inline uint64_t next_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = scramble(scramble(state[0]))
    return bits ^ bits >> 32
