"""Sentences of tokens as UTF-8 and offsets: the one form in which text passes between stages.

Lists, files, Arrow columns and the segmenter all fill a batch, and tagging it needs no GIL.
"""

import numpy as np

cimport cython
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE, PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF

from fasttag._sparse.arrays cimport to_array
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work
from fasttag._sparse.name_index cimport Name, NameIndex, name_at
from fasttag._sparse.utf8 cimport max_utf8_size, read_text, write_text

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()


cdef class Batch:
    """Sentences, with a `Column` in `columns` for each layer that a stage has added."""

    def __cinit__(self):
        self.sentence_starts.push_back(0)
        self.columns = {}

    def __len__(self):
        return self.count_sentences()

    @property
    def n_tokens(self):
        return self.sentence_starts.back()

    def sentence_offsets(self):
        """Sentence i is the tokens from offsets[i] to offsets[i + 1]."""
        return to_array(self.sentence_starts.data(), self.sentence_starts.size(), np.int64)

    def outline(self):
        """Its sentences' lengths, without its tokens."""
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
        """A list for each sentence, in which token i is `tags[ids[i]]`."""
        cdef Py_ssize_t i
        cdef bint is_sound = ids.shape[0] == self.sentence_starts.back()
        for i in range(ids.shape[0]):
            is_sound &= <size_t>ids[i] < <size_t>PyList_GET_SIZE(tags)
        if not is_sound:
            raise ValueError("a column must have one of its tags for each token")
        cdef list result = []
        self.append_lists(result, &ids[0], tags)
        return result

    cdef int add_sentence(self, object tokens, Py_ssize_t index) except -1:
        """Add any iterable of tokens. Errors call it sentence number `index`."""
        raise NotImplementedError

    cdef void clear(self) noexcept nogil:
        self.sentence_starts.erase(self.sentence_starts.begin() + 1, self.sentence_starts.end())

    cdef int append_lists(self, list result, const int32_t* ids, list tags) except -1:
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
        return 0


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

    def look_up(self, NameIndex words not None):
        """Each token's index among these words, or -1."""
        result = np.empty(self.count_tokens(), np.int32)
        cdef int32_t[::1] indices = result
        cdef Py_ssize_t i
        cdef Name name
        with nogil:
            for i in range(self.count_tokens()):
                name = name_at(self.token(i), self.token_size(i))
                indices[i] = words.find(&name)
        return result

    cdef int add_sentence(self, object tokens, Py_ssize_t index) except -1:
        cdef list items = tokens if type(tokens) is list else as_list(tokens, index)
        cdef Py_ssize_t position
        for position in range(PyList_GET_SIZE(items)):
            token = items[position]
            if not isinstance(token, str):
                raise TypeError(
                    f"sentence {index}, token {position}: expected a str, "
                    f"not {type(token).__name__} ({token!r:.40})"
                )
            self.end_token(write_text(self.room(max_utf8_size(token)), token))
        return self.end_sentence()

    cdef void clear(self) noexcept nogil:
        Batch.clear(self)
        self.token_starts.erase(self.token_starts.begin() + 1, self.token_starts.end())


def all_tag_lists(list columns not None):
    """`tag_lists` of each (batch, column), joined. The collector would walk each batch's lists."""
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
    """A new list of the tokens of sentence number `index`, from any ordered container."""
    if isinstance(tokens, str):
        raise TypeError(
            f"sentence {index} is a string ({tokens!r:.40}), not a list of tokens: "
            "use tag_text() for raw text"
        )
    if isinstance(tokens, (bytes, dict, set, frozenset)) or not hasattr(tokens, "__iter__"):
        raise TypeError(f"sentence {index} must be a list of tokens, not {type(tokens).__name__}")
    return list(tokens)
