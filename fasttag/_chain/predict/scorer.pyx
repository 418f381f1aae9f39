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
from libc.stdint cimport INT32_MIN, int64_t, uint64_t
from libc.string cimport memset

from fasttag._chain.features.describer cimport FIRST_VALUE, NO_CLASS
from fasttag._chain.features.feature_batch cimport FeatureBatch
from fasttag._chain.labels.label_tree cimport score_labels
from fasttag._chain.predict.gates cimport Gates
from fasttag._chain.predict.template_table cimport Atom, Conjunction, KeyDigit
from fasttag._chain.predict.records cimport kept_value
from fasttag._sparse.frozen_index cimport filter_search, finish_search, start_search
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.vector cimport LABEL_BITS, LABEL_MASK, MAX_ROWS, OPEN, candidates_of, kernels
from fasttag._words.vocab cimport MAX_BLOCK, Vocab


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

        self.window.resize((BLOCK + 4) * (1 + table.reach))
        self.tokens.resize(self.window.size())
        self.casings.resize(self.window.size())
        self.values.resize(table.atoms.size() + 1)
        self.searches.resize(BLOCK * table.conjunctions.size())
        self.codes.resize(BLOCK * table.conjunctions.size() + 1)
        self.rows.resize(table.groups.size())
        self.sums.resize(table.weights.width)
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
        cdef int rank, label, n
        while block.start < stretch.stop:
            block.stop = min(block.start + BLOCK, stretch.stop)
            n = self._fill_window(&block)
            self._look_up_conjunctions(n)
            for rank in range(n):
                label_scores = self._score_every_label(self._sum_context(rank))
                for label in range(self.tree.n_labels):
                    scores[label] = label_scores[label]
                scores += width
            block.start = block.stop
        return 0

    cdef int propose(self, Stretch stretch, int32_t beam, int32_t* path) except -1 nogil:
        """Write each token's label to `path`, or list it in `doubts` if several are in the beam."""
        cdef Stretch block = stretch
        cdef Py_ssize_t token
        cdef int rank, n, n_open
        self.n_doubts = self.n_candidates = 0
        if <Py_ssize_t>self.doubts.size() <= stretch.stop - stretch.start:
            self.doubts.resize(stretch.stop - stretch.start + 1)
        while block.start < stretch.stop:
            block.stop = min(block.start + BLOCK, stretch.stop)
            n_open = self._settle(self._fill_window(&block), path + block.start)
            self._look_up_conjunctions(n_open)
            for rank in range(n_open):
                if <Py_ssize_t>self.candidates.size() <= self.n_candidates + self.tree.n_labels:
                    self.candidates.resize(2 * (self.n_candidates + self.tree.n_labels))
                n = self._keep_best(rank, beam, &self.candidates[self.n_candidates])
                token = block.start + self.tokens[self.places[rank]]
                path[token] = self.candidates[self.n_candidates].label
                self.doubts[self.n_doubts] = Doubt(token, self.n_candidates, n)
                self.n_doubts += n > 1
                self.n_candidates += n
            block.start, self.n_open = block.stop, self.n_open + n_open
        self.n_doubted += self.n_doubts
        return 0

    cdef int _fill_window(self, Stretch* block) except -1 nogil:
        """List the records that a block's templates see, and return its number of tokens.

        Each sentence gets a margin of the boundary's record.
        """
        cdef const int64_t* starts = self.batch.sentence_starts.data()
        while starts[block.sentence + 1] <= block.start:
            block.sentence += 1
        cdef int reach = self.table.reach, place = 0, casing, i, k, end
        cdef Py_ssize_t sentence = block.sentence, start = block.start
        cdef int n = block.stop - start, first = max(-reach, starts[sentence] - start)
        cdef int last = min(n + reach, self.batch.count_tokens() - start)
        cdef Record* found[MAX_BLOCK]
        self.records.find(start + first, last - first, found)

        cdef const Record** window = self.window.data()
        cdef const Record* boundary = self.records.boundary
        cdef int32_t* tokens = self.tokens.data()
        cdef int32_t* casings = self.casings.data()
        cdef int32_t[BLOCK + 2 * 8] places
        i = first
        while True:
            for k in range(reach):
                window[place + k] = boundary
            place += reach
            if i >= n:
                break
            while starts[sentence + 1] - start <= i:
                sentence += 1
            casing = FIRST_VALUE + self.batch.sentence_info[sentence].casing
            end = min(starts[sentence + 1] - start, last)
            for k in range(end - i):
                window[place + k], places[i - first + k] = found[i - first + k], place + k
                tokens[place + k], casings[place + k] = i + k, casing
            place, i = place + end - i, end
        for i in range(n):
            self.places[i] = places[i - first]
        return n

    cdef int _settle(self, int n, int32_t* labels) noexcept nogil:
        """Write the labels that need no conjunction. Leave the others' places, and count them."""
        cdef const Record** window = self.window.data()
        cdef const int32_t* tokens = self.tokens.data()
        cdef int32_t* places = self.places
        cdef int32_t[BLOCK] settled
        cdef int32_t place, label
        cdef int i, n_listed = 0, n_open = 0
        for i in range(n):
            place = places[n_listed] = places[i]
            label = labels[i] = window[place].label
            n_listed += label == OPEN
        self.n_scored += n_listed
        if self.lead == OPEN or self.neighbours.n == 0:
            return n_listed
        kernels.settle(settled, window, places, n_listed, self.neighbours, self.lead)
        for i in range(n_listed):
            place = places[n_open] = places[i]
            label = labels[tokens[place]] = settled[i]
            n_open += label == OPEN
        return n_open

    cdef void _look_up_conjunctions(self, int n_open) noexcept nogil:
        """Write the code of each conjunction's row at each open token, in three sweeps."""
        cdef const Conjunction* first = self.table.conjunctions.data()
        cdef const Conjunction* end = first + self.table.conjunctions.size()
        cdef const Conjunction* conjunction
        cdef const KeyDigit* digits
        cdef const int32_t* values = self.values.data()
        cdef Search* search = self.searches.data()
        cdef int32_t* code = self.codes.data()
        cdef uint64_t key
        cdef int rank, k
        for rank in range(n_open):
            self._read_atoms(self.places[rank])
            digits, conjunction = self.table.digits.data(), first
            while conjunction != end:
                key = 0
                for k in range(3):
                    key += values[digits[k].atom] * digits[k].stride
                for k in range(3, conjunction.n_digits):
                    key += values[digits[k].atom] * digits[k].stride
                if conjunction.codes_by_key:
                    search.key = key
                    prefetch(conjunction.codes_by_key + key)
                else:
                    search[0] = start_search(&conjunction.codes, key)
                digits, conjunction, search = digits + conjunction.n_digits, conjunction + 1, search + 1
        search = self.searches.data()
        for rank in range(n_open):
            for k in range(end - first):
                if not first[k].codes_by_key:
                    filter_search(&first[k].codes, search)
                search += 1
        search = self.searches.data()
        for rank in range(n_open):
            for k in range(end - first):
                if first[k].codes_by_key:
                    code[0] = first[k].codes_by_key[search.key]
                else:
                    code[0] = finish_search(&first[k].codes, search[0])
                self.table.weights.prefetch_row(code[0])
                search, code = search + 1, code + 1

    cdef inline void _read_atoms(self, int32_t place) noexcept nogil:
        """Write each atom's value at a token, and then its sentence's casing."""
        cdef const Record** token = &self.window[place]
        cdef int32_t* values = self.values.data()
        cdef int32_t value, nearer
        cdef Atom atom
        for atom in self.table.atoms:
            value = kept_value(token[atom.offset], atom.kept)
            # Where the nearest class lies cannot be predicted, so every place is read.
            while atom.step and atom.offset + atom.step != 0:
                atom.offset += atom.step
                nearer = kept_value(token[atom.offset], atom.kept)
                value ^= (value ^ nearer) & -<int32_t>(nearer != NO_CLASS)
            values[0] = value
            values += 1
        values[0] = self.casings[place]

    cdef inline const int16_t* _sum_context(self, int rank) noexcept nogil:
        """Return the sum of an open token's rows: those of classes, and those of conjunctions."""
        cdef const Record** token = &self.window[self.places[rank]]
        cdef int k, width = self.neighbours.width, first = self.records.first_shared
        cdef int n_rows = self.table.groups.size() - first, n = self.table.conjunctions.size()
        for k in range(n_rows):
            self.rows[k] = <const char*>(token[self.table.groups[first + k].offset].rows + k * width)
        memset(self.sums.data(), 0, width * sizeof(int16_t))
        kernels.add_rows(self.sums.data(), self.rows.data(), n_rows, width)
        self.table.weights.add(self.sums.data(), &self.codes[rank * n], n)
        return self.sums.data()

    cdef const int32_t* _score_every_label(self, const int16_t* sums) noexcept nogil:
        cdef int32_t* scores = self.label_scores.data()
        cdef int32_t* columns = scores if self.table.weights.by_label else self.part_scores.data()
        cdef int k
        for k in range(self.table.weights.n_columns):
            columns[k] = sums[k]
        if columns != scores:
            score_labels(self.tree, columns, self.nodes.data(), scores)
        return scores

    cdef inline int _keep_best(self, int rank, int32_t beam, Scored* kept) noexcept nogil:
        """List an open token's candidates that are within the beam, and return their number."""
        cdef const Record* record = self.window[self.places[rank]]
        cdef const int32_t* candidates = candidates_of(record)
        cdef const int16_t* sums = self._sum_context(rank)
        cdef const int32_t* label_scores = NULL
        cdef bint by_label = self.table.weights.by_label
        cdef int i, n = record.n_candidates, n_kept = 0
        cdef int32_t label, score, best = INT32_MIN
        if not by_label and 4 * n > self.tree.n_labels:
            label_scores = self._score_every_label(sums)
        for i in range(n):
            label, score = candidates[i] & LABEL_MASK, candidates[i] >> LABEL_BITS
            if by_label:
                score += sums[label]
            else:
                score += label_scores[label] if label_scores else self.tree.sum_parts(label, sums)
            kept[i], best = Scored(label, score), max(best, score)
        for i in range(n):
            kept[n_kept] = kept[i]
            n_kept += kept[n_kept].score >= best - beam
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
