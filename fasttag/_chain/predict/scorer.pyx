"""Word scores: the part of a label's score that does not depend on other labels.

With templates, this is the inner loop of tagging, and each step has fewer tokens than the last:

1. A word with one candidate is not scored.
2. The other words' candidates gain a row from each neighbour's class. That settles most tokens, by
   putting one label far ahead.
3. The rest, which are called open, look up their conjunctions. Those that still have several
   candidates within the beam are in doubt, and go to Viterbi.

Each step takes a block of tokens, whatever their sentences. It lists those for the next step with no
branch, and prefetches what that step will read.
"""

import numpy as np

cimport cython
from libc.stdint cimport INT32_MIN, int64_t
from libc.string cimport memset

from fasttag._chain.features.describer cimport FIRST_VALUE
from fasttag._chain.features.feature_batch cimport FeatureBatch
from fasttag._chain.labels.label_tree cimport score_labels
from fasttag._chain.predict.gates cimport Gates
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.vector cimport (
    LABEL_BITS, LABEL_MASK, LANES, MAX_ROWS, OPEN, candidates_of, kernels, round_up
)
from fasttag._words.vocab cimport MAX_BLOCK, Vocab

cdef enum:
    MAX_SUMS = 1 << 16  # of one block


cdef class Scorer:
    """Scores the tokens of one batch at a time. Each thread needs one."""

    cdef int set_batch(self, Batch batch) except -1:
        raise NotImplementedError

    cdef int score(self, Stretch stretch, double* scores, Py_ssize_t width) except -1 nogil:
        """Write a row for each token, with a column for each label."""
        with gil:
            raise NotImplementedError


