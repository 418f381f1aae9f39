"""One thread's work for the lemma stage. Each word with its tags is worked out once.

A column lists only its own batch's lemmas, so that a result keeps no others alive.
"""

from fasttag._formats.sentence import LEMMA

cimport cython
from cpython.list cimport PyList_GET_ITEM
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport HAS_LETTERS, TokenBatch
from fasttag._batches.column cimport Column, new_column
from fasttag._lemmas.guesser cimport Tags
from fasttag._lemmas.lemmatiser cimport GROUP, MAX_CONTEXT, Lemma, Lemmatiser
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work
from fasttag._sparse.name_index cimport Name, name_at
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.utf8 cimport read_text
from fasttag._words.vocab cimport MAX_BLOCK, Vocab
from fasttag._words.word_cache cimport NewRecord, WordCache

cdef enum:
    AHEAD = 16  # strings that are prefetched
    STRING_BYTES = 72  # of a Python string, and its place in a list

cdef struct CachedLemma:
    int32_t lemma  # its place in `lemmas`, or ~choice where the words that follow decide
    int32_t id  # in the column of the last batch that had it
    int64_t batch_number


@cython.final
cdef class LemmaAnnotator:
    cdef Lemmatiser lemmatiser
    cdef Vocab vocab
    cdef WordCache cache
    cdef list lemmas
    cdef int64_t epoch, batch_number, work
    cdef Py_ssize_t n_lemmas  # with those that have no string yet

    # For the batch: the lemmas that have no string yet, those of one token each, and for each id
    # of the column, a place in `lemmas` or ~place in `uncached`.
    cdef TokenBatch batch, pending, uncached
    cdef vector[int32_t] places

    def __init__(self, model, tuple reads, Vocab vocab not None):
        parts, labels = model.part_numbers, model.label_numbers
        self.lemmatiser, self.vocab = Lemmatiser(model), vocab
        self.cache = WordCache(
            vocab,
            sizeof(CachedLemma),
            reads,
            lambda tags: (parts.get(tags[0], -1), labels.get(tags, -1)),
            sizeof(Tags) // sizeof(int32_t),
            STRING_BYTES,
        )
        self.pending, self.uncached = TokenBatch(), TokenBatch()

    def annotate(self, TokenBatch batch not None):
        cdef Column column = new_column(batch.count_tokens(), None)
        cdef Py_ssize_t i
        self.cache.set_batch(batch)
        self.batch = batch
        if self.epoch != self.vocab.epoch:
            self.epoch, self.lemmas, self.n_lemmas = self.vocab.epoch, [], 0
        with nogil:
            if not batch.has_lexemes():
                self.vocab.read(batch)
            self._write_ids(column.values)
        for i in range(self.pending.count_tokens()):
            self.lemmas.append(read_text(self.pending.token(i), self.pending.token_size(i)))
        column.tags = self._list_lemmas()
        if self.epoch != self.vocab.epoch:  # `lemmas` has some from before it was emptied
            self.vocab.empty()
            self.lemmas = None
        self.cache.set_batch(None)
        self.batch = None
        return {LEMMA: column}

    cdef list _list_lemmas(self):
        cdef list lemmas = []
        cdef Py_ssize_t i, place, n = self.places.size()
        for i in range(-AHEAD, n):
            if i + AHEAD < n and self.places[i + AHEAD] >= 0:
                prefetch(PyList_GET_ITEM(self.lemmas, self.places[i + AHEAD]))
            if i >= 0:
                place = self.places[i]
                lemmas.append(self.lemmas[place] if place >= 0 else self.uncached.word(~place))
        return lemmas

    cdef int _write_ids(self, int32_t* ids) except -1 nogil:
        cdef CachedLemma* records[MAX_BLOCK]
        cdef CachedLemma* record
        cdef Py_ssize_t token, sentence = 0, start = 0
        cdef int n, first, n_new
        self.batch_number += 1
        self.pending.clear()
        self.uncached.clear()
        self.places.clear()
        while start < self.batch.count_tokens():
            n = min(self.batch.count_tokens() - start, MAX_BLOCK)
            count_work(&self.work, n * TOKEN_WORK)
            first, n_new = 0, self.cache.find(start, n, <char**>records)
            while first < n_new:
                self._add(self.cache.new_records + first, min(n_new - first, GROUP))
                first += GROUP
            for first in range(n):
                prefetch(records[first])
            for token in range(start, start + n):
                record = records[token - start]
                if record.lemma < 0 or self.batch.has_foreign:
                    while self.batch.sentence_starts[sentence + 1] <= token:
                        sentence += 1
                    if self._add_uncached(record, token, sentence):
                        ids[token] = self.places.size() - 1
                        continue
                if record.batch_number != self.batch_number:
                    record.batch_number, record.id = self.batch_number, self.places.size()
                    self.places.push_back(record.lemma)
                ids[token] = record.id
            start += n
        return 0

    cdef int _add(self, const NewRecord* new, int n) except -1 nogil:
        cdef Name[GROUP] words
        cdef Tags[GROUP] tags
        cdef Lemma[GROUP] lemmas
        cdef int i
        for i in range(n):
            words[i], tags[i] = self._word(new[i].word), (<const Tags*>new[i].values)[0]
        self.lemmatiser.lemmatise(words, tags, n, lemmas)
        for i in range(n):
            (<CachedLemma*>new[i].record)[0] = CachedLemma(~lemmas[i].choice, 0, 0)
            if lemmas[i].choice < 0:
                (<CachedLemma*>new[i].record).lemma = self.n_lemmas
                self.n_lemmas += 1
                self.pending.add_token(lemmas[i].text.data, lemmas[i].text.size)
                self.vocab.charge(lemmas[i].text.size)
        return 0

    cdef bint _add_uncached(
        self, const CachedLemma* record, Py_ssize_t token, Py_ssize_t sentence
    ) except -1 nogil:
        """Add the token's lemma if its sentence decides it, and return whether that is so."""
        cdef bint is_foreign = (
            self.batch.sentence_info[sentence].is_foreign
            and self.batch.lexemes[token].flags & HAS_LETTERS != 0
        )
        if not is_foreign and record.lemma >= 0:
            return False
        cdef int32_t[MAX_CONTEXT + 1] scratch
        cdef Name[MAX_CONTEXT + 1] words
        cdef Tags[MAX_CONTEXT + 1] tags
        cdef int i, n = min(self.batch.sentence_starts[sentence + 1] - token, MAX_CONTEXT + 1)
        n = 1 if is_foreign else n
        cdef const int32_t* ids = self.vocab.ids_of(self.batch, token, n, scratch)
        for i in range(n):
            words[i] = self._word(ids[i])
            tags[i] = (<const Tags*>self.cache.values.data())[
                self.cache.numbers[self.cache.column.values[token + i]]
            ]
        cdef Name lemma = words[0]
        if not is_foreign:
            lemma = self.lemmatiser.choose(~record.lemma, &words[1], &tags[1], n - 1)
        self.places.push_back(~self.uncached.count_tokens())
        self.uncached.add_token(lemma.data, lemma.size)
        return True

    cdef inline Name _word(self, int32_t index) noexcept nogil:
        cdef Name word = self.vocab.word(index)
        return name_at(word.data, word.size)
