"""Read a corpus a batch at a time, and keep each distinct word once."""

import numpy as np

cimport cython

from fasttag._sparse.arrays cimport to_array
from fasttag._sparse.name_index cimport Name, name_at
from fasttag._text.batch cimport TokenBatch
from fasttag._text.spelling cimport casing_of


@cython.final
cdef class WordReader:
    """Each token as the index of its word, and each sentence's casing."""

    def __cinit__(self):
        self.words = NameIndex()
        self.sentence_starts.push_back(0)

    def add(self, TokenBatch batch not None):
        cdef Name name
        cdef Py_ssize_t sentence, i
        for sentence in range(batch.count_sentences()):
            for i in range(batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]):
                name = name_at(batch.token(i), batch.token_size(i))
                self.tokens.push_back(self.words.intern(&name))
            self.casings.push_back(casing_of(batch, sentence))
            self.sentence_starts.push_back(self.tokens.size())
        return self

    def sentence_offsets(self):
        return to_array(self.sentence_starts.data(), self.sentence_starts.size(), np.int64)

    def token_words(self):
        return to_array(self.tokens.data(), self.tokens.size(), np.int32)

    def token_casings(self):
        casings = to_array(self.casings.data(), self.casings.size(), np.int32)
        return casings.repeat(np.diff(self.sentence_offsets()))
