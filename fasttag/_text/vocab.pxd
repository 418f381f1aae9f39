cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint16_t, uint32_t, uint8_t
from libcpp.vector cimport vector

from fasttag._core.buffer cimport Table
from fasttag._core.indexes cimport KeyIndex, Name, NameIndex, name_at
from fasttag._text.batch cimport Column, Lexeme, TokenBatch

cdef enum Kind:
    WORD, LOWER, SHAPE, LENGTH, FIRST_PART, LAST_PART, PREFIX, SUFFIX

cdef enum:
    MAX_SHAPE = 8


@cython.final
cdef class Spelling:
    cdef vector[char] word, lower
    cdef vector[int32_t] starts  # of each character in `lower`, and of its end
    cdef Py_ssize_t word_size, n_characters, first_part_end, last_part_start
    cdef char shape[MAX_SHAPE + 8]
    cdef int shape_size

    cdef int read(self, const char* data, Py_ssize_t size) except -1 nogil
    cdef int _compose(self, const char* data, Py_ssize_t size) except -1 with gil
    cdef int _scan(self, const char* data, Py_ssize_t size) except -1 nogil

    cdef inline Name attribute(self, Kind kind, int n) noexcept nogil:
        """Return a value: empty for an affix longer than the word, or a part that it lacks."""
        cdef Py_ssize_t start = 0, stop = self.n_characters
        cdef const char* lengths = b"0123456789+\0\0\0\0\0\0\0\0"
        if kind == WORD:
            return name_at(self.word.data(), self.word_size)
        elif kind == SHAPE:
            return name_at(self.shape, self.shape_size)
        elif kind == LENGTH:
            return name_at(lengths + min(stop, 10), 1)
        elif kind == PREFIX:
            stop = n * (n <= stop)
        elif kind == SUFFIX:
            start = stop - n * (n <= stop)
        elif kind == FIRST_PART:
            stop = self.first_part_end
        elif kind == LAST_PART:
            start = self.last_part_start
        return name_at(&self.lower[self.starts[start]], self.starts[stop] - self.starts[start])


cdef char shape_of(uint32_t code) noexcept nogil


cdef enum:
    MAX_BLOCK = 512  # tokens that are looked up together
    MAX_WEIGHED = 32  # new words that are weighed together
    MANY_WORDS = 1 << 17


cdef class LanguageTest:
    cdef int threshold  # a sentence whose words weigh more than this is foreign
    cdef int comma_weight  # in a line that has no stop. A number has a quarter of it

    cdef void weigh(self, const Name* words, Lexeme* lexemes, int n) noexcept nogil


@cython.final
cdef class ReadyWords:
    cdef readonly object section, n_labels, labels
    cdef readonly dict tags
    cdef Py_ssize_t size
    cdef list strings  # of the commonest words, and then None for any other


@cython.final
cdef class Vocab:
    cdef readonly ReadyWords ready  # the first words, or None
    cdef Py_ssize_t n_ready
    cdef NameIndex words  # folded
    cdef vector[Lexeme] lexemes
    cdef NameIndex variants  # words that folding may change, as they were given
    cdef vector[int32_t] variant_ids
    cdef LanguageTest language_test
    cdef Py_ssize_t n_weighed

    cdef readonly int64_t epoch  # changes when it is emptied, and is no other vocabulary's
    cdef readonly Py_ssize_t n_bytes
    cdef Py_ssize_t budget
    cdef object memory
    cdef char* records
    cdef Py_ssize_t records_size
    cdef int64_t work
    cdef object directory  # in which the next `WordCache` may have a column

    cpdef bint is_oversized(self) noexcept
    cdef int make_room(self, Py_ssize_t n_bytes) except -1 nogil
    cdef int empty(self) except -1 nogil
    cdef _add_ready_words(self, const int16_t[::1] foreignness)
    cdef int read_once(self, TokenBatch batch) except -1
    cdef int read(self, TokenBatch batch) except -1 nogil
    cdef int describe(self, TokenBatch batch) except -1 nogil
    cdef void _copy_lexemes(
        self, TokenBatch batch, Py_ssize_t start, Py_ssize_t stop
    ) noexcept nogil
    cdef void _weigh_new_words(self) noexcept nogil
    cdef int _describe_sentences(self, TokenBatch batch) except -1 nogil
    cdef const int32_t* ids_of(
        self, TokenBatch batch, Py_ssize_t start, int n, int32_t* scratch
    ) except NULL nogil
    cdef int32_t add(self, const Name* word) except -1 nogil
    cdef int _look_up(self, TokenBatch batch, Py_ssize_t start, int n, int32_t* ids) except -1 nogil
    cdef int32_t _add_folded(self, const Name* word, bint is_markup) except -1 nogil
    cdef int32_t _add_variant(self, const Name* word) except -1

    cdef inline int32_t intern(self, const Name* word) except -1 nogil:
        """Return the id of the word's folded form."""
        cdef int32_t index = self.words.find(word)
        return index if index >= 0 else self.add(word)

    cdef inline Name word(self, int32_t index) noexcept nogil:
        """Return a word's text, with no hash. It moves when another word is added."""
        return self.words.text_of(index)

    cdef inline void charge(self, Py_ssize_t n_bytes) noexcept nogil:
        """Count memory that a cache holds elsewhere against the budget."""
        self.n_bytes += n_bytes

    cdef inline char* allocate(self, Py_ssize_t size, Py_ssize_t alignment) noexcept nogil:
        """Return memory that lasts until the vocabulary is emptied. Call `make_room` first."""
        cdef Py_ssize_t start = (self.records_size + alignment - 1) & -alignment
        self.n_bytes += start + size - self.records_size
        self.records_size = start + size
        return self.records + start


