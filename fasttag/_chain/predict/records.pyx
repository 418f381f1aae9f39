"""A word's record: all that a tagger reads of it, worked out when the word is first met.

It holds the word's candidates, which are the labels whose own scores are near the best, and the
values that conjunctions read. It points to the word's class, which has a row of scores for each
neighbour. Words that no template tells apart from a distance share a class, so the fewer attributes
a model reads there, the more of those rows stay in the cache.
"""

import numpy as np

cimport cython
from libc.stdint cimport INT8_MAX, INT8_MIN, INT16_MAX, INT32_MIN, int8_t
from libc.string cimport memset

from fasttag._chain.features.describer cimport BOUNDARY, TaggedWord
from fasttag._chain.predict.template_table cimport TemplateGroup, WordTemplate
from fasttag._chain.predict.weight_rows cimport Piece, prefetch_row
from fasttag._sparse.name_index cimport NAME_PADDING, Name, name_at
from fasttag._sparse.vector cimport (
    LABEL_BITS, LABEL_MASK, LANES, MAX_ROWS, NO_CANDIDATE, NO_SCORE, OPEN, SHORTS, candidate_row,
    kernels, round_up, row_offsets
)

cdef enum:
    LINE = 64
    LONG_ROW = 128  # bytes
    EVERY_LABEL = 1 << 28  # a beam

cdef int32_t[GROUP] FIRST_WORDS = list(range(GROUP))


