"""Word scores from templates: the inner loop of tagging.

The first time that a word is met, all that depends on it alone is summed into one 16-bit row for
each offset. After that a token costs one lookup for the word, one for each template across words,
and a vector addition for each row. Tokens go through each step a window at a time, prefetching what
the next step reads, so that cache misses overlap.
"""

import numpy as np

cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from fasttag._sparse.key_index cimport KeySlot, find_from
from fasttag._sparse.name_index cimport Name, NameIndex, name_at, prefetch, scramble
from fasttag._sparse.vector cimport kernels, round_up
from fasttag._tagging.describer cimport Describer
from fasttag._tagging.label_tree cimport LabelTree, score_labels
from fasttag._tagging.lattice cimport LEAD, Lattice
from fasttag._tagging.row_table cimport Atom, Entry, Lookup, Lookups, RowTable
from fasttag._tagging.scorer cimport Scorer
from fasttag._tagging.spelling cimport casing_of
from fasttag._text.batch cimport TokenBatch

cdef enum:
    WINDOW = 128
    # The cache of words is emptied when it reaches any of these sizes.
    MAX_WORDS = 1 << 18
    MAX_RECORD_BYTES = 1 << 26
    MAX_TEXT_BYTES = 1 << 23
    BOUNDARY = 1
    FIRST_VALUE = 2

cdef struct Search:
    const KeySlot* slot
    uint64_t key

cdef struct SparseRow:
    const Entry* entries
    Py_ssize_t target  # which sum it belongs to


