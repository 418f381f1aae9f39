cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.unicode cimport PyUnicode_GET_LENGTH

from fasttag._batches.column cimport Column
from fasttag._batches.spans cimport Spans
from fasttag._pipeline.runner cimport Runner
from fasttag._segmenter.segmented cimport IS_FUSED, Segmented
from fasttag._sparse.platform cimport prefetch

cdef enum:
    AHEAD = 4  # tokens, as they are mostly read in order


@cython.final
cdef class Analysis:
    cdef readonly Segmented words
    cdef readonly str text
    cdef readonly object lang
    cdef Column tags
    cdef Runner runner  # None once it has been pickled
    cdef dict columns  # the batch's
    cdef Column lemmas, features  # or None until they are read. These two spare a lookup a token

    cpdef Column column(self, layer)
    cpdef Spans spans(self, layer)
    cpdef list layers(self)
    cdef str text_of(self, Py_ssize_t first, Py_ssize_t stop)
    cdef Py_ssize_t sentence_of(self, Py_ssize_t token) noexcept
    cdef tuple place(self, Py_ssize_t first, Py_ssize_t stop)

    cdef inline Py_ssize_t first_token(self, Py_ssize_t sentence) noexcept:
        return self.words.batch.sentence_starts[sentence]

    cdef inline object word(self, Py_ssize_t token):
        """Return a token's text. All the tokens of a common word share one string."""
        if self.words.flags[token] & IS_FUSED:
            return self.words.batch.word(token)
        if self.words.ready is None:
            return self.text_of(token, token + 1)
        cdef size_t word = self.words.batch.word_ids[token]
        cdef size_t later = self.words.batch.word_ids[
            min(token + AHEAD, self.words.batch.count_tokens() - 1)
        ]
        later = min(later, self.words.ready.n_strings - 1)
        prefetch(PyList_GET_ITEM(self.words.ready.strings, later))
        if word >= self.words.ready.n_strings:
            return self.text_of(token, token + 1)
        string = self.words.ready.strings[word]
        cdef Py_ssize_t length = self.words.word_ends[token] - self.words.word_starts[token]
        # Folding changes no word of ASCII into a ready one of the same length.
        if self.words.batch.token_size(token) == PyUnicode_GET_LENGTH(string) == length:
            return string
        return self.text_of(token, token + 1)


cdef Analysis new_analysis(Runner runner, Segmented words, Column tags)
