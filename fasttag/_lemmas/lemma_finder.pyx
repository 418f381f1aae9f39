"""From words and tags to lemmas. Each pair of a word and its tags is worked out once, and cached.

The lemma is the first of: a user's exception; the dictionary's, by all the tags and then by the
part of speech; the same for the word in lower case; the guesser's. A non-word is its own lemma.
"""

import numpy as np

from fasttag._lemmas import lemma_model

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from fasttag._lemmas.guesser cimport MAX_LEMMA, Guesser, Tags
from fasttag._lemmas.letters cimport NONE, Letters, read_letters
from fasttag._lemmas.word_table cimport Rows, WordTable
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work
from fasttag._sparse.key_index cimport KeyIndex
from fasttag._sparse.name_index cimport Name, NameIndex, name_at
from fasttag._sparse.platform cimport prefetch
from fasttag._text.batch cimport TokenBatch
from fasttag._text.spelling cimport WORD, Spelling


cdef enum:
    BLOCK = 64
    # The cache is emptied when a batch finds it past either size.
    MAX_CACHED_LEMMAS = 1 << 18
    MAX_CACHED_BYTES = 1 << 23

cdef int32_t ANY = lemma_model.ANY


@cython.final
cdef class Lookup:
    cdef WordTable words
    cdef NameIndex lemmas

    def __init__(self, dictionary):
        self.words, self.lemmas = dictionary.words, dictionary.lemmas

    cdef bint find(self, const char* data, Py_ssize_t size, Tags tags, Name* lemma) noexcept nogil:
        cdef Rows rows = self.words.rows_of(self.words.find(data, size))
        cdef int32_t found = -1
        while rows.start != rows.stop:
            if rows.start.detail == tags.label:
                found = rows.start.value
                break
            if found < 0 and rows.start.part_of_speech in (tags.part_of_speech, ANY):
                found = rows.start.value
            rows.start += 1
        if found >= 0:
            lemma.data = &self.lemmas.text[self.lemmas.starts[found]]
            lemma.size = self.lemmas.starts[found + 1] - self.lemmas.starts[found]
        return found >= 0


@cython.final
cdef class LemmaFinder:
    """Scratch space: one for each thread."""

    cdef Lookup exceptions, dictionary
    cdef vector[uint8_t] keeps_capitals
    cdef Guesser guesser
    cdef Spelling spelling
    cdef char guessed[MAX_LEMMA]

    cdef NameIndex words, lemmas
    cdef KeyIndex answers
    cdef list texts  # of the lemmas. Columns share it, so it only grows

    def __init__(self, model):
        self.exceptions = Lookup(model.exception_dictionary)
        self.dictionary = Lookup(model.dictionary)
        self.keeps_capitals = model.keeps_capitals
        self.guesser = Guesser(model.rules)
        self.spelling = Spelling()
        self._forget()

    def find(self, TokenBatch batch, const int32_t[::1] ids, const int32_t[:, ::1] tags):
        """The `ids` and `tags` of a column of lemmas. Token i has the `Tags` in row ids[i]."""
        if ids.shape[0] != batch.count_tokens() or tags.shape[1] != 2:
            raise ValueError("a column must have one of its tags for each token")
        if self.answers.n_keys > MAX_CACHED_LEMMAS or self.words.starts.back() > MAX_CACHED_BYTES:
            self._forget()
        cdef int32_t[::1] out = np.empty(ids.shape[0], np.int32)
        cdef Py_ssize_t start = 0
        cdef int64_t work = 0
        with nogil:
            while start < ids.shape[0]:
                self._find_block(batch, start, &ids[start], <const Tags*>&tags[0, 0], &out[start])
                start += BLOCK
                count_work(&work, BLOCK * TOKEN_WORK)
        for start in range(len(self.texts), self.lemmas.size()):
            self.texts.append(self.lemmas[start])
        return out.base, self.texts

    cdef _forget(self):
        self.words, self.lemmas, self.answers, self.texts = NameIndex(), NameIndex(), KeyIndex(), []

    cdef int _find_block(
        self, TokenBatch batch, Py_ssize_t start, const int32_t* ids, const Tags* tags, int32_t* out
    ) except -1 nogil:
        """In sweeps, so that the cache misses of each overlap."""
        cdef Name[BLOCK] names
        cdef uint64_t[BLOCK] keys
        cdef Name lemma
        cdef int32_t word
        cdef int i, n = min(batch.count_tokens() - start, BLOCK)
        for i in range(n):
            names[i] = name_at(batch.token(start + i), batch.token_size(start + i))
            self.words.expect(&names[i])
        for i in range(n):
            self.words.expect_text(&names[i])
        for i in range(n):
            word = self.words.find(&names[i])
            if word < 0:
                word = self.words.intern(&names[i])
                self.dictionary.words.words.expect(&names[i])
            keys[i] = <uint64_t>word << 32 | (tags[ids[i]].part_of_speech + 1) << 16
            keys[i] |= tags[ids[i]].label + 1
            prefetch(self.answers.home(keys[i]))
        for i in range(n):
            out[i] = self.answers.find(keys[i])
            if out[i] < 0:
                lemma = names[i]
                self._work_out(&lemma, tags[ids[i]])
                lemma = name_at(lemma.data, lemma.size)
                out[i] = self.lemmas.intern(&lemma)
                self.answers.put(keys[i], out[i])
        return 0

    cdef int _work_out(self, Name* text, Tags tags) except -1 nogil:
        """Points `text`, which is the token, at its lemma."""
        self.spelling.read(text.data, text.size)
        cdef Name word = self.spelling.attribute(WORD, 0)
        cdef Letters letters
        if self.exceptions.find(word.data, word.size, tags, text):
            return 0
        if not read_letters(&letters, word.data, word.size):
            return 0
        cdef Py_ssize_t lower_size = letters.lower_starts[letters.n]
        cdef bint has_capitals = letters.capitals != NONE
        if has_capitals and self.exceptions.find(letters.lower, lower_size, tags, text):
            return 0
        if self.dictionary.find(word.data, word.size, tags, text):
            return 0
        if has_capitals and not self._keeps_capitals(tags):
            if self.dictionary.find(letters.lower, lower_size, tags, text):
                return 0
        if letters.is_word:
            text.data = self.guessed
            text.size = self.guesser.guess(self.guessed, &letters, tags) - self.guessed
        return 0

    cdef inline bint _keeps_capitals(self, Tags tags) noexcept nogil:
        cdef size_t part = tags.part_of_speech
        return part < self.keeps_capitals.size() and self.keeps_capitals[part]
