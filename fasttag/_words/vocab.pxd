cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport Lexeme, TokenBatch
from fasttag._sparse.name_index cimport Name, NameIndex

cdef enum:
    MAX_BLOCK = 512  # tokens that are looked up together
    MAX_WEIGHED = 32  # new words that are weighed together
    MANY_WORDS = 1 << 17


cdef class LanguageTest:
    cdef int threshold  # a sentence whose words weigh more than this is foreign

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