cdef bint may_fold(const char* text, Py_ssize_t size) noexcept nogil


@cython.final
cdef class WordValues:
    cdef Vocab vocab
    cdef int64_t epoch
    cdef vector[int32_t] values, scratch
    cdef bint is_new  # the last call of `words_of` emptied it

    cdef const int32_t* words_of(
        self, TokenBatch batch, Py_ssize_t start, Py_ssize_t stop
    ) except NULL nogil


cdef enum:
    N_COLUMNS = 5

# For each of several caches: the first tags that a word was met with, and where their record is.
cdef struct FirstRecords:
    int32_t offsets[N_COLUMNS]  # among the vocabulary's records, or if odd, among the ready ones
    uint16_t tags[N_COLUMNS]  # their number plus 1, or 0 for none

# A record that its owner has yet to write.
cdef struct NewRecord:
    char* record
    int32_t word
    const int32_t* values  # of its tags


@cython.final
cdef class Directory:
    cdef Table[FirstRecords] rows  # by word
    cdef int n_columns  # that caches have taken


@cython.final
cdef class WordCache:
    cdef Vocab vocab
    cdef int64_t epoch
    cdef Py_ssize_t record_size, alignment, extra_bytes
    cdef Directory directory
    cdef int own  # its column there
    cdef KeyIndex others  # by word and tags

    cdef char* ready_memory
    cdef const int32_t[::1] ready_offsets
    cdef const uint8_t[::1] n_ready_labels
    cdef const uint16_t[::1] ready_labels
    cdef list ready_tags  # by label, and numbered before any others
    cdef vector[int32_t] ready_numbers

    cdef tuple layers
    cdef object values_of
    cdef int n_values
    cdef dict tag_numbers  # by tuple of values
    cdef vector[int32_t] values  # n_values for each number

    cdef TokenBatch batch
    cdef Column column
    cdef list tag_lists  # those that `numbers` was made from
    cdef vector[int32_t] numbers  # by id in the column

    cdef NewRecord new_records[MAX_BLOCK]

    cdef int set_batch(self, TokenBatch batch) except -1
    cdef int find(self, Py_ssize_t start, int n, char** records) except -1 nogil
    cdef int find_some(
        self, Py_ssize_t start, const int32_t* chosen, int n, char** records
    ) except -1 nogil
    cdef const int32_t* _words_at(
        self, Py_ssize_t start, int n, int32_t* scratch
    ) except NULL nogil
    cdef int _find(
        self, const int32_t* words, const int32_t* ids, Py_ssize_t n, char** records
    ) except -1 nogil
    cdef int set_ready(self, char* memory, offsets) except -1
    cdef int _start_epoch(self) except -1 nogil
    cdef int _number_tags(self, tag_tuples) except -1
    cdef int32_t _add(self, int32_t word, int32_t tags, int* n_new) except -1 nogil
    cdef int _put(self, int32_t word, int32_t tags, int32_t offset) except -1 nogil
