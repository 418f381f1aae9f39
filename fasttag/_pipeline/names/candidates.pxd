cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint32_t, uint64_t, uint8_t
from libcpp.vector cimport vector

from fasttag._chain.extraction cimport Describer
from fasttag._core.buffer cimport Buffer, Table
from fasttag._core.platform cimport Arena, FrozenIndex
from fasttag._text.batch cimport Column, TokenBatch
from fasttag._text.earlier_names cimport NameWord
from fasttag._text.vocab cimport Vocab, WordValues

cdef enum:  # as in model.py
    N_ROLES = 8
    N_PLACES = 9
    N_PROPERTIES = 8  # of which the last is always 0
    MAX_ATOMS = 4
    MAX_TEMPLATES = 64

# What templates read of a word, by property. Its scores in each role follow it in memory.
cdef struct WordFacts:
    uint32_t values[N_PROPERTIES]
    NameWord word
    int16_t capitals
    uint8_t lists  # that have it as a whole name

# A token that a name could hold or stand beside, or the edge of its sentence.
cdef struct Neighbour:
    uint32_t values[N_PROPERTIES]
    NameWord word
    int32_t record
    int32_t marks
    int64_t token, sentence

cdef struct NameCandidate:
    uint32_t values[N_PROPERTIES]  # of the span as a whole
    int32_t first, last, head  # among the neighbours
    int32_t topic
    bint is_free, is_forced

cdef struct SpanTemplate:
    uint64_t seed
    uint8_t atoms[MAX_ATOMS]  # each is place × N_PROPERTIES + property


@cython.final
cdef class NameTables:
    cdef object model, topic_attributes
    cdef Arena arena
    cdef int n_types, width, reach, n_early
    cdef vector[vector[SpanTemplate]] templates  # of plain candidates, and of free ones
    cdef vector[int32_t] first_rows, distances  # by attribute
    cdef vector[int16_t] capitals  # by class of that lexicon
    cdef int columns[N_PROPERTIES]  # of the attribute that gives each, or -1
    cdef const int16_t[:, ::1] word_rows
    cdef int16_t* span_rows  # by slot of `features`: its check, and then its weights
    cdef FrozenIndex features
    cdef vector[uint32_t] topic_rows  # by cluster, a place in `span_rows`
    cdef const uint32_t[::1] list_keys
    cdef const uint8_t[::1] list_masks
    cdef vector[int32_t] list_starts  # by a key's top bits
    cdef float scale, floor, free_bias

    cdef const uint32_t* list_place(self, uint32_t key) noexcept nogil
    cdef uint8_t lists_of(self, uint32_t key) noexcept nogil


@cython.final
cdef class Topics:
    cdef Describer describer
    cdef WordValues known  # each word's cluster, plus 1
    cdef vector[int32_t] new_words
    cdef Buffer[int32_t] clusters, starts
    cdef const int32_t* words  # by token, for the stretch
    cdef Py_ssize_t last_start

    cdef int begin(self, TokenBatch batch, Py_ssize_t start, Py_ssize_t stop) except -1 nogil
    cdef int32_t add(
        self, TokenBatch batch, const Neighbour* first, const int32_t* tags, const uint8_t* marks
    ) except -1 nogil
    cdef int finish(self) except -1 nogil


@cython.final
cdef class CandidateFinder:
    cdef NameTables tables
    cdef Vocab vocab
    cdef Describer describer
    cdef bint skips_foreign, keeps_values

    cdef WordValues record_numbers
    cdef Table[char] records
    cdef Py_ssize_t record_size
    cdef vector[int32_t] values, ids, new_words

    cdef TokenBatch batch
    cdef Column tags
    cdef list known_tags
    cdef vector[uint8_t] tag_marks
    cdef vector[uint32_t] tag_values
    cdef const int32_t* forced  # what `forced_tokens` gives, or NULL

    cdef Py_ssize_t sentence, start  # where the next stretch begins
    cdef Py_ssize_t stretch_start
    cdef Topics topics
    cdef Buffer[Neighbour] neighbours
    cdef Buffer[NameCandidate] candidates
    cdef Buffer[int32_t] sums, chosen
    cdef Buffer[double] scores

    cdef int set_batch(self, TokenBatch batch) except -1
    cdef bint advance(self) except -1 nogil
    cdef int _list_neighbours(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil
    cdef int _describe_neighbours(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil
    cdef int _describe_words(self, const int32_t* words, int n) except -1 nogil
    cdef void _apply_lexicon(self) noexcept nogil
    cdef int _list_candidates(self, int32_t first) except -1 nogil
    cdef void write_keys(
        self, const NameCandidate* candidate, int first, int stop, uint32_t* keys
    ) noexcept nogil
    cdef int read_topics(self, Py_ssize_t n) except -1 nogil
    cdef void _add_topics(self, Py_ssize_t n) noexcept nogil
    cdef int score(self) except -1 nogil
    cdef void _add_word_scores(self, const NameCandidate* candidate, int32_t* sums) noexcept nogil
    cdef void _add_templates(self, Py_ssize_t n, bint is_free, int first, int stop) noexcept nogil

    cdef inline WordFacts* facts(self, int32_t record) noexcept nogil:
        return <WordFacts*>(self.records.data() + record * self.record_size)

    cdef inline const int16_t* row_of(self, const Neighbour* word, int role) noexcept nogil:
        return <int16_t*>(self.facts(word.record) + 1) + role * self.tables.width
