"""Where a stage keeps its record of each word, or of each word with the tags that the stage reads.

So a template that reads an earlier layer costs what one that reads a suffix does.
"""

import numpy as np

from fasttag._batches.column import zipped
from fasttag._formats.model_file import require

cimport cython
from libc.stdint cimport UINT16_MAX, uint64_t

from fasttag._sparse.platform cimport prefetch
from fasttag._words.vocab cimport MANY_WORDS

cdef enum:
    SLOT_BYTES = 24  # a record's share of the tables
    MAX_TAG_NUMBERS = 1 << 16


@cython.final
cdef class Directory:
    """Several caches share a row for each word, so a rare word costs them one cache miss in all."""


@cython.final
cdef class WordCache:
    """Finds a stage's records, and gives room for new ones.

    `values_of` turns a tuple of tags, one for each of `layers`, into `n_values` integers.
    With each new record, its owner may take up to `extra_bytes` more from the vocabulary.
    """

    def __init__(
        self,
        Vocab vocab not None,
        Py_ssize_t record_size,
        tuple layers,
        values_of,
        int n_values,
        Py_ssize_t extra_bytes=0,
    ):
        self.vocab, self.record_size, self.extra_bytes = vocab, record_size, extra_bytes
        self.alignment = min(record_size & -record_size, 64)
        self.layers, self.values_of, self.n_values = layers, values_of, n_values
        self.others, self.tag_numbers, self.tag_lists = KeyIndex(), {}, [None] * len(layers)
        if vocab.directory is None or (<Directory>vocab.directory).n_columns == N_COLUMNS:
            vocab.directory = Directory()
        self.directory = vocab.directory
        self.own = self.directory.n_columns
        self.directory.n_columns += 1
        self.ready_memory = vocab.records
        self.ready_offsets, self.ready_tags = np.empty(0, np.int32), []

    cdef int set_ready(self, char* memory, offsets) except -1:
        """Take the even offset, or -1, of the record of each of the first ready words.

        If the stage reads tags, these are for the first ready pairs of a word and a label.
        """
        ready = self.vocab.ready
        if ready is None:
            return 0
        require(set(self.layers) <= set(ready.tags), "its ready words lack a layer")
        n_ready = len(ready.labels if self.layers else ready)
        require(len(offsets) <= n_ready, "it has more ready records than ready words")
        self.ready_memory, self.ready_offsets = memory, offsets
        self.n_ready_labels, self.ready_labels = ready.n_labels, ready.labels
        n_labels = len(next(iter(ready.tags.values())))
        self.ready_tags = list(zip(*map(ready.tags.get, self.layers))) or [()] * n_labels
        self._number_tags(self.ready_tags)
        self.ready_numbers = self.numbers
        return 0

    cdef int set_batch(self, TokenBatch batch) except -1:
        """Work on this batch, or on none, and number the tuples of tags that it has."""
        self.batch, self.column = batch, None
        if batch is None or not self.layers:
            return 0
        cdef Column column, first = None
        cdef bint share_ids = True, is_known = True
        cdef Py_ssize_t i
        for i in range(len(self.layers)):
            column = batch.columns[self.layers[i]]
            first = column if i == 0 else first
            if column.size != batch.count_tokens():
                raise ValueError("a column must have one of its tags for each token")
            share_ids &= column.memory is first.memory
            is_known &= column.tags is self.tag_lists[i]
        self.column = first
        if share_ids and is_known and len(first.tags) == <Py_ssize_t>self.numbers.size():
            return 0
        columns = [batch.columns[layer] for layer in self.layers]
        if share_ids:
            self.tag_lists = [column.tags for column in columns]
            return self._number_tags(zip(*self.tag_lists))
        self.column, self.tag_lists = zipped(columns), [None] * len(columns)
        return self._number_tags(self.column.tags)

    cdef int find(self, Py_ssize_t start, int n, char** records) except -1 nogil:
        """Point at the records of n tokens, and return how many are in `new_records`."""
        cdef int32_t[MAX_BLOCK] scratch
        cdef const int32_t* ids = NULL
        if self.column is not None:
            ids = self.column.values + start
        return self._find(self._words_at(start, n, scratch), ids, n, records)

    cdef int find_some(
        self, Py_ssize_t start, const int32_t* chosen, int n, char** records
    ) except -1 nogil:
        """Do as `find` does for the tagged tokens that lie so far after `start`, in order."""
        cdef int32_t[MAX_BLOCK] scratch, words, ids
        cdef const int32_t* all_words = self._words_at(start, chosen[n - 1] + 1, scratch)
        cdef const int32_t* all_ids = self.column.values + start
        cdef Py_ssize_t i
        for i in range(n):
            words[i], ids[i] = all_words[chosen[i]], all_ids[chosen[i]]
        return self._find(words, ids, n, records)

    cdef inline const int32_t* _words_at(
        self, Py_ssize_t start, int n, int32_t* scratch
    ) except NULL nogil:
        """Return the ids of n tokens' words, and make room for a record of each."""
        self.vocab.make_room(n * (self.record_size + self.alignment + self.extra_bytes))
        if self.epoch != self.vocab.epoch:
            self._start_epoch()
        cdef const int32_t* words = self.vocab.ids_of(self.batch, start, n, scratch)
        if <Py_ssize_t>self.directory.rows.size() < self.vocab.words.size():
            self.directory.rows.resize(self.vocab.words.size())
        return words

    cdef int _find(
        self, const int32_t* words, const int32_t* ids, Py_ssize_t n, char** records
    ) except -1 nogil:
        """`ids` are the tokens' in the column, or NULL if there is none."""
        cdef const FirstRecords* rows = self.directory.rows.data()
        cdef const int32_t* numbers = self.numbers.data()
        cdef int[MAX_BLOCK + 1] misses
        cdef char* bases[2]
        cdef char* record
        cdef Py_ssize_t i, k, n_misses = 0, own = self.own
        cdef int n_new = 0
        cdef int32_t offset
        bases[0], bases[1] = self.vocab.records, self.ready_memory - 1  # as its offsets are odd
        for i in range(n):
            prefetch(rows + words[i])
        for i in range(n):
            offset = rows[words[i]].offsets[own]
            record = records[i] = bases[offset & 1] + offset
            prefetch(record)
            misses[n_misses] = i
            n_misses += rows[words[i]].tags[own] != 1 + (numbers[ids[i]] if ids else 0)
        for k in range(n_misses if ids else 0):
            i = misses[k]
            prefetch(self.others.home(key_of(words[i], numbers[ids[i]])))
        for k in range(n_misses):
            i = misses[k]
            offset = self._add(words[i], numbers[ids[i]] if ids else 0, &n_new)
            record = records[i] = bases[offset & 1] + offset
            prefetch(record)
        return n_new

    cdef int _start_epoch(self) except -1 nogil:
        """Forget every record but the ready ones."""
        cdef Py_ssize_t word, pair = 0, stop, n_pairs = self.ready_offsets.shape[0]
        for word in range(<Py_ssize_t>self.directory.rows.size() if self.epoch else 0):
            self.directory.rows[word].tags[self.own] = 0
        self.directory.rows.reserve(max(2 * self.vocab.n_ready, MANY_WORDS))
        self.directory.rows.resize(max(<Py_ssize_t>self.directory.rows.size(), self.vocab.n_ready))
        self.epoch, word = self.vocab.epoch, 0
        self.others.clear()
        self.others.reserve(n_pairs // 8 if self.n_values else 0)
        cdef int32_t tags
        while pair < n_pairs:
            stop = min(pair + (self.n_ready_labels[word] if self.n_values else 1), n_pairs)
            for pair in range(pair, stop):
                if self.ready_offsets[pair] >= 0:
                    tags = self.ready_numbers[self.ready_labels[pair]] if self.n_values else 0
                    self._put(word, tags, self.ready_offsets[pair] + 1)
            word, pair = word + 1, stop
        return 0

    cdef int _number_tags(self, tag_tuples) except -1:
        if len(self.tag_numbers) > MAX_TAG_NUMBERS + len(self.ready_tags):
            self.tag_numbers.clear()
            self.values.clear()
            self.vocab.empty()
            self._number_tags(self.ready_tags)
        self.numbers.clear()
        for tags in tag_tuples:
            values = tuple(self.values_of(tags))
            if values not in self.tag_numbers:
                self.tag_numbers[values] = len(self.tag_numbers)
                for value in values:
                    self.values.push_back(value)
            self.numbers.push_back(self.tag_numbers[values])
        return 0

    cdef inline int32_t _add(self, int32_t word, int32_t tags, int* n_new) except -1 nogil:
        """Return the offset of a record that was not its word's first, or is new."""
        cdef const FirstRecords* first = &self.directory.rows[word]
        cdef int32_t first_tags = first.tags[self.own] - 1, offset = -1
        if first_tags == tags:
            return first.offsets[self.own]
        if first_tags >= 0 or tags >= UINT16_MAX:
            offset = self.others.find(key_of(word, tags))
        if offset >= 0:
            return offset
        cdef char* record = self.vocab.allocate(self.record_size, self.alignment)
        self.vocab.charge(SLOT_BYTES * (1 if first_tags < 0 else 3))
        offset = record - self.vocab.records
        self._put(word, tags, offset)
        self.new_records[n_new[0]] = NewRecord(
            record, word, self.values.data() + tags * self.n_values
        )
        n_new[0] += 1
        return offset

    cdef inline int _put(self, int32_t word, int32_t tags, int32_t offset) except -1 nogil:
        cdef FirstRecords* first = &self.directory.rows[word]
        if first.tags[self.own] == 0 and tags < UINT16_MAX:
            first.tags[self.own], first.offsets[self.own] = tags + 1, offset
        else:
            self.others.put(key_of(word, tags), offset)
        return 0


cdef inline uint64_t key_of(int32_t word, int32_t tags) noexcept nogil:
    return <uint64_t>word << 32 | tags
