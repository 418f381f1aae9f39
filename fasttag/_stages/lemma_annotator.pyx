"""One thread's work for the lemma stage. Each word with its tags is worked out once.

A column lists only its own batch's lemmas, so that a result keeps no others alive.
"""

import numpy as np

from fasttag._formats.model_file import get_array
from fasttag._formats.sentence import LEMMA

cimport cython
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport HAS_LETTERS, Batch, TokenBatch
from fasttag._batches.column cimport Column, new_column
from fasttag._lemmas.guesser cimport Tags
from fasttag._lemmas.lemmatiser cimport GROUP, MAX_CONTEXT, Lemma, Lemmatiser
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work
from fasttag._sparse.name_index cimport Name, name_at
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.utf8 cimport read_text
from fasttag._stages.annotator cimport Annotator
from fasttag._words.vocab cimport MAX_BLOCK, N_STRINGS, ReadyWords, Vocab
from fasttag._words.word_cache cimport NewRecord, WordCache

cdef enum:
    STRING_BYTES = 80  # of a Python string, and its places here

# A lemma's id in the column of the last batch that had it.
cdef struct LastUse:
    int32_t batch_number, id


@cython.final
cdef class LemmaAnnotator(Annotator):
    """A word's record is its lemma's number, or ~choice where the words that follow decide.

    The ready words have the first numbers, and `lemmas` has the strings of the others.
    """

    cdef Lemmatiser lemmatiser
    cdef Vocab vocab
    cdef WordCache cache
    cdef ReadyWords ready
    cdef const int32_t[::1] ready_records
    cdef Py_ssize_t n_ready
    cdef list lemmas
    cdef vector[LastUse] last_uses  # by number, with those that have no string yet
    cdef int32_t batch_number
    cdef int64_t epoch, work

    # For the batch: the lemmas that have no string yet, those of one token each, and for each id
    # of the column, a lemma's number or ~place in `uncached`.
    cdef TokenBatch batch, pending, uncached
    cdef vector[int32_t] numbers
    cdef Py_ssize_t n_ids

    def __init__(self, model, tuple reads, Vocab vocab not None, ready=None):
        parts, labels = model.part_numbers, model.label_numbers
        self.lemmatiser, self.vocab = Lemmatiser(model), vocab
        self.cache = WordCache(
            vocab,
            sizeof(int32_t),
            reads,
            lambda tags: (parts.get(tags[0], -1), labels.get(tags, -1)),
            sizeof(Tags) // sizeof(int32_t),
        )
        self.pending, self.uncached = TokenBatch(), TokenBatch()
        if ready is not None and vocab.ready is not None:
            self.ready, self.n_ready = vocab.ready, len(vocab.ready)
            lemmas = get_array(ready, "lemmas", np.int32, below=self.n_ready + 1) - 1
            offsets = np.arange(len(lemmas), dtype=np.int32) * int(sizeof(int32_t))
            offsets[lemmas < 0] = -1
            self.ready_records = lemmas
            self.cache.set_ready(<char*>&self.ready_records[0], offsets)

    def ready_section(self, TokenBatch words not None):
        """Return each token's lemma as its number among the distinct words from 1, or else as 0."""
        self.annotate(words)
        distinct = dict.fromkeys(map(words.word, range(words.n_tokens)))
        numbers = {word: i for i, word in enumerate(distinct, 1)}
        lemmas = [
            numbers.get(lemma, 0) * (self.numbers[i] >= 0)
            for i, lemma in enumerate(words.columns[LEMMA].tags)
        ]
        return {"lemmas": np.array(lemmas)[words.columns[LEMMA].ids]}

    cdef int run(self, Batch batch, Py_ssize_t first_index) except -1:
        self.batch = <TokenBatch?>batch
        cdef Column column = new_column(self.batch.count_tokens(), None)
        cdef Py_ssize_t i
        self.cache.set_batch(self.batch)
        if self.batch_number == INT32_MAX:
            self.vocab.empty()
        if self.epoch != self.vocab.epoch:
            self.epoch, self.lemmas, self.batch_number = self.vocab.epoch, [], 0
            self.last_uses.reserve(2 * self.n_ready)
            self.last_uses.assign(self.n_ready, LastUse(0, 0))
        with nogil:
            if not self.batch.has_lexemes():
                self.vocab.read(self.batch)
            self._write_ids(column.values)
        for i in range(self.pending.count_tokens()):
            self.lemmas.append(read_text(self.pending.token(i), self.pending.token_size(i)))
        column.tags = self._list_lemmas()
        if self.epoch != self.vocab.epoch:  # `lemmas` has some from before it was emptied
            self.vocab.empty()
            self.lemmas = None
        self.cache.set_batch(None)
        self.batch = None
        batch.columns[LEMMA] = column
        return 0

    cdef list _list_lemmas(self):
        cdef list lemmas = PyList_New(self.n_ids)
        cdef Py_ssize_t i, number
        cdef Name text
        for i in range(self.n_ids):
            if 0 <= self.numbers[i] < self.n_ready:
                prefetch(self.vocab.word(self.numbers[i]).data)
        for i in range(self.n_ids):
            number = self.numbers[i]
            if 0 <= number < min(self.n_ready, N_STRINGS):
                lemma = self.ready.string(number)
            elif 0 <= number < self.n_ready:
                text = self.vocab.word(number)
                lemma = read_text(text.data, text.size)
            elif number >= 0:
                lemma = self.lemmas[number - self.n_ready]
            else:
                lemma = self.uncached.word(~number)
            Py_INCREF(lemma)
            PyList_SET_ITEM(lemmas, i, lemma)
        return lemmas

    cdef int _write_ids(self, int32_t* ids) except -1 nogil:
        cdef const int32_t* records[MAX_BLOCK]
        cdef LastUse* use
        cdef Py_ssize_t token, sentence = 0, start = 0
        cdef int n, first, n_new
        cdef int32_t number, is_new
        self.batch_number += 1
        self.pending.clear()
        self.uncached.clear()
        self.n_ids = 0
        while start < self.batch.count_tokens():
            n = min(self.batch.count_tokens() - start, MAX_BLOCK)
            count_work(&self.work, n * TOKEN_WORK)
            first, n_new = 0, self.cache.find(start, n, <char**>records)
            while first < n_new:
                self._add(self.cache.new_records + first, min(n_new - first, GROUP))
                first += GROUP
            if <Py_ssize_t>self.numbers.size() < self.n_ids + n:
                self.numbers.resize(2 * (self.n_ids + n))
            for first in range(n):
                prefetch(self.last_uses.data() + max(records[first][0], 0))
                prefetch(self.vocab.words.starts.data() + records[first][0])
            for token in range(start, start + n):
                number = records[token - start][0]
                if number < 0 or self.batch.has_foreign:
                    while self.batch.sentence_starts[sentence + 1] <= token:
                        sentence += 1
                    if self._add_uncached(number, token, sentence):
                        ids[token] = self.n_ids - 1
                        continue
                use = &self.last_uses[number]
                is_new = use.batch_number != self.batch_number
                ids[token] = use.id ^ (use.id ^ self.n_ids) & -is_new
                use[0], self.numbers[self.n_ids] = LastUse(self.batch_number, ids[token]), number
                self.n_ids += is_new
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
            (<int32_t*>new[i].record)[0] = ~lemmas[i].choice
            if lemmas[i].choice < 0:
                (<int32_t*>new[i].record)[0] = self.last_uses.size()
                self.last_uses.push_back(LastUse(0, 0))
                self.pending.add_token(lemmas[i].text.data, lemmas[i].text.size)
                self.vocab.charge(STRING_BYTES + lemmas[i].text.size)
        return 0

    cdef bint _add_uncached(
        self, int32_t number, Py_ssize_t token, Py_ssize_t sentence
    ) except -1 nogil:
        """Add the token's lemma if its sentence decides it, and return whether that is so."""
        cdef bint is_foreign = (
            self.batch.sentence_info[sentence].is_foreign
            and self.batch.lexemes[token].flags & HAS_LETTERS != 0
        )
        if not is_foreign and number >= 0:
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
            lemma = self.lemmatiser.choose(~number, &words[1], &tags[1], n - 1)
        self.numbers[self.n_ids] = ~self.uncached.count_tokens()
        self.n_ids += 1
        self.uncached.add_token(lemma.data, lemma.size)
        return True

    cdef inline Name _word(self, int32_t index) noexcept nogil:
        cdef Name word = self.vocab.word(index)
        return name_at(word.data, word.size)
