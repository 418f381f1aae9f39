"""A cache in front of `Lemmatiser`: each pair of a word and its tags is worked out once."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.algorithm cimport upper_bound

from fasttag._lemmas.guesser cimport Tags
from fasttag._lemmas.lemmatiser cimport GROUP, MAX_CONTEXT, Lemma, Lemmatiser
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work
from fasttag._sparse.key_index cimport KeyIndex
from fasttag._sparse.name_index cimport Name, NameIndex, name_at
from fasttag._sparse.platform cimport prefetch
from fasttag._text.batch cimport TokenBatch


cdef enum:
    # The cache is emptied when a batch finds it past either size.
    MAX_CACHED_LEMMAS = 1 << 18
    MAX_CACHED_BYTES = 1 << 23
    CHOICE = 1 << 30  # added to a choice, which is cached in place of a lemma


@cython.final
cdef class LemmaFinder:
    """Each thread needs its own."""

    cdef Lemmatiser lemmatiser
    cdef NameIndex words, lemmas
    cdef KeyIndex answers
    cdef list texts  # of the lemmas. Columns share it, so it only grows

    def __init__(self, model):
        self.lemmatiser = Lemmatiser(model)
        self._forget()

    def find(self, TokenBatch batch, const int32_t[::1] ids, const int32_t[:, ::1] tags):
        """Return a column's `ids` and `tags`. Token i has the `Tags` in row ids[i]."""
        if ids.shape[0] != batch.count_tokens() or tags.shape[1] != 2:
            raise ValueError("a column must have one of its tags for each token")
        if self.answers.n_keys > MAX_CACHED_LEMMAS or self.words.starts.back() > MAX_CACHED_BYTES:
            self._forget()
        cdef int32_t[::1] out = np.empty(ids.shape[0], np.int32)
        cdef Py_ssize_t start = 0
        cdef int64_t work = 0
        with nogil:
            while start < ids.shape[0]:
                self._find_group(batch, start, &ids[start], <const Tags*>&tags[0, 0], &out[start])
                start += GROUP
                count_work(&work, GROUP * TOKEN_WORK)
        for start in range(len(self.texts), self.lemmas.size()):
            self.texts.append(self.lemmas[start])
        return out.base, self.texts

    cdef _forget(self):
        self.words, self.lemmas, self.answers, self.texts = NameIndex(), NameIndex(), KeyIndex(), []

    cdef int _find_group(
        self, TokenBatch batch, Py_ssize_t start, const int32_t* ids, const Tags* tags, int32_t* out
    ) except -1 nogil:
        """Work in sweeps, so that the cache misses of each sweep overlap."""
        cdef Name[GROUP] names, new_names
        cdef Tags[GROUP] new_tags
        cdef Lemma[GROUP] lemmas
        cdef uint64_t[GROUP] keys
        cdef int i, n_new = 0, n = min(batch.count_tokens() - start, GROUP)
        for i in range(n):
            names[i] = name_at(batch.token(start + i), batch.token_size(start + i))
            self.words.expect(&names[i])
        for i in range(n):
            self.words.expect_text(&names[i])
        for i in range(n):
            out[i] = self.words.find(&names[i])
            keys[i] = <uint64_t>(out[i] if out[i] >= 0 else self.words.intern(&names[i])) << 32
            keys[i] |= (tags[ids[i]].part_of_speech + 1) << 16 | tags[ids[i]].label + 1
            prefetch(self.answers.home(keys[i]))
        for i in range(n):
            out[i] = self.answers.find(keys[i])
            if out[i] < 0:
                new_names[n_new], new_tags[n_new], out[i] = names[i], tags[ids[i]], ~n_new
                n_new += 1
        if n_new:
            self.lemmatiser.lemmatise(new_names, new_tags, n_new, lemmas)
        for i in range(n_new):
            self.lemmas.expect(&lemmas[i].text)
        for i in range(n):
            if out[i] < 0:
                out[i] = self._remember(keys[i], &lemmas[~out[i]])
            if out[i] >= CHOICE:
                out[i] = self._choose(out[i] - CHOICE, batch, start + i + 1, ids + i + 1, tags)
        return 0

    cdef int32_t _remember(self, uint64_t key, const Lemma* lemma) except -1 nogil:
        cdef int32_t answer = self.answers.find(key)  # a group may have a new pair twice
        if answer < 0:
            answer = self.lemmas.intern(&lemma.text) if lemma.choice < 0 else CHOICE + lemma.choice
            self.answers.put(key, answer)
        return answer

    cdef int32_t _choose(
        self, int32_t choice, TokenBatch batch, int64_t start, const int32_t* ids, const Tags* tags
    ) except -1 nogil:
        """Return the lemma of the token before `start`, which depends on those from there on."""
        cdef Name[MAX_CONTEXT] names
        cdef Tags[MAX_CONTEXT] next_tags
        cdef int64_t stop = cython.operator.dereference(
            upper_bound(batch.sentence_starts.begin(), batch.sentence_starts.end(), start - 1)
        )
        cdef int i, n = min(stop - start, MAX_CONTEXT)
        for i in range(n):
            names[i] = name_at(batch.token(start + i), batch.token_size(start + i))
            next_tags[i] = tags[ids[i]]
        cdef Name lemma = self.lemmatiser.choose(choice, names, next_tags, n)
        return self.lemmas.intern(&lemma)