@cython.final
cdef class Records:
    """Finds each token's record, and writes those of new words. Each thread needs one.

    Candidates are within `beam` of the best. With None, or with rows of parts, there are none, and
    the word has a row of its own scores. `leads` is as in `WordScorer`.
    """

    def __init__(self, TemplateTable table, Gates gates, Vocab vocab, beam, leads):
        features, tree = table.model.features, table.model.labels.tree
        self.table, self.gates, self.vocab = table, gates, vocab
        self.leads = np.full((2, tree.n_labels), EVERY_LABEL, np.int32) if leads is None else leads
        self.has_candidates = beam is not None and table.weights.by_label
        self.beam = min(beam or 0, EVERY_LABEL)
        n_groups, width = table.groups.size(), table.weights.width
        self.n_neighbours = n_groups - 1
        self.has_byte_rows = (
            self.has_candidates and table.weights.is_in_bytes and self.n_neighbours == MAX_ROWS
        )
        self.row_size = width if self.has_byte_rows else width * sizeof(int16_t)
        # Single rows are shared more often, but a short one is quicker to sum than to find.
        step = 1 if self.row_size >= LONG_ROW else n_groups
        for first in range(self.has_candidates, n_groups, step):
            self.bundles.push_back(Bundle(first, min(first + step, n_groups)))
        self.candidates.resize(round_up(tree.n_labels, SHORTS) + LANES)
        self.cache = WordCache(
            vocab, table.record_size, features.layers, table.model.tag_values,
            len(features.layers) + 2 * (table.model.trigrams is not None),
            n_groups * (width * sizeof(int16_t) + LINE) + LINE,
        )
        self.describer = Describer(features.vocabulary)
        self.summed = NameIndex()
        self.values.resize(GROUP * self.describer.n_attributes, BOUNDARY)
        self.codes.resize(GROUP * table.word_templates.size() + NAME_PADDING)
        self.terms.resize(self.codes.size() * table.groups.size())
        self.own_scores.resize(GROUP * width + LINE)  # `keep_best` reads past a row's end
        self.wide_rows.resize(self.has_byte_rows * GROUP * MAX_ROWS * width)

        self.arena = Arena()
        self.boundary = <Record*>self.arena.allocate(table.record_size + n_groups * self.row_size)
        cdef char* rows = <char*>self.boundary + table.record_size
        self._sum_classes(rows, 1, Bundle(self.has_candidates, n_groups))
        self._point_at(self.boundary, rows, Bundle(self.has_candidates, n_groups))
        self._write_kept(self.boundary, self.values.data())

    cdef int find(self, Py_ssize_t start, int n, Record** records) except -1 nogil:
        """Point at the records of n tokens of the cache's batch, and return how many are new.

        They last until the next call.
        """
        return self._add_new(self.cache.find(start, n, <char**>records))

    cdef int find_some(
        self, Py_ssize_t start, const int32_t* chosen, int n, Record** records
    ) except -1 nogil:
        """Do as `find` does for the tagged tokens that lie so far after `start`, in order."""
        return self._add_new(self.cache.find_some(start, chosen, n, <char**>records))

    cdef inline int _add_new(self, int n) except -1 nogil:
        cdef int first = 0
        while first < n:
            self._add(self.cache.new_records + first, min(n - first, GROUP))
            first += GROUP
        return n

    cdef int _add(self, const NewRecord* words, int n) except -1 nogil:
        """Write the records of a group of words. Each step prefetches what a later one reads."""
        cdef TaggedWord[GROUP] tagged
        cdef Bundle bundle
        cdef Name text
        cdef int i
        for i in range(n):
            text = self.vocab.word(words[i].word)
            tagged[i] = TaggedWord(text.data, text.size, words[i].values)
        self.describer.describe(tagged, n, self.values.data())
        self._find_codes(n, 0)
        for bundle in self.bundles:
            self._find_rows(words, n, bundle)
        for i in range(n):
            (<Record*>words[i].record).label = OPEN
        if self.has_candidates:
            self._find_candidates(words, n)
        for i in range(n):
            self._write_kept(
                <Record*>words[i].record, &self.values[i * self.describer.n_attributes]
            )
        return 0

    cdef void _find_codes(self, int n, int first) noexcept nogil:
        """Write the codes of the rows of the n words in `values`, from the `first` template's."""
        cdef const int32_t* values = self.values.data()
        cdef int32_t* codes = self.codes.data()
        cdef const char* rows = self.table.weights.dense
        cdef const Piece* pieces = self.table.weights.pieces.data()
        cdef const WordTemplate* templates = self.table.word_templates.data()
        cdef Py_ssize_t k, n_codes = self.table.word_templates.size()
        for _ in range(n):
            for k in range(first, n_codes):
                codes[k] = templates[k].codes[
                    <Py_ssize_t>values[templates[k].column] * templates[k].stride
                ]
                prefetch_row(rows, pieces, codes[k])
            values, codes = values + self.describer.n_attributes, codes + n_codes

    cdef int _find_rows(self, const NewRecord* words, int n, Bundle bundle) except -1 nogil:
        """Point each word at its rows of a bundle, summing those that no word has had."""
        if self.epoch != self.vocab.epoch:
            self.epoch = self.vocab.epoch
            self.summed.reset(0)
            self.sums.clear()
        cdef Name[GROUP] keys
        cdef int32_t[GROUP] new
        cdef char* new_rows = self.vocab.allocate(0, LINE // 2)  # which lie end to end
        cdef TemplateGroup last = self.table.groups[bundle.stop - 1]
        cdef int i, k, n_new = 0, n_codes = self.table.word_templates.size()
        cdef int first = self.table.groups[bundle.first].first
        cdef Py_ssize_t size = (bundle.stop - bundle.first) * self.row_size
        for i in range(n):
            keys[i] = name_at(
                <const char*>&self.codes[i * n_codes + first],
                (last.first + last.size - first) * sizeof(int32_t),
            )
            self.summed.prefetch_slot(&keys[i])
        for i in range(n):
            k = self.summed.intern(&keys[i])
            if k == <int>self.sums.size():
                self.sums.push_back(self.vocab.allocate(size, 1))
                self.vocab.charge(LINE + 2 * keys[i].size)
                new[n_new] = i
                n_new += 1
            self._point_at(<Record*>words[i].record, self.sums[k], bundle)
        if n_new:
            self._write_rows(new_rows, new, n_new, bundle)
        return 0

    cdef inline void _point_at(
        self, Record* record, const char* rows, Bundle bundle
    ) noexcept nogil:
        cdef int group
        for group in range(bundle.first, bundle.stop):
            if group == 0:
                record.own_row = <const int16_t*>rows
            else:
                row_offsets(record)[group - 1] = rows - <char*>record
            rows += self.row_size

    cdef void _sum_classes(self, char* rows, int n, Bundle bundle) noexcept nogil:
        """Write a bundle's rows for the first n words in `values`."""
        self._find_codes(n, self.table.groups[0].size if bundle.first else 0)
        self._write_rows(rows, FIRST_WORDS, n, bundle)

    cdef inline void _write_rows(
        self, char* rows, const int32_t* words, int n, Bundle bundle
    ) noexcept nogil:
        """Write a bundle's rows for each of n words, end to end."""
        cdef int16_t* sums = self.wide_rows.data() if self.has_byte_rows else <int16_t*>rows
        cdef Py_ssize_t i, width = self.table.weights.width
        self._sum_rows(sums, words, n, bundle)
        for i in range(self.has_byte_rows * n * (bundle.stop - bundle.first)):
            narrow(<int8_t*>rows + i * width, sums + i * width, width)

    cdef void _sum_rows(
        self, int16_t* sums, const int32_t* words, int n, Bundle bundle
    ) noexcept nogil:
        cdef const TemplateGroup* groups = self.table.groups.data() + bundle.first
        cdef const int32_t* codes = self.codes.data()
        cdef int32_t* terms = self.terms.data()
        cdef int i, g, k, n_terms = 0, n_groups = bundle.stop - bundle.first
        cdef int n_codes = self.table.word_templates.size()
        for g in range(n_groups):
            n_terms = max(n_terms, groups[g].size)
        for k in range(n_terms):
            for g in range(n_groups):
                for i in range(n):
                    terms[i * n_groups + g] = (
                        codes[words[i] * n_codes + groups[g].first + k] if k < groups[g].size else 0
                    )
            terms += n * n_groups
        n *= n_groups
        memset(sums, 0, n * self.table.weights.width * sizeof(int16_t))
        self.table.weights.add(sums, self.terms.data(), n_terms, n, n)

    cdef void _find_candidates(self, const NewRecord* words, int n) noexcept nogil:
        cdef int i, size
        cdef int16_t* scores = self.own_scores.data()
        cdef const uint8_t* mask
        cdef char* overflow
        self._sum_rows(scores, FIRST_WORDS, n, Bundle(0, 1))
        for i in range(n):
            mask = self.gates.mask(self.gates.by_flags[0][self.vocab.lexemes[words[i].word].flags])
            size = self._keep_best(i, self.beam, mask) or self._keep_best(i, EVERY_LABEL, mask)
            overflow = self.vocab.allocate(self.overflow_size(size), LINE // 2)
            self._write_candidates(<Record*>words[i].record, self.candidates.data(), size, overflow)

    cdef inline int _keep_best(self, int word, int32_t beam, const uint8_t* mask) noexcept nogil:
        """List in `candidates` the labels near a word's best that the mask allows."""
        cdef int32_t* candidates = self.candidates.data()
        cdef int i, n, n_allowed = 0
        n = kernels.keep_best(
            candidates, &self.own_scores[word * self.table.weights.width],
            self.table.weights.n_columns, beam
        )
        for i in range(n if mask else 0):
            candidates[n_allowed] = candidates[i]
            n_allowed += mask[candidates[i] & LABEL_MASK]
        return n_allowed if mask else n

    cdef void _write_candidates(
        self, Record* record, const int32_t* candidates, int n, char* overflow
    ) noexcept nogil:
        """Give a record n candidates. Any row of them goes to `overflow`. It reads LANES more."""
        cdef int32_t best = INT32_MIN, second = INT32_MIN
        cdef int i, width = self.table.weights.width
        record.own_row, record.n_candidates = <int16_t*>overflow, n
        cdef int16_t* row = <int16_t*>candidate_row(record, width)
        if row:
            for i in range(width):
                row[i] = NO_SCORE
            for i in range(n):
                row[candidates[i] & LABEL_MASK] = candidates[i] >> LABEL_BITS
        else:
            for i in range(LANES):
                record.lanes[i] = NO_CANDIDATE ^ (NO_CANDIDATE ^ candidates[i]) & -<int32_t>(i < n)
        for i in range(n):
            second, best = max(second, min(best, candidates[i])), max(best, candidates[i])
        cdef int32_t label = best & LABEL_MASK, gap = (best >> LABEL_BITS) - (second >> LABEL_BITS)
        cdef bint is_settled = (n == 1) | (gap > self.leads[0, label])
        record.label = label if is_settled else ~min(self.leads[1, label], INT16_MAX - 1)

    cdef void _write_kept(self, Record* record, const int32_t* values) noexcept nogil:
        cdef KeptAttribute kept
        for kept in self.table.kept:
            keep(record, kept, values[kept.column])


cdef inline void narrow(int8_t* out, const int16_t* scores, Py_ssize_t width) noexcept nogil:
    """Write a row in bytes. Only the gaps between its labels count, and those are cut to 255."""
    cdef int16_t top = 0, bottom = 0
    cdef Py_ssize_t i
    for i in range(width):
        top, bottom = max(top, scores[i]), min(bottom, scores[i])
    cdef int16_t shift = max(top - INT8_MAX, min(bottom - INT8_MIN, 0))
    cdef int16_t lowest = INT8_MIN + shift
    for i in range(width):
        out[i] = max(scores[i], lowest) - shift