@cython.final
cdef class WordScorer(Scorer):
    """A word's record is its shared values and then its rows. Record 0 is the boundary's."""

    cdef public TokenBatch batch
    cdef TokenBatch own_batch
    cdef RowTable table
    cdef LabelTree tree
    cdef Describer describer
    cdef NameIndex words
    cdef char[::1] records
    cdef Py_ssize_t record_size, capacity
    cdef vector[Name] names
    cdef vector[const char*] window
    cdef vector[int32_t] word_values, shared_values, sums, nodes, label_scores
    cdef vector[Search] searches
    cdef vector[const int16_t*] rows
    cdef vector[SparseRow] sparse_rows

    def __init__(self, RowTable table):
        self.table = table
        self.tree = table.model.labels.tree
        self.describer = Describer(table.model.features.vocabulary)
        self.batch = self.own_batch = TokenBatch()
        self.words = NameIndex()
        self.record_size = round_up(
            4 * table.n_shared + 2 * table.n_parts * table.offsets.size(), 4
        )
        self.capacity = min(MAX_WORDS, max(MAX_RECORD_BYTES // self.record_size, 4 * WINDOW))
        self.records = np.empty((self.capacity + 2) * self.record_size + 16, np.int8)

        cdef int span = WINDOW + 2 * table.reach
        cdef int n_rows = max(
            WINDOW * (table.offsets.size() + table.across_words.templates.size()),
            table.of_word.templates.size(),
        )
        self.names.resize(span)
        self.window.resize(span)
        self.shared_values.resize(span * table.n_shared)
        self.searches.resize(n_rows)
        self.rows.resize(n_rows)
        self.sparse_rows.resize(n_rows + 1)
        self.sums.resize(WINDOW * table.width)
        self.nodes.resize(self.tree.inner.size())
        self.label_scores.resize(round_up(self.tree.n_labels, 8))
        self.word_values.resize(self.describer.n_attributes, BOUNDARY)
        self._write_record(&self.records[0])

    cdef void clear(self) noexcept:
        self.batch = self.own_batch
        self.batch.clear()

    cdef int add(self, object tokens, Py_ssize_t index) except -1:
        return self.batch.add_sentence(tokens, index)

    cdef Py_ssize_t count_sentences(self) noexcept nogil:
        return self.batch.count_sentences()

    cdef Py_ssize_t sentence_start(self, Py_ssize_t sentence) noexcept nogil:
        return self.batch.sentence_starts[sentence]

    cdef int score(self, Py_ssize_t sentence, double* scores, Py_ssize_t width) except -1 nogil:
        cdef Py_ssize_t first = self.sentence_start(sentence), end = first + self.length(sentence)
        cdef int t, label, casing = casing_of(self.batch, sentence)
        cdef const int32_t* row
        cdef Py_ssize_t start = first
        while start < end:
            for t in range(self._sum_window(first, start, end, casing)):
                row = self._label_scores(t)
                for label in range(self.tree.n_labels):
                    scores[label] = row[label]
                scores += width
            start += WINDOW
        return 0

    cdef int propose(
        self, Py_ssize_t sentence, Lattice lattice, double beam, int limit
    ) except -1 nogil:
        """Prunes in integers, and writes only the scores that pass."""
        if lattice.transitions.is_local:  # the normaliser needs them all
            return Scorer.propose(self, sentence, lattice, beam, limit)
        cdef Py_ssize_t first = self.sentence_start(sentence), end = first + self.length(sentence)
        cdef int t, n, n_labels = self.tree.n_labels, casing = casing_of(self.batch, sentence)
        cdef int32_t gap = <int32_t>min(beam, 1e9)
        cdef Py_ssize_t start = first
        lattice.begin(end - first)
        cdef int64_t* ends = &lattice.starts[LEAD + 1]
        cdef int64_t size = LEAD
        while start < end:
            lattice.make_room(size + WINDOW * min(limit, n_labels) + n_labels)
            for t in range(self._sum_window(first, start, end, casing)):
                n = kernels.keep_best(
                    &lattice.labels[size], &lattice.scores[size], self._label_scores(t), n_labels,
                    gap
                )
                size += n if n <= limit else lattice.keep_at_most(size, n, limit)
                ends[start - first + t] = size
            start += WINDOW
        return 0

    cdef inline const int32_t* _label_scores(self, int t) noexcept nogil:
        cdef int32_t* parts = &self.sums[t * self.table.width]
        if self.tree.is_flat:
            return parts
        score_labels(self.tree, parts, self.nodes.data(), self.label_scores.data())
        return self.label_scores.data()

    cdef int _sum_window(
        self, Py_ssize_t first, Py_ssize_t start, Py_ssize_t end, int casing
    ) except -1 nogil:
        """Score the parts of the tokens from `start` on; return how many tokens that was."""
        cdef int n = min(end - start, WINDOW), reach = self.table.reach
        self._find_words(first, start - reach, start + n + reach, end)

        cdef int t, k, n_shared = self.table.n_shared, casing_column = self.table.casing_column
        cdef const char** window = self.window.data()
        cdef int32_t* values = self.shared_values.data()
        for t in range(n + 2 * reach):
            for k in range(0, n_shared, 4):
                memcpy(values + t * n_shared + k, window[t] + 4 * k, 16)
            values[t * n_shared + casing_column] = FIRST_VALUE + casing

        cdef int n_offsets = self.table.offsets.size()
        cdef int n_across = self.table.across_words.templates.size()
        cdef int n_rows = n_across + n_offsets
        cdef const int16_t** rows = self.rows.data()
        cdef const int* offsets = self.table.offsets.data()
        cdef Py_ssize_t row_size = 2 * self.table.n_parts
        self._start_searches(self.table.across_words, values + reach * n_shared, n, n_shared)
        for t in range(n):
            for k in range(n_offsets):
                rows[t * n_rows + n_across + k] = <const int16_t*>(
                    window[t + reach + offsets[k]] + 4 * n_shared + k * row_size
                )
        self._add_rows(self.searches.data(), n_across, n_rows, n, self.sums.data())
        return n

    cdef int _find_words(
        self, Py_ssize_t first, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t end
    ) except -1 nogil:
        """Point the window at the records of these tokens, or outside the sentence, at record 0."""
        if (
            self.words.size() + stop - start > self.capacity
            or self.words.starts.back() > MAX_TEXT_BYTES
        ):
            self.words.reset(self.words.size())
        cdef char* records = &self.records[0]
        cdef char* record
        cdef const char** window = self.window.data() - start
        cdef Name* names = self.names.data() - start
        cdef Py_ssize_t i, line, record_size = self.record_size
        cdef int32_t word
        for i in range(start, first):
            window[i] = records
        for i in range(end, stop):
            window[i] = records
        start, stop = max(start, first), min(stop, end)
        for i in range(start, stop):
            names[i] = name_at(self.batch.token(i), self.batch.token_size(i))
            self.words.expect(&names[i])
        for i in range(start, stop):
            word = self.words.find(&names[i])
            if word < 0:
                self.describer.describe(names[i].data, names[i].size, self.word_values.data())
                word = self.words.intern(&names[i])
                self._write_record(records + (word + 1) * record_size)
            window[i] = record = records + (word + 1) * record_size
            for line in range(0, min(record_size, 768) + 32, 64):
                prefetch(record + line)
        return 0

    cdef void _write_record(self, char* record) noexcept nogil:
        """Sum the rows of the word in `word_values`."""
        cdef int k, part, n, n_parts = self.table.n_parts
        for k in range(<int>self.table.shared_attributes.size()):
            (<int32_t*>record)[k] = self.word_values[self.table.shared_attributes[k]]
        self._start_searches(self.table.of_word, self.word_values.data(), 1, 0)
        cdef int16_t* row = <int16_t*>(record + 4 * self.table.n_shared)
        cdef int32_t* sums = self.sums.data()
        cdef const int* starts = self.table.offset_starts.data()
        for k in range(<int>self.table.offsets.size()):
            n = starts[k + 1] - starts[k]
            self._add_rows(self.searches.data() + starts[k], n, n, 1, sums)
            for part in range(n_parts):
                row[k * n_parts + part] = sums[part]

    cdef inline void _start_searches(
        self, Lookups lookups, const int32_t* values, int n_tokens, int n_values
    ) noexcept nogil:
        """Work out each template's key for each token, and prefetch its slot."""
        cdef Search* search = self.searches.data()
        cdef const Lookup* templates = lookups.templates.data()
        cdef const Atom* atom
        cdef const Atom* last
        cdef uint64_t key, bit, may_have
        cdef int _, k, n_templates = lookups.templates.size()
        for _ in range(n_tokens):
            atom = lookups.atoms.data()
            for k in range(n_templates):
                key, last = 0, atom + templates[k].n_atoms
                while True:
                    key += values[atom[0].place] * atom[0].stride
                    key += values[atom[1].place] * atom[1].stride
                    atom += 2
                    if atom == last:
                        break
                bit = scramble(key) >> (templates[k].shift - 3)
                may_have = templates[k].filter[bit >> 3] >> (bit & 7) & 1
                # Any slot will say that a key is absent, and the first is in the cache.
                search.slot = templates[k].slots + (bit >> 3 & -may_have)
                search.key = key
                prefetch(search.slot)
                search += 1
            values += n_values

    cdef inline void _add_rows(
        self, const Search* search, int n_searches, int n_rows, int n_sums, int32_t* sums
    ) noexcept nogil:
        """Each sum is of n_rows rows: those that its searches find, and the rest of its `rows`."""
        cdef const int16_t* dense = self.table.dense
        cdef const Entry* entries = self.table.entries
        cdef const int16_t** rows = self.rows.data()
        cdef SparseRow* sparse = self.sparse_rows.data()
        cdef Py_ssize_t stride = self.table.stride, width = self.table.width
        cdef int32_t code, n_dense = self.table.n_dense
        cdef bint is_sparse, has_sparse = self.table.has_sparse
        cdef int s, k
        for s in range(n_sums):
            for k in range(n_searches):
                code = find_from(search.slot, search.key) + 1
                search += 1
                if has_sparse:
                    is_sparse = code > n_dense
                    sparse.entries = entries + ((code - n_dense) & -<int32_t>is_sparse)
                    sparse.target = s * width
                    prefetch(sparse.entries)
                    sparse += is_sparse
                    code &= <int32_t>is_sparse - 1
                rows[k] = dense + code * stride
                prefetch(rows[k])
            rows += n_rows
        kernels.sum_rows(sums, self.rows.data(), n_rows, n_sums, width)
        while sparse != self.sparse_rows.data():
            sparse -= 1
            for k in range(1, sparse.entries.part + 1):
                sums[sparse.target + sparse.entries[k].part] += sparse.entries[k].weight
