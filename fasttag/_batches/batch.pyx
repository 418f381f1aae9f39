"""Sentences of tokens as UTF-8 and offsets: the one form in which text passes between stages.

Lists, files, Arrow columns and the segmenter all fill a batch, and tagging it needs no GIL.
"""

import numpy as np

from fasttag._formats.layers import LEMMA

cimport cython
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE, PyList_New, PyList_SET_ITEM
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from cpython.sequence cimport PySequence_Fast_ITEMS

from fasttag._batches.column cimport Column
from fasttag._sparse.arrays cimport to_array
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.utf8 cimport (
    SHORT_WORD, is_short_word, max_utf8_size, read_text, write_short_word, write_text
)

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()


cdef class Batch:
    """Sentences, with a `Column` in `columns` for each layer that a stage has added."""

    def __cinit__(self):
        self.sentence_starts.reserve(16)
        self.sentence_starts.push_back(0)
        self.columns = {}

    def __len__(self):
        return self.count_sentences()

    @property
    def n_tokens(self):
        return self.sentence_starts.back()

    def sentence_offsets(self):
        """Return offsets: sentence i is the tokens from offsets[i] to offsets[i + 1]."""
        return to_array(self.sentence_starts.data(), self.sentence_starts.size(), np.int64)

    def outline(self):
        """Return a batch that has these sentences' lengths, and no tokens."""
        cdef Batch outline = Batch()
        outline.sentence_starts = self.sentence_starts
        return outline

    def read(self, sentences, Py_ssize_t first_index=0, double n_tokens=float("inf")):
        """Add sentences until there are so many tokens. Errors number them from `first_index`."""
        cdef int64_t work = 0
        for tokens in sentences:
            self.add_sentence(tokens, first_index)
            first_index += 1
            if self.sentence_starts.back() >= n_tokens:
                break
            count_work(&work, 16 * TOKEN_WORK)
        return self

    def tag_lists(self, const int32_t[::1] ids not None, list tags not None):
        """Return a list for each sentence, in which token i is `tags[ids[i]]`."""
        cdef Py_ssize_t i
        cdef bint is_sound = ids.shape[0] == self.sentence_starts.back()
        for i in range(ids.shape[0]):
            is_sound &= <size_t>ids[i] < <size_t>PyList_GET_SIZE(tags)
        if not is_sound:
            raise ValueError("a column must have one of its tags for each token")
        return self.to_tag_lists(&ids[0], tags)

    cdef int add_sentence(self, object tokens, Py_ssize_t index) except -1:
        """Add any iterable of tokens. Errors call it sentence number `index`."""
        raise NotImplementedError

    cdef void clear(self) noexcept nogil:
        self.sentence_starts.erase(self.sentence_starts.begin() + 1, self.sentence_starts.end())

    cdef list to_tag_lists(self, const int32_t* ids, list tags):
        cdef list result = []
        cdef Py_ssize_t s, t, length
        # Each few hundred new lists would have the collector walk the caller's objects for nothing.
        cdef bint was_collecting = PyGC_Disable()
        try:
            for s in range(self.count_sentences()):
                length = self.sentence_starts[s + 1] - self.sentence_starts[s]
                sentence = PyList_New(length)
                for t in range(length):
                    Py_INCREF(<object>PyList_GET_ITEM(tags, ids[t]))
                    PyList_SET_ITEM(sentence, t, <object>PyList_GET_ITEM(tags, ids[t]))
                ids += length
                result.append(sentence)
        finally:
            if was_collecting:
                PyGC_Enable()
        return result


