"""What segmenting gives: words and offsets in arrays, and `Token` objects made from them."""

import operator

import numpy as np

cimport cython
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int32_t

from fasttag._sparse.arrays cimport to_array
from fasttag._sparse.utf8 cimport read_text

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()


@cython.final
@cython.no_gc
cdef class Token:
    """A word of a text, with its tag.

    `start` and `end` are offsets in code points, and `text[start:end] == token.text`, except that
    the words of a fused form (French "du", which is "de le") each have the span of the whole.
    """

    # The whole text, cut only when asked, or else a tuple of the token's own text.
    cdef object source
    cdef readonly object tag
    cdef readonly Py_ssize_t start, end

    def __init__(self, text, tag, start, end):
        if not isinstance(text, str):
            raise TypeError(f"a token's text must be a str, not {type(text).__name__}")
        self.source = (text,)
        self.tag = tag
        self.start, self.end = operator.index(start), operator.index(end)

    @property
    def text(self):
        if type(self.source) is tuple:
            return self.source[0]
        return self.source[self.start:self.end]

    def __repr__(self):
        return "Token(text={!r}, tag={!r}, start={}, end={})".format(*self._fields())

    def __eq__(self, other):
        if not isinstance(other, Token):
            return NotImplemented
        return self._fields() == (<Token>other)._fields()

    def __hash__(self):
        return hash(self._fields())

    def __reduce__(self):
        return Token, self._fields()

    cdef tuple _fields(self):
        return self.text, self.tag, self.start, self.end


@cython.final
cdef class Segmented:
    """The sentences of one or more texts. Offsets count code points from the start of each."""

    def __cinit__(self, source):
        self.source = source
        self.batch = TokenBatch()
        self.text_starts.push_back(0)

    @property
    def starts(self):
        return to_array(self.word_starts.data(), self.word_starts.size(), np.int64)

    @property
    def ends(self):
        return to_array(self.word_ends.data(), self.word_ends.size(), np.int64)

    @property
    def continues(self):
        """For each word, whether it belongs to the same multiword token as the word before.

        Such a token is the text from its first word's start to its last word's end.
        """
        cdef bytes flags = (<char*>self.flags.data())[:self.flags.size()]
        return np.frombuffer(flags, np.uint8) & CONTINUES != 0

    @property
    def text_offsets(self):
        """Text i is the sentences from text_offsets[i] to text_offsets[i + 1]."""
        return to_array(self.text_starts.data(), self.text_starts.size(), np.int64)

    def tokens(self, const int32_t[::1] label_ids not None, list tags not None):
        """A list of `Token` for each sentence, where word i has the tag `tags[label_ids[i]]`."""
        if label_ids.shape[0] != self.batch.count_tokens():
            raise ValueError("there must be one label for each word")
        cdef list sentences = []
        cdef Py_ssize_t index, i
        # These lists hold no cycles, and the collector would walk them again and again.
        was_collecting = PyGC_Disable()
        try:
            for index in range(<Py_ssize_t>self.text_starts.size() - 1):
                text = self._text(index)
                for i in range(self.text_starts[index], self.text_starts[index + 1]):
                    sentences.append(make_sentence(self, i, text, &label_ids[0], tags))
        finally:
            if was_collecting:
                PyGC_Enable()
        return sentences

    cdef str _text(self, Py_ssize_t index):
        if isinstance(self.source, str):
            return self.source
        cdef TokenBatch texts = self.source
        return read_text(texts.token(index), texts.token_size(index))


cdef list make_sentence(
    Segmented words, Py_ssize_t sentence, str text, const int32_t* label_ids, list tags
):
    cdef Py_ssize_t i, first = words.batch.sentence_starts[sentence]
    cdef Py_ssize_t end = words.batch.sentence_starts[sentence + 1]
    cdef list tokens = PyList_New(end - first)
    cdef Token token
    for i in range(first, end):
        if not 0 <= label_ids[i] < len(tags):
            raise IndexError(f"label {label_ids[i]} has no tag")
        token = Token.__new__(Token)
        token.tag = tags[label_ids[i]]
        token.start, token.end = words.word_starts[i], words.word_ends[i]
        if words.flags[i] & IS_FUSED:
            token.source = (read_text(words.batch.token(i), words.batch.token_size(i)),)
        else:
            token.source = text
        Py_INCREF(token)
        PyList_SET_ITEM(tokens, i - first, token)
    return tokens
