cimport cython
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport TokenBatch
from fasttag._lemmas.letters cimport MAX_LETTERS, MAX_TEXT, Letters
from fasttag._lemmas.word_graph cimport N_SPELLINGS, Listing, WordGraph
from fasttag._lemmas.word_table cimport Row, WordTable
from fasttag._sparse.key_index cimport KeyIndex


cdef enum:
    MAX_LEMMA = 3 * MAX_TEXT + 16


# Numbers in the model's lists, or -1 for those that it has not seen.
cdef struct Tags:
    int32_t part_of_speech
    int32_t label


cdef struct Candidate:
    int32_t edit
    int start, stop  # the range of the word's letters that it keeps
    int32_t lemma  # its number among the known lemmas, or -1
    int n_lemmas  # how many lemmas taught the edit
    int spelling  # if only the word list gives this lemma, the word's spelling there; or else -1
    int listed  # a bit for each spelling of the word that has this lemma, then `lemma_spellings`


# In training, what the example itself added to the tables, which it must not see.
cdef struct HeldOut:
    int32_t edit, lemma, n_forms
    bint hides_list


@cython.final
cdef class Guesser:
    cdef WordTable endings, lemmas
    cdef TokenBatch edits
    cdef const int32_t[::1] edit_counts
    cdef bint tries_stems, prefers_known, has_list
    cdef WordGraph word_list
    cdef vector[uint8_t] inflects
    cdef const int8_t[:, ::1] cases
    cdef KeyIndex feature_index
    cdef const int16_t[::1] weights

    cdef Letters* word
    cdef Tags tags
    cdef HeldOut held_out
    cdef int32_t word_endings[MAX_LETTERS + 1]
    cdef int32_t word_start
    cdef Listing listing
    cdef char listed_lemmas[N_SPELLINGS][MAX_LEMMA]
    cdef Py_ssize_t listed_sizes[N_SPELLINGS]
    cdef vector[Candidate] candidates
    cdef vector[int64_t] features
    cdef char text[MAX_LEMMA]

    cdef char* guess(self, char* out, Letters* word, Tags tags) except NULL nogil
    cdef bint is_unlisted_form(self, const Letters* word, Tags tags) noexcept nogil
    cdef bint _look_up(self) noexcept nogil
    cdef bint _list_leaves_no_doubt(self) noexcept nogil
    cdef int _list_candidates(self, bint inflects) except -1 nogil
    cdef int _try_listed(self, int spelling) except -1 nogil
    cdef void _drop_invented(self) noexcept nogil
    cdef bint _ends_in_known(self, Candidate candidate) noexcept nogil
    cdef int _try_edit(self, int32_t edit) except -1 nogil
    cdef int _try_stem(self, int stop) except -1 nogil
    cdef int _add_candidate(self, Candidate candidate) except -1 nogil
    cdef char* _write(self, char* out, Candidate candidate, int case) noexcept nogil
    cdef const Row* _known_row(self, int32_t lemma) noexcept nogil
    cdef int _familiarity(self, int32_t lemma) noexcept nogil
    cdef int _edit_features(self, Candidate candidate) except -1 nogil
    cdef int _case_features(self, Candidate candidate, int case) except -1 nogil
    cdef int _add(
        self, int64_t template, int64_t choice, int64_t tag, int64_t value
    ) except -1 nogil
    cdef int32_t _score(self) noexcept nogil
    cdef list _take_features(self)