@cython.final
cdef class WordScorer(Scorer):
    """Scores words by templates: their candidates in `propose`, or else every label in `score`.

    A word's candidates are within `candidate_beam` of its best own score, which is None for
    `score`. A label that leads by more than `lead` without conjunctions settles its token.
    """

    def __init__(
        self, TemplateTable table, Gates gates, Vocab vocab, candidate_beam=None, lead=None,
        ReadyRecords ready=None
    ):
        self.table, self.tree, self.ready = table, table.model.labels.tree, ready
        cdef int k, n_rows = table.groups.size() - 1
        can_settle = lead is not None and table.weights.by_label and n_rows <= MAX_ROWS
        self.lead = lead if can_settle else OPEN
        self.neighbours.n, self.neighbours.width = n_rows, table.weights.width
        for k in range(min(n_rows, MAX_ROWS)):
            self.neighbours.offsets[k] = table.groups[k + 1].offset
        self.records = Records(table, gates, vocab, candidate_beam, self.lead)
        if ready is not None:
            self.records.cache.set_ready(ready.memory, ready.offsets)

        self.block_size = max(1, min(BLOCK, MAX_SUMS // table.weights.width))
        self.conjunctions = Conjunctions(table, self.block_size)
        self.window.resize((BLOCK + 4) * (1 + table.reach))
        self.rows.resize(self.block_size * table.groups.size())
        self.sums.resize(self.block_size * table.weights.width)
        self.part_scores.resize(self.tree.n_parts)
        self.nodes.resize(self.tree.inner.size())
        self.label_scores.resize(self.tree.n_labels)

    cdef int set_batch(self, Batch batch) except -1:
        if not isinstance(batch, TokenBatch) and batch is not None:
            raise TypeError("this model was trained on words, not on features for each token")
        self.batch = <TokenBatch>batch
        if batch is not None and not self.batch.has_lexemes():
            with nogil:
                self.records.vocab.read(self.batch)
        return self.records.cache.set_batch(self.batch)

    cdef int score(self, Stretch stretch, double* scores, Py_ssize_t width) except -1 nogil:
        cdef Stretch block = stretch
        cdef const int32_t* label_scores
        cdef int32_t[BLOCK] labels  # which are all open, as no word has candidates
        cdef int rank, label, n
        while block.start < stretch.stop:
            block.stop = min(block.start + self.block_size, stretch.stop)
            n = self._fill_window(&block, labels)
            self._sum_contexts(n)
            for rank in range(n):
                label_scores = self._score_every_label(&self.sums[rank * self.neighbours.width])
                for label in range(self.tree.n_labels):
                    scores[label] = label_scores[label]
                scores += width
            block.start = block.stop
        return 0

    cdef int propose(self, Stretch stretch, int32_t beam, int32_t* path) except -1 nogil:
        """Write each token's label to `path`, or list it in `doubts` if several are in the beam."""
        cdef Stretch block = stretch
        cdef Py_ssize_t token, n_doubts = 0, n_candidates = 0
        cdef Scored* candidates
        cdef int rank, n, n_open
        if <Py_ssize_t>self.doubts.size() <= stretch.stop - stretch.start:
            self.doubts.resize(stretch.stop - stretch.start + 1)
        while block.start < stretch.stop:
            block.stop = min(block.start + self.block_size, stretch.stop)
            n_open = self._settle(self._fill_window(&block, path + block.start), path + block.start)
            self._sum_contexts(n_open)
            for rank in range(n_open):
                if <Py_ssize_t>self.candidates.size() <= n_candidates + self.tree.n_labels + LANES:
                    self.candidates.resize(2 * (n_candidates + self.tree.n_labels + LANES))
                candidates = &self.candidates[n_candidates]
                n = keep_best(candidates, self._score_candidates(rank, candidates), beam)
                token = block.start + self.places[rank].token
                path[token] = candidates[0].label
                self.doubts[n_doubts] = Doubt(token, n_candidates, n)
                n_doubts, n_candidates = n_doubts + (n > 1), n_candidates + n
            block.start, self.n_open = block.stop, self.n_open + n_open
        self.n_doubts, self.n_doubted = n_doubts, self.n_doubted + n_doubts
        return 0

    cdef int _fill_window(self, Stretch* block, int32_t* labels) except -1 nogil:
        """Lay out the records that a block's templates see, and write the labels that they fix.

        List the other tokens in `places`, and return their number.
        """
        cdef const int64_t* starts = self.batch.sentence_starts.data()
        while starts[block.sentence + 1] <= block.start:
            block.sentence += 1
        cdef Py_ssize_t sentence = block.sentence, start = block.start
        cdef int reach = self.table.reach, n = block.stop - start
        cdef int first = max(-reach, starts[sentence] - start)
        cdef int last = min(n + reach, self.batch.count_tokens() - start)
        cdef Record* found[MAX_BLOCK]
        self.records.find(start + first, last - first, found)

        cdef const Record** window = self.window.data()
        cdef const Record* boundary = self.records.boundary
        cdef Place* listed = self.places
        cdef int32_t label
        cdef int k, end, casing, i = first, place = 0
        while True:
            for k in range(reach):
                window[place + k] = boundary
            place += reach
            if i >= n:
                return listed - self.places
            while starts[sentence + 1] - start <= i:
                sentence += 1
            casing = FIRST_VALUE + self.batch.sentence_info[sentence].casing
            end = min(starts[sentence + 1] - start, last)
            for k in range(i, end):
                window[place] = found[k - first]
                if <unsigned>k < <unsigned>n:
                    label = labels[k] = window[place].label
                    listed[0] = Place(place, k, casing)
                    listed += label == OPEN
                place += 1
            i = end

    cdef int _settle(self, int n, int32_t* labels) noexcept nogil:
        """Write the labels that need no conjunction. Leave the others' places, and count them."""
        cdef Place* places = self.places
        cdef int32_t[BLOCK] settled
        cdef Place place
        cdef int i, n_open = 0
        self.n_scored += n
        if self.lead == OPEN or self.neighbours.n == 0:
            return n
        kernels.settle(settled, self.window.data(), places, n, self.neighbours, self.lead)
        for i in range(n):
            place = places[n_open] = places[i]
            labels[place.token] = settled[i]
            n_open += settled[i] == OPEN
        return n_open

    cdef void _sum_contexts(self, int n_open) noexcept nogil:
        """Sum each open token's rows: those of classes, and those of conjunctions."""
        cdef const Record** window = self.window.data()
        cdef int16_t* sums = self.sums.data()
        cdef int i, k, offset, width = self.neighbours.width, first = self.records.first_shared
        cdef int n_groups = self.table.groups.size() - first
        cdef const char** rows = self.rows.data()
        cdef const Record* record
        if n_open == 0:
            return
        self.conjunctions.prepare(window, self.places, n_open)
        memset(sums, 0, n_open * width * sizeof(int16_t))
        for k in range(n_groups):
            offset = self.table.groups[first + k].offset
            for i in range(n_open):
                record = window[self.places[i].place + offset]
                rows[k * n_open + i] = <const char*>(record.rows + k * width)
        kernels.add_rows(sums, rows, n_groups, n_open, width)
        self.conjunctions.add(sums, n_open)

    cdef const int32_t* _score_every_label(self, const int16_t* sums) noexcept nogil:
        cdef int32_t* scores = self.label_scores.data()
        cdef int32_t* columns = scores if self.table.weights.by_label else self.part_scores.data()
        cdef int k
        for k in range(self.table.weights.n_columns):
            columns[k] = sums[k]
        if columns != scores:
            score_labels(self.tree, columns, self.nodes.data(), scores)
        return scores

    cdef inline int _score_candidates(self, int rank, Scored* out) noexcept nogil:
        """Write an open token's candidates with their word scores, and return their number."""
        cdef const Record* record = self.window[self.places[rank].place]
        cdef const int32_t* candidates = candidates_of(record)
        cdef const int16_t* sums = &self.sums[rank * self.neighbours.width]
        cdef const int32_t* label_scores = NULL
        cdef int32_t i, label, n = record.n_candidates
        if self.table.weights.by_label:
            n = round_up(n, LANES)  # which is nearly always the same, and so is predicted
            for i in range(n):
                label = candidates[i] & LABEL_MASK
                out[i] = Scored(label, (candidates[i] >> LABEL_BITS) + sums[label])
            return n
        if 4 * n > self.tree.n_labels:
            label_scores = self._score_every_label(sums)
        for i in range(n):
            label = candidates[i] & LABEL_MASK
            out[i] = Scored(label, candidates[i] >> LABEL_BITS)
            out[i].score += label_scores[label] if label_scores else self.tree.sum_parts(label, sums)
        return n


cdef inline int keep_best(Scored* candidates, int n, int32_t beam) noexcept nogil:
    """Leave the candidates that are within the beam, and return their number."""
    cdef int32_t best = INT32_MIN
    cdef int i, n_kept = 0
    cdef Scored candidate
    for i in range(n):
        best = max(best, candidates[i].score)
    for i in range(n):
        candidate = candidates[n_kept] = candidates[i]
        n_kept += candidate.score >= best - beam
    return n_kept


@cython.final
cdef class FeatureScorer(Scorer):
    """Scores users' own features, straight from the sparse weights."""

    cdef FeatureBatch batch
    cdef LabelTree tree
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] parts, weights
    cdef vector[double] part_scores, nodes

    def __init__(self, model):
        self.tree = model.labels.tree
        self.starts = model.weights.starts
        self.parts = model.weights.parts
        self.weights = np.asarray(model.weights.values, np.int32)
        self.part_scores.resize(self.tree.n_parts)
        self.nodes.resize(self.tree.inner.size())

    cdef int set_batch(self, Batch batch) except -1:
        self.batch = batch
        return 0

    cdef int score(self, Stretch stretch, double* scores, Py_ssize_t width) except -1 nogil:
        cdef double* sums = self.part_scores.data()
        cdef int64_t token, k, entry
        cdef int32_t row
        cdef double value
        for token in range(stretch.start, stretch.stop):
            memset(sums, 0, self.tree.n_parts * sizeof(double))
            for k in range(self.batch.token_starts[token], self.batch.token_starts[token + 1]):
                entry = self.starts[self.batch.indices[k]]
                prefetch(&self.parts[entry])
                prefetch(&self.weights[entry])
            for k in range(self.batch.token_starts[token], self.batch.token_starts[token + 1]):
                row, value = self.batch.indices[k], self.batch.values[k]
                if value != 0:
                    for entry in range(self.starts[row], self.starts[row + 1]):
                        sums[self.parts[entry]] += value * self.weights[entry]
            score_labels(self.tree, sums, self.nodes.data(), scores)
            scores += width
        return 0