@cython.final
cdef class TokenBatch(Batch):
    """A batch whose tokens are words."""

    def __cinit__(self):
        self.text.resize(NAME_PADDING)
        self.token_starts.push_back(0)

    def __init__(self, sentences=()):
        self.read(sentences)

    def word(self, Py_ssize_t index):
        if not 0 <= index < self.count_tokens():
            raise IndexError(index)
        return read_text(self.token(index), self.token_size(index))

    def to_lists(self):
        cdef Py_ssize_t sentence, i
        return [
            [
                read_text(self.token(i), self.token_size(i))
                for i in range(self.sentence_starts[sentence], self.sentence_starts[sentence + 1])
            ]
            for sentence in range(self.count_sentences())
        ]

    def word_numbers(self):
        """Return each token's id in the vocabulary that last read the batch."""
        return to_array(self.word_ids.data(), self.word_ids.size(), np.int32)

    def foreign_shares(self, const int64_t[::1] text_offsets not None):
        """Return the share of each text's bytes that lie in sentences of another language."""
        shares = np.zeros(len(text_offsets) - 1)
        cdef Py_ssize_t text, sentence, size, n_bytes, n_foreign
        for text in range(len(shares) if self.has_lexemes() and self.has_foreign else 0):
            n_bytes = n_foreign = 0
            for sentence in range(text_offsets[text], text_offsets[text + 1]):
                size = self.token_starts[self.sentence_starts[sentence + 1]]
                size -= self.token_starts[self.sentence_starts[sentence]]
                n_bytes += size
                n_foreign += size * self.sentence_info[sentence].is_foreign
            shares[text] = <double>n_foreign / max(n_bytes, 1)
        return shares

    def markup_mask(self):
        """Return whether each token is an HTML tag. A vocabulary must have read the batch."""
        flags = [lexeme.flags for lexeme in self.lexemes.data()[:self.lexemes.size()]]
        return np.array(flags, np.uint8) & IS_MARKUP != 0

    def select(self, const uint8_t[::1] is_kept not None):
        """Return a batch of some of the tokens, in the same sentences, with no columns."""
        if is_kept.shape[0] != self.count_tokens():
            raise ValueError("there must be one flag for each token")
        cdef TokenBatch part = TokenBatch.__new__(TokenBatch)
        cdef Py_ssize_t sentence, i
        for sentence in range(self.count_sentences()):
            for i in range(self.sentence_starts[sentence], self.sentence_starts[sentence + 1]):
                if is_kept[i]:
                    part.add_token(self.token(i), self.token_size(i))
            part.end_sentence()
        return part

    cdef TokenBatch slice(self, Py_ssize_t first_sentence, Py_ssize_t stop_sentence):
        """Copy some sentences, with their columns and what a vocabulary has written."""
        cdef TokenBatch part = TokenBatch.__new__(TokenBatch)
        cdef Py_ssize_t i, first = self.sentence_starts[first_sentence]
        cdef Py_ssize_t stop = self.sentence_starts[stop_sentence]
        cdef int64_t origin = self.token_starts[first], size = self.token_starts[stop] - origin
        part.text.assign(self.text.data() + origin, self.text.data() + origin + size + NAME_PADDING)
        part.token_starts.resize(stop - first + 1)
        for i in range(first, stop + 1):
            part.token_starts[i - first] = self.token_starts[i] - origin
        for i in range(first_sentence, stop_sentence):
            part.sentence_starts.push_back(self.sentence_starts[i + 1] - first)
        part.is_raw_text = self.is_raw_text
        if self.has_lexemes():
            part.epoch, part.has_foreign = self.epoch, self.has_foreign
            part.word_ids.assign(self.word_ids.data() + first, self.word_ids.data() + stop)
            part.lexemes.assign(self.lexemes.data() + first, self.lexemes.data() + stop)
            part.sentence_info.assign(
                self.sentence_info.data() + first_sentence,
                self.sentence_info.data() + stop_sentence
            )
            for i in range(first, stop if self.has_markup else first):
                part.has_markup |= self.lexemes[i].flags & IS_MARKUP

        cdef Column column, copy = None, last = None
        for layer, column in self.columns.items():
            shares_ids = last is not None and column.memory is last.memory
            copy = copy.with_tags(column.tags) if shares_ids else column.slice(first, stop)
            # Any other layer's tags are the model's, and not the batch's.
            part.columns[layer], last = copy.compacted(0) if layer == LEMMA else copy, column
        return part

    cdef int add_sentence(self, object tokens, Py_ssize_t index) except -1:
        cdef list items = tokens if type(tokens) is list else as_list(tokens, index)
        cdef Py_ssize_t i, n = PyList_GET_SIZE(items), first = self.token_starts.size()
        cdef PyObject** words = PySequence_Fast_ITEMS(items)
        for i in range(n):
            prefetch(words[i])
            prefetch(<char*>words[i] + 56)  # about where its text is
        cdef char* out = self.room(n * SHORT_WORD)
        cdef char* text = self.text.data()
        self.token_starts.resize(first + n)
        cdef int64_t* ends = self.token_starts.data() + first
        for i in range(n):
            if is_short_word(words[i]):
                out = write_short_word(out, <object>words[i])
            else:
                self.token_starts.resize(first + i)  # which moves nothing
                out = self._write_any(<object>words[i], (n - i) * SHORT_WORD, index, i)
                text = self.text.data()
                self.token_starts.resize(first + n)
            ends[i] = out - text
        return self.end_sentence()

    cdef char* _write_any(
        self, token, Py_ssize_t n_spare, Py_ssize_t sentence, Py_ssize_t position
    ) except NULL:
        """Write the next token's text, with room for so many bytes more, and return its end."""
        if not isinstance(token, str):
            self.token_starts.resize(self.token_starts.size() - position)
            raise TypeError(
                f"sentence {sentence}, token {position}: expected a str, "
                f"not {type(token).__name__} ({token!r:.40})"
            )
        return write_text(self.room(max_utf8_size(token) + n_spare), token)

    cdef void clear(self) noexcept nogil:
        Batch.clear(self)
        self.lexemes.clear()
        self.sentence_info.clear()
        self.token_starts.erase(self.token_starts.begin() + 1, self.token_starts.end())


def all_tag_lists(list columns not None):
    """Join `tag_lists` of each (batch, column), so that the collector walks the lists once."""
    cdef list result = []
    cdef bint was_collecting = PyGC_Disable()
    try:
        for batch, column in columns:
            result += batch.tag_lists(column.ids, column.tags)
    finally:
        if was_collecting:
            PyGC_Enable()
    return result


def as_list(tokens, index):
    """Copy the tokens of sentence number `index` into a list, from any ordered container."""
    if isinstance(tokens, str):
        raise TypeError(
            f"sentence {index} is a string ({tokens!r:.40}), not a list of tokens: "
            "use tag_text() for raw text"
        )
    if isinstance(tokens, (bytes, dict, set, frozenset)) or not hasattr(tokens, "__iter__"):
        raise TypeError(f"sentence {index} must be a list of tokens, not {type(tokens).__name__}")
    return list(tokens)
