"""Sentences of tokens as UTF-8 and offsets: the one form in which text reaches a tagger.

Lists, files, Arrow columns and the segmenter all fill a batch, and tagging it needs no GIL.
"""

import numpy as np

cimport cython
from cpython.list cimport PyList_GET_SIZE

from fasttag._sparse.arrays cimport to_array
from fasttag._sparse.utf8 cimport max_utf8_size, read_text, write_text


@cython.final
cdef class TokenBatch:
    def __cinit__(self):
        self.text.resize(NAME_PADDING)
        self.token_starts.push_back(0)
        self.sentence_starts.push_back(0)

    def __init__(self, sentences=()):
        for index, tokens in enumerate(sentences):
            self.add_sentence(tokens, index)

    def __len__(self):
        return self.count_sentences()

    @property
    def n_tokens(self):
        return self.count_tokens()

    def sentence_offsets(self):
        """Sentence i is the tokens from offsets[i] to offsets[i + 1]."""
        return to_array(self.sentence_starts.data(), self.sentence_starts.size(), np.int64)

    def to_lists(self):
        cdef Py_ssize_t sentence, i
        return [
            [
                read_text(self.token(i), self.token_size(i))
                for i in range(self.sentence_starts[sentence], self.sentence_starts[sentence + 1])
            ]
            for sentence in range(self.count_sentences())
        ]

    cdef int add_sentence(self, object tokens, Py_ssize_t index) except -1:
        """Add any iterable of `str`. Errors call it sentence number `index`."""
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
        self.token_starts.erase(self.token_starts.begin() + 1, self.token_starts.end())
        self.sentence_starts.erase(self.sentence_starts.begin() + 1, self.sentence_starts.end())


def as_list(tokens, index):
    """The tokens of sentence number `index`, from any ordered container."""
    if isinstance(tokens, str):
        raise TypeError(
            f"sentence {index} is a string ({tokens!r:.40}), not a list of tokens: "
            "use tag_text() for raw text"
        )
    if isinstance(tokens, (bytes, dict, set, frozenset)) or not hasattr(tokens, "__iter__"):
        raise TypeError(f"sentence {index} must be a list of tokens, not {type(tokens).__name__}")
    return list(tokens)
