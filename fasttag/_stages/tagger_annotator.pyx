"""One thread's work for a tagger's stage: from its decoder's labels to the stage's columns."""

cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport Batch, Lexeme, TokenBatch
from fasttag._batches.column cimport Column, new_column

cdef enum:  # as in phrase_stage.TAGS
    OUTSIDE, BEGINS, INSIDE


cdef class TaggerAnnotator:
    """Tags batches with a decoder. `tags` has, for each layer, the tag of each label."""

    cdef readonly object decoder
    cdef dict tags
    cdef list labels

    def __init__(self, decoder, dict tags not None):
        self.decoder, self.tags, self.labels = decoder, tags, next(iter(tags.values()))

    def annotate(self, Batch batch, Py_ssize_t first_index=0):
        """Return the column of each layer. Errors number the sentences from `first_index`."""
        return self.columns(batch, self.decoder.tag_batch(batch, first_index, self.labels))

    cpdef dict columns(self, Batch batch, Column labels):
        """Return the column of each layer, from one of labels."""
        return {layer: labels.with_tags(tags) for layer, tags in self.tags.items()}


@cython.final
cdef class PhraseAnnotator(TaggerAnnotator):
    """Gives phrases with balanced brackets. Label y has the tag numbered `numbers[y]`."""

    cdef vector[int32_t] numbers
    cdef vector[Py_ssize_t] lone  # the brackets of a phrase that have no partner so far

    def __init__(self, decoder, dict tags not None, list numbers not None):
        super().__init__(decoder, tags)
        self.numbers, self.labels = numbers, numbers

    cpdef dict columns(self, Batch batch, Column labels):
        ((layer, tags),) = self.tags.items()
        cdef Column column = new_column(labels.size, tags)
        cdef const Lexeme* lexemes = (<TokenBatch?>batch).lexemes.data()
        cdef Py_ssize_t token
        with nogil:
            for token in range(labels.size):
                column.values[token] = self.numbers[labels.values[token]]
            for token in range(labels.size):
                if not self.lone.empty() and column.values[token] != INSIDE:
                    self._cut_at_lone_brackets(column.values, column.size)
                if lexemes[token].bracket and column.values[token] != OUTSIDE:
                    self._match(lexemes, token)
            self._cut_at_lone_brackets(column.values, column.size)
        return {layer: column}

    cdef inline int _match(self, const Lexeme* lexemes, Py_ssize_t token) except -1 nogil:
        cdef int bracket = lexemes[token].bracket
        if bracket % 2 or self.lone.empty() or lexemes[self.lone.back()].bracket != bracket - 1:
            self.lone.push_back(token)
        else:
            self.lone.pop_back()
        return 0

    cdef void _cut_at_lone_brackets(self, int32_t* tags, Py_ssize_t n_tokens) noexcept nogil:
        """Take each lone bracket out of its phrase, and begin another phrase after it."""
        cdef Py_ssize_t token
        for token in self.lone:
            tags[token] = OUTSIDE
            if token + 1 < n_tokens and tags[token + 1] == INSIDE:
                tags[token + 1] = BEGINS
        self.lone.clear()
