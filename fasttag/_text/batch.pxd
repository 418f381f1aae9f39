cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy
from libcpp.algorithm cimport binary_search
from libcpp.vector cimport vector

from fasttag._core.buffer cimport Buffer
from fasttag._core.indexes cimport NAME_PADDING


@cython.final
cdef class Column:
    cdef int32_t* values  # written only by the code that makes the column
    cdef Py_ssize_t size
    cdef object memory  # which keeps `values` alive
    cdef readonly list tags

    cpdef Column with_tags(self, list tags)
    cdef Column slice(self, Py_ssize_t start, Py_ssize_t stop)

    cdef inline object at(self, Py_ssize_t token):
        return self.tags[self.values[token]]


cdef Column new_column(Py_ssize_t size, list tags)


# A token goes on with the span before it if its `follows` is the last token's `leads`.
cdef struct Role:
    int32_t kind, is_inside, follows, leads


@cython.final
cdef class Spans:
    cdef Buffer[int64_t] first_tokens, stop_tokens
    cdef vector[int64_t] sentence_starts  # into spans, with one more for the end
    cdef readonly Column kinds


@cython.final
cdef class SpanFinder:
    cdef list tags, kinds
    cdef vector[Role] roles

    cdef Spans find(self, Column column, const int64_t* sentence_starts, Py_ssize_t n_sentences)


ctypedef PyObject* PyObjectPointer

cdef enum:
    MAX_SPARE_TEXT = 1 << 16  # bytes. These are cleared, where a vector's own spare room is not

cdef enum WordFlags:
    IS_SMALL = 1  # its first character is a small letter
    IS_CAPITAL = 2
    IS_MARKUP = 4  # an HTML tag
    IS_HANDLE = 8  # @name
    HAS_LETTERS = 16
    IS_BRACKET = 32
    N_FLAG_SETS = 64

# What a vocabulary knows of a word, whatever the stage.
cdef struct Lexeme:
    uint8_t flags
    uint8_t bracket  # 0 for none. An opening one's number is odd, and its partner's is the next
    int16_t foreignness

# What a vocabulary works out from all of a sentence's words.
cdef struct SentenceInfo:
    uint8_t casing  # an index into CASINGS
    uint8_t is_foreign
    uint8_t flags  # those that any of its words has


cdef class Batch:
    cdef vector[int64_t] sentence_starts  # into tokens, with one more for the end
    cdef readonly dict columns

    cdef int add_sentence(self, object tokens, Py_ssize_t index) except -1
    cdef void clear(self) noexcept nogil
    cdef list to_tag_lists(self, const int32_t* ids, list tags)

    cdef inline Py_ssize_t count_sentences(self) noexcept nogil:
        return self.sentence_starts.size() - 1


@cython.final
cdef class TokenBatch(Batch):
    cdef vector[char] text
    cdef Buffer[int64_t] token_starts  # into text, with one more for the end
    cdef readonly bint is_raw_text  # a segmenter cut it
    cdef dict spans  # by layer, those that have been found
    # Into sentences, with one more for the end. With just the 0, each sentence is a text.
    cdef vector[int64_t] text_starts
    cdef vector[int64_t] breaks  # the tokens that follow a tab, or start a line of a list of names
    cdef public object turn  # the `Turn` of a piece of a long text, or None

    # A vocabulary writes these. The ids hold only while its epoch is this one.
    cdef Buffer[int32_t] word_ids
    cdef int64_t epoch
    cdef Buffer[Lexeme] lexemes
    cdef vector[SentenceInfo] sentence_info
    cdef readonly bint has_markup, has_foreign

    # If `Segmented.list_strings` has run: each token as a string, or None if it may be folded.
    cdef Buffer[PyObjectPointer] strings
    cdef list rare_strings  # which keeps alive those that the model does not

    cdef char* _write_any(
        self, token, Py_ssize_t n_spare, Py_ssize_t sentence, Py_ssize_t position
    ) except NULL
    cdef TokenBatch slice(self, Py_ssize_t first_sentence, Py_ssize_t stop_sentence)

    cdef inline char* room(self, Py_ssize_t size) except NULL nogil:
        """Return room for a token of at most this size. Write it, then call `end_token`."""
        cdef Py_ssize_t needed = self.token_starts.back() + size + NAME_PADDING
        if <Py_ssize_t>self.text.size() < needed:
            self.text.resize(needed + min(needed, MAX_SPARE_TEXT))
        return self.text.data() + self.token_starts.back()

    cdef inline int end_token(self, const char* end) except -1 nogil:
        self.token_starts.push_back(end - self.text.data())
        return 0

    cdef inline int add_token(self, const char* data, Py_ssize_t size) except -1 nogil:
        return self.end_token(<char*>memcpy(self.room(size), data, size) + size)

    cdef inline int end_sentence(self) except -1 nogil:
        self.sentence_starts.push_back(self.token_starts.size() - 1)
        return 0

    cdef inline bint has_lexemes(self) noexcept nogil:
        return (
            self.lexemes.size() + 1 == self.token_starts.size()
            and self.sentence_info.size() + 1 == self.sentence_starts.size()
        )

    cdef inline bint follows_break(self, int64_t token) noexcept nogil:
        return self.breaks.size() and binary_search(self.breaks.begin(), self.breaks.end(), token)

    cdef inline bint starts_text(self, Py_ssize_t sentence, Py_ssize_t* text) noexcept nogil:
        """Return whether a text starts here. Ask of each sentence in order, with `text` from 0."""
        cdef Py_ssize_t n_passed = text[0], n_texts = self.text_starts.size() - 1
        while text[0] < n_texts and self.text_starts[text[0]] <= sentence:
            text[0] += 1
        return not n_texts or text[0] > n_passed and (text[0] > 1 or self.turn is None)

    cdef inline Py_ssize_t count_tokens(self) noexcept nogil:
        return self.token_starts.size() - 1

    cdef inline const char* token(self, Py_ssize_t index) noexcept nogil:
        return self.text.data() + self.token_starts[index]

    cdef inline Py_ssize_t token_size(self, Py_ssize_t index) noexcept nogil:
        return self.token_starts[index + 1] - self.token_starts[index]
