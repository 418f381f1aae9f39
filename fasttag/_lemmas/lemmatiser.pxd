cimport cython
from libc.stdint cimport int16_t, int32_t, uint8_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport TokenBatch
from fasttag._lemmas.guesser cimport MAX_LEMMA, Guesser, Tags
from fasttag._lemmas.word_table cimport WordTable
from fasttag._sparse.name_index cimport Name, NameIndex
from fasttag._words.spelling cimport Spelling


cdef enum:
    GROUP = 64  # the most words in one call
    MAX_CONTEXT = 6  # the most words that `choose` reads


cdef struct Lemma:
    Name text  # hashed and padded. A word that is its own lemma gives the same `data`
    int32_t choice  # -1, or else the words that follow decide the lemma: give this to `choose`


@cython.final
cdef class Lemmatiser:
    cdef WordTable exceptions, dictionary, ambiguous, cues
    cdef NameIndex exception_lemmas, changes
    cdef TokenBatch alternatives
    cdef const int16_t[:, :, ::1] label_weights
    cdef vector[uint8_t] keeps_capitals, is_skipped
    cdef Guesser guesser
    cdef Spelling spelling
    cdef char written[GROUP * MAX_LEMMA]
    cdef char* out

    cdef int lemmatise(
        self, const Name* words, const Tags* tags, int n, Lemma* lemmas
    ) except -1 nogil
    cdef Name choose(
        self, int32_t choice, const Name* words, const Tags* tags, int n
    ) noexcept nogil
    cdef int _lemmatise_one(self, Lemma* lemma, Tags tags, int32_t entry) except -1 nogil
    cdef char* _mend_last_part(self, char* end, const Name* word, Tags tags) noexcept nogil
    cdef bint _find_exception(self, Lemma* lemma, Name* word, Tags tags) noexcept nogil
    cdef int _take_written(self, Lemma* lemma, char* end) noexcept nogil
