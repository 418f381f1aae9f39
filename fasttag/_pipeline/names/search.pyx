"""Choose among the candidates for names, and learn to.

A sentence's score is the sum of its names' scores, and p(names) = exp(score) / Z. With no
transitions, each run of overlapping candidates is a problem of its own:

    best(t) = max(best(t + 1), max over candidates (t, u) and types y of score(t, u, y) + best(u))

Forward-backward is the same, with sums in place of maxima.
"""

import numpy as np

from fasttag._text.layers import NAMES_LAYER

cimport cython
from libc.math cimport INFINITY, exp, fabs, log1p, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t, uint8_t
from libc.string cimport memset
from libcpp.vector cimport vector

from fasttag._core.feature_sets cimport FeatureSet, FeatureSets
from fasttag._core.learners cimport Perceptron, Problem, Update, softmax
from fasttag._core.platform cimport MANY_TOKENS, TOKEN_WORK, count_work, prefetch
from fasttag._pipeline.names.candidates cimport (
    CandidateFinder, NameCandidate, NameTables, Neighbour
)
from fasttag._pipeline.runner cimport Annotator
from fasttag._text.batch cimport Batch, Column, TokenBatch, new_column
from fasttag._text.earlier_names cimport (
    IN_CAPITALS, Antecedent, Bearer, EarlierNames, NameWord, bearer_of, extended
)
from fasttag._text.vocab cimport Vocab

cdef double LEAST_BONUS = 1
cdef double NEGLIGIBLE = 1e-4  # a squared gradient

cdef struct Extent:
    int32_t start, stop  # from the start of its run


cdef inline double log_add(double one, double other) noexcept nogil:
    cdef double top = max(one, other)
    return top if top == -INFINITY else top + log1p(exp(-fabs(one - other)))


@cython.final
cdef class Run:
    """Overlapping candidates in the order of their starts, with a score for each type."""

    cdef vector[Extent] extents
    cdef double* scores
    cdef int n_types, length
    cdef vector[double] outside  # each token's score for being in no name
    cdef vector[double] forward, backward, totals
    cdef vector[int32_t] choices  # for each start, candidate × n_types + type, or -1

    def __init__(self, int n_types):
        self.n_types = n_types

    cdef inline int begin(self, double* scores) except -1 nogil:
        self.scores, self.length = scores, 0
        self.extents.clear()
        return 0

    cdef inline int add(self, int32_t start, int32_t stop) except -1 nogil:
        self.extents.push_back(Extent(start, stop))
        self.length = max(self.length, stop)
        if <int>self.outside.size() <= self.length:
            self.outside.resize(2 * self.length)
            self.backward.resize(2 * self.length)
            self.choices.resize(2 * self.length)
        return 0

    cdef double viterbi(self) noexcept nogil:
        """Fill `choices`, and return the best score."""
        cdef double* best = self.backward.data()
        cdef double score
        cdef int t, k, i = self.extents.size() - 1
        best[self.length] = 0
        for t in range(self.length - 1, -1, -1):
            best[t], self.choices[t] = best[t + 1] + self.outside[t], -1
            while i >= 0 and self.extents[i].start == t:
                for k in range(i * self.n_types, (i + 1) * self.n_types):
                    score = self.scores[k] + best[self.extents[i].stop]
                    self.choices[t] = k if score > best[t] else self.choices[t]
                    best[t] = max(best[t], score)
                i -= 1
        return best[0]

    cdef int to_probabilities(self) except -1 nogil:
        """Turn each score into the probability that its candidate is a name of its type."""
        cdef int t, k, i, n = self.extents.size()
        cdef double* scores
        cdef double top
        self.totals.resize(n)
        for i in range(n):
            scores = self.scores + i * self.n_types
            top = best_of(scores, self.n_types)
            self.totals[i] = top if top == -INFINITY else softmax(scores, self.n_types)
        self.forward.assign(self.length + 1, -INFINITY)
        cdef double* alpha = self.forward.data()
        cdef double* beta = self.backward.data()
        alpha[0] = beta[self.length] = i = 0
        for t in range(self.length):
            alpha[t + 1] = log_add(alpha[t + 1], alpha[t] + self.outside[t])
            while i < n and self.extents[i].start == t:
                k = self.extents[i].stop
                alpha[k] = log_add(alpha[k], alpha[t] + self.totals[i])
                i += 1
        for t in range(self.length - 1, -1, -1):
            beta[t] = beta[t + 1] + self.outside[t]
            while i > 0 and self.extents[i - 1].start == t:
                i -= 1
                beta[t] = log_add(beta[t], self.totals[i] + beta[self.extents[i].stop])
        for i in range(n):
            top = alpha[self.extents[i].start] + self.totals[i] + beta[self.extents[i].stop]
            top = exp(top - beta[0])
            for k in range(i * self.n_types, (i + 1) * self.n_types):
                self.scores[k] = self.scores[k] * top if top else 0
        return 0


@cython.final
cdef class NameDecoder(Annotator):
    """Adds a layer of names to batches, and answers for it as a tagger's `Decoder` does.

    Label 0 is O. Type y has the labels 2y + 1 for B, and 2y + 2 for I.
    """

    cdef CandidateFinder finder
    cdef Run lattice
    cdef EarlierNames own_memory
    cdef list tags
    cdef vector[Bearer] bearers  # by type
    cdef vector[double] bonuses  # by link
    cdef vector[NameWord] name
    cdef int64_t work

    cdef TokenBatch batch
    cdef Py_ssize_t first_index
    cdef const int32_t[::1] token_masks, forced
    cdef const uint8_t[:, ::1] masks
    cdef bint has_masks
    cdef readonly double total_score  # of the names that were found last

    def __init__(self, NameTables tables not None, Vocab vocab, bint skips_foreign):
        model = tables.model
        self.finder = CandidateFinder(tables, vocab, skips_foreign)
        self.lattice, self.own_memory = Run(tables.n_types), EarlierNames()
        self.tags, self.bonuses = model.tags, model.bonuses
        for label in model.types:
            self.bearers.push_back(bearer_of(label))

    @property
    def decoder(self):
        return self

    cdef int run(self, Batch batch, Py_ssize_t first_index) except -1:
        self._set_batch(batch, first_index)
        batch.columns[NAMES_LAYER] = self._decode(NULL, "names")
        self.batch = None
        return 0

    def add_columns(self, Batch batch not None, Column labels not None):
        batch.columns[NAMES_LAYER] = labels.with_tags(self.tags)

    def set_batch(self, TokenBatch batch, Py_ssize_t first_index=0):
        self._set_batch(batch, first_index)
        return self

    def constrain(self, const int32_t[::1] token_masks, const uint8_t[:, ::1] masks):
        if token_masks.shape[0] != self.batch.n_tokens or masks.shape[1] != len(self.tags):
            raise ValueError("there must be one mask for each token")
        self.token_masks, self.masks, self.has_masks = token_masks, masks, True
        self.forced = forced_tokens(token_masks, masks)

    def label_ids(self):
        return self._decode(NULL, "names").ids

    def marginals(self, groups, n_groups):
        """Return each token's probability of each label. With one layer, those are the groups."""
        return self._marginals()[1]

    def confidences(self, groups):
        ids, marginals = self._marginals()
        return ids, marginals[np.arange(len(ids)), ids]

    cdef void _set_batch(self, TokenBatch batch, Py_ssize_t first_index) noexcept:
        if self.has_masks:
            self.lattice = Run(self.lattice.n_types)  # whose `outside` is all 0 again
        self.batch, self.first_index, self.has_masks = batch, first_index, False

    cdef tuple _marginals(self):
        result = np.zeros((self.batch.n_tokens, len(self.tags)))
        cdef double[:, ::1] out = result
        ids = self._decode(&out[0, 0], "probabilities of names").ids
        result[:, 0] = 1 - result.sum(axis=1)
        if self.has_masks:  # so that rounding leaves none to a label that is ruled out
            result *= np.asarray(self.masks)[np.asarray(self.token_masks)]
        return ids, result.clip(0, 1)

    cdef Column _decode(self, double* marginals, str purpose):
        cdef Column labels = new_column(self.batch.count_tokens(), self.tags)
        cdef EarlierNames earlier = self.own_memory
        if self.batch.turn is not None:
            earlier = self.batch.turn.take(purpose, EarlierNames())
        memset(labels.values, 0, labels.size * sizeof(int32_t))
        self.finder.set_batch(self.batch)
        self.total_score = 0
        if self.has_masks:
            self.finder.forced = &self.forced[0]
        if labels.size < MANY_TOKENS:
            self._write(labels.values, marginals, earlier)
        else:
            with nogil:
                self._write(labels.values, marginals, earlier)
        self.finder.set_batch(None)
        return labels

    cdef int _write(self, int32_t* labels, double* marginals, EarlierNames earlier) except -1 nogil:
        cdef const NameCandidate* candidates
        cdef const Neighbour* first
        cdef Py_ssize_t i, start, n, sentence = 0, text = 0
        while self.finder.advance():
            count_work(&self.work, 1024 * TOKEN_WORK)
            self.finder.score()
            candidates, n, i = self.finder.candidates.data(), self.finder.candidates.size(), 0
            while i < n:
                start, first = i, &self.finder.neighbours[candidates[i].first]
                self.lattice.begin(&self.finder.scores[i * self.lattice.n_types])
                while i == start or i < n and (
                    candidates[i].first - candidates[start].first < self.lattice.length
                ):
                    self.lattice.add(
                        candidates[i].first - candidates[start].first,
                        candidates[i].last + 1 - candidates[start].first
                    )
                    i += 1
                sentence = self._pass_sentences(sentence, first.sentence + 1, &text, earlier)
                if earlier.n_forms:
                    self._favour_earlier_types(candidates + start, first, earlier)
                if self.has_masks:
                    self._mask(first.token)
                self._choose(first, labels + first.token, earlier)
                if marginals:
                    self._add_marginals(marginals + first.token * (2 * self.lattice.n_types + 1))
        if self.batch.turn is not None:  # the last text may go on in the next batch
            self._pass_sentences(sentence, self.batch.count_sentences(), &text, earlier)
        return 0

    cdef inline Py_ssize_t _pass_sentences(
        self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t* text, EarlierNames earlier
    ) except -1 nogil:
        """Forget the earlier names if a text starts among these sentences, and return `stop`."""
        cdef Py_ssize_t sentence
        for sentence in range(start, stop):
            if self.batch.starts_text(sentence, text):
                earlier.start_text()
        return stop

    cdef void _favour_earlier_types(
        self, const NameCandidate* candidates, const Neighbour* first, EarlierNames earlier
    ) noexcept nogil:
        """Raise the score of the type that a form has had in this text, as far as that was clear.

        Part of a run may change its type but gains nothing, or "Ghana" would split "Bank of Ghana".
        """
        cdef const Antecedent* antecedent
        cdef double* scores
        cdef double bonus, limit
        cdef bint is_whole
        cdef Extent extent
        cdef int i, k
        for i in range(<int>self.lattice.extents.size()):
            extent, scores = self.lattice.extents[i], self.lattice.scores + i * self.lattice.n_types
            antecedent = earlier.recall(
                candidates[i].values[0], first[extent.start].word.traits & IN_CAPITALS
            )
            if antecedent == NULL:
                continue
            is_whole = extent.start == 0 and extent.stop == self.lattice.length
            limit = INFINITY if is_whole else 0.5
            limit += best_of(scores, self.lattice.n_types)
            k = antecedent.kind
            bonus = min(self.bonuses[<int>antecedent.link], antecedent.lead + LEAST_BONUS)
            scores[k] = min(scores[k] + bonus, limit)

    cdef void _mask(self, Py_ssize_t first_token) noexcept nogil:
        cdef const int32_t* numbers = &self.token_masks[first_token]
        cdef int i, t, k
        cdef Extent extent
        for t in range(self.lattice.length):
            self.lattice.outside[t] = 0 if self.masks[numbers[t], 0] else -INFINITY
        for i in range(<int>self.lattice.extents.size()):
            extent = self.lattice.extents[i]
            for t in range(extent.start, extent.stop):
                for k in range(self.lattice.n_types):
                    if not self.masks[numbers[t], 2 * k + 1 + (t > extent.start)]:
                        self.lattice.scores[i * self.lattice.n_types + k] = -INFINITY

    cdef int _choose(
        self, const Neighbour* first, int32_t* labels, EarlierNames earlier
    ) except -1 nogil:
        """Write the labels of a run's best names, and remember those."""
        self.total_score += self.lattice.viterbi()
        if self.total_score == -INFINITY:
            with gil:
                number = self.first_index + first.sentence
                raise ValueError(f"sentence {number}: the constraints leave no valid tags")
        cdef int start = 0, t, stop, kind
        cdef const double* scores
        cdef double lead
        while start < self.lattice.length:
            if self.lattice.choices[start] < 0:
                start += 1
                continue
            stop = self.lattice.extents[self.lattice.choices[start] // self.lattice.n_types].stop
            kind = self.lattice.choices[start] % self.lattice.n_types
            self.name.clear()
            for t in range(start, stop):
                labels[t] = 2 * kind + 1 + (t > start)
                self.name.push_back(first[t].word)
            scores = self.lattice.scores + self.lattice.choices[start] - kind
            lead = lead_of(scores, kind, self.lattice.n_types)
            earlier.remember(self.name.data(), stop - start, kind, self.bearers[kind], lead)
            start = stop
        return 0

    cdef int _add_marginals(self, double* rows) except -1 nogil:
        cdef int i, t, k, n_types = self.lattice.n_types
        cdef Extent extent
        self.lattice.to_probabilities()
        for i in range(<int>self.lattice.extents.size()):
            extent = self.lattice.extents[i]
            for t in range(extent.start, extent.stop):
                for k in range(n_types):
                    rows[t * (2 * n_types + 1) + 2 * k + 1 + (t > extent.start)] += (
                        self.lattice.scores[i * n_types + k]
                    )
        return 0


def forced_tokens(token_masks, masks):
    """Return 1 for each token that must be in a name, 2 if it cannot begin one, and else 0."""
    masks = np.asarray(masks, bool)
    by_mask = ~masks[:, 0] * (2 - masks[:, 1::2].any(axis=1))
    return by_mask.astype(np.int32)[token_masks]


cdef inline double best_of(const double* scores, int n) noexcept nogil:
    cdef double best = scores[0]
    cdef int k
    for k in range(1, n):
        best = max(best, scores[k])
    return best


cdef inline double lead_of(const double* scores, int best, int n) noexcept nogil:
    cdef double second = -INFINITY
    cdef int k
    for k in range(n):
        second = max(second, -INFINITY if k == best else scores[k])
    return scores[best] - second


@cython.final
cdef class NameProblem(Problem):
    """Runs of candidates, with the right type of each candidate or -1.

    An update is a step of AdaGrad up log p(right names), whose gradient is empirical − expected
    counts. Each step drops a share of the features, so that no feature is relied on alone.
    """

    cdef FeatureSets sets
    cdef const int64_t[::1] runs, starts, stops
    cdef const int32_t[::1] right
    cdef const double[::1] biases, run_weights
    cdef Run lattice
    cdef vector[double] scores
    cdef vector[float] squares  # of each feature's gradients so far
    cdef double rate, kept_share
    cdef uint32_t seed, threshold, early_threshold
    cdef int first_late  # in a candidate's set
    cdef const int32_t[::1] late_stops
    cdef vector[int32_t] kept, kept_starts

    def __init__(self, runs, int n_types, learner, seed):
        self.sets, self.runs, self.run_weights = runs.sets, runs.offsets, runs.weights
        self.starts, self.stops, self.right = runs.starts, runs.stops, runs.right
        self.biases, self.lattice, self.n_examples = runs.biases, Run(n_types), len(runs.weights)
        self.squares.assign(self.sets.n_features, 1)
        self.rate, self.kept_share = learner.rate, 1 - learner.dropout
        self.seed, self.threshold = seed, int(learner.dropout * 2**32)
        self.early_threshold = int(learner.early_share * 2**32)
        self.first_late, self.late_stops = runs.first_late, runs.late_stops

    cdef int find_mistake(
        self, Py_ssize_t example, Perceptron learner, Update update
    ) except -1 nogil:
        cdef Py_ssize_t i, k, first = self.runs[example], stop = self.runs[example + 1]
        cdef int64_t origin = self.starts[first]
        cdef int y, n_types = self.lattice.n_types
        cdef const double* weights = learner.weights.data()
        cdef double* scores
        self._drop_features(first, stop, learner.n_steps)
        cdef const int32_t* kept = self.kept.data()
        for k in range(<Py_ssize_t>self.kept.size()):
            prefetch(weights + kept[k] * n_types)
        self.scores.assign((stop - first) * n_types, 0)
        self.lattice.begin(self.scores.data())
        for i in range(first, stop):
            scores = &self.scores[(i - first) * n_types]
            for k in range(self.kept_starts[i - first], self.kept_starts[i - first + 1]):
                for y in range(n_types):
                    scores[y] += weights[kept[k] * n_types + y]
            for y in range(n_types):
                scores[y] = scores[y] / self.kept_share + self.biases[i]
            self.lattice.add(self.starts[i] - origin, self.stops[i] - origin)
        self.lattice.to_probabilities()

        cdef double square, step
        for i in range(first, stop):
            scores, square = &self.scores[(i - first) * n_types], 0
            for y in range(n_types):
                scores[y] = ((y == self.right[i]) - scores[y]) * self.run_weights[example]
                square += scores[y] * scores[y]
            if square < NEGLIGIBLE:
                continue
            for k in range(self.kept_starts[i - first], self.kept_starts[i - first + 1]):
                self.squares[kept[k]] += square
                step = self.rate / sqrt(self.squares[kept[k]])
                for y in range(n_types):
                    update.add(kept[k] * n_types + y, step * scores[y])
        return update.indices.size() > 0

    cdef int _drop_features(self, Py_ssize_t first, Py_ssize_t stop, int64_t step) except -1 nogil:
        """List what is left of these candidates' sets. A feature goes from all or from none."""
        cdef uint32_t seed = extended(self.seed, step)
        cdef bint is_early = extended(seed, seed) < self.early_threshold, is_late
        cdef Py_ssize_t i, k, n = 0
        cdef FeatureSet z
        self.kept_starts.assign(1, 0)
        for i in range(first, stop):
            z = self.sets.at(i)
            self.kept.resize(n + z.size)
            for k in range(z.size):
                is_late = (self.first_late <= k) & (k < self.late_stops[i])
                self.kept[n] = z.indices[k]
                n += (extended(seed, z.indices[k]) >= self.threshold) & (not is_early & is_late)
            self.kept_starts.push_back(n)
        self.kept.resize(n)
        return 0
