"""Answers questions about the sentences that it has read: best path, marginals, n best."""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_GET_ITEM, PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from fasttag._tagging.search.forward_backward cimport ForwardBackward
from fasttag._tagging.search.lattice cimport Lattice
from fasttag._tagging.search.nbest cimport best_paths
from fasttag._tagging.predict.scorer cimport Scorer
from fasttag._tagging.search.transitions cimport Transitions
from fasttag._text.batch cimport TokenBatch

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()

cdef enum:
    # Enough to spread the cost of a call, and few enough to stay in the cache.
    CHUNK_TOKENS = 2048
    STRETCH = 4096
    OVERLAP = 256


@cython.final
cdef class Decoder:
    """Scratch space: one for each thread."""

    cdef Scorer scorer
    cdef Transitions transitions
    cdef Lattice lattice
    cdef ForwardBackward forward_backward
    cdef double beam, floor
    cdef int limit
    cdef Py_ssize_t first_index
    cdef vector[int32_t] path
    cdef vector[double] stretch, result
    # Token i may have the labels in masks[token_masks[i]]. Mask 0 allows all.
    cdef bint has_masks, has_forbidden
    cdef const int32_t[::1] token_masks
    cdef const uint8_t[:, ::1] masks

    def __init__(self, Scorer scorer, Transitions transitions, *, beam, limit, floor):
        self.scorer = scorer
        self.transitions = transitions
        self.lattice = Lattice(transitions)
        self.beam, self.limit, self.floor = beam, limit, floor
        self.has_forbidden = transitions.forbidden is not None

    def read(self, sentences, Py_ssize_t first_index=0):
        """Take these sentences in place of the last. Errors number them from `first_index`."""
        self._clear(first_index)
        if isinstance(sentences, TokenBatch):
            self.scorer.borrow(sentences)
            return
        for tokens in sentences:
            self.scorer.add(tokens, first_index + self.scorer.count_sentences())

    def constrain(self, const int32_t[::1] token_masks, const uint8_t[:, ::1] masks):
        if token_masks.shape[0] != self._count_tokens():
            raise ValueError("there must be one mask for each token")
        self.token_masks, self.masks, self.has_masks = token_masks, masks, True

    def sentence_offsets(self):
        return [self.scorer.sentence_start(s) for s in range(self.scorer.count_sentences() + 1)]

    def label_ids(self):
        self._decode()
        cdef bytes ids = (<char*>self.path.data())[:self._count_tokens() * sizeof(int32_t)]
        return np.frombuffer(ids, np.int32)

    def tag_lists(self, list tags):
        """The best path of each sentence, as `tags[label]`."""
        cdef list result = []
        self._decode()
        self._append_lists(result, tags)
        return result

    def predict(self, sentences, list tags, Py_ssize_t first_index=0):
        """`read` and `tag_lists`, a chunk at a time."""
        cdef list result = []
        self._clear(first_index)
        for tokens in sentences:
            self.scorer.add(tokens, self.first_index + self.scorer.count_sentences())
            if self._count_tokens() >= CHUNK_TOKENS:
                self._decode()
                self._append_lists(result, tags)
                self._clear(first_index + len(result))
                PyErr_CheckSignals()
        self._decode()
        self._append_lists(result, tags)
        return result

    def marginals(self, const int32_t[::1] groups, int n_groups):
        """For each token, the probability of each group; `groups` has one for each label."""
        if self.forward_backward is None:
            self.transitions.make_factors()
            self.forward_backward = ForwardBackward(self.transitions)
        result = np.zeros((self._count_tokens(), n_groups))
        cdef double[:, ::1] out = result
        cdef Py_ssize_t s, first, token, label, width = self.transitions.width
        with nogil:
            for s in range(self.scorer.count_sentences()):
                self._find_probabilities(s)
                first = self.scorer.sentence_start(s)
                for token in range(self.scorer.length(s)):
                    for label in range(groups.shape[0]):
                        out[first + token, groups[label]] += self.result[token * width + label]
        return result

    def best_paths(self, Py_ssize_t n, int limit):
        """(score, labels) of the first sentence's n best paths."""
        self._fill(0, INFINITY, limit)
        paths = best_paths(self.lattice, n)
        if not paths:
            self._refuse(0)
        return paths

    cdef void _clear(self, Py_ssize_t first_index) noexcept:
        self.scorer.clear()
        self.first_index = first_index
        self.has_masks = False

    cdef Py_ssize_t _count_tokens(self) noexcept nogil:
        return self.scorer.sentence_start(self.scorer.count_sentences())

    cdef int _decode(self) except -1:
        cdef Py_ssize_t s
        cdef int32_t* path
        with nogil:
            if <Py_ssize_t>self.path.size() <= self._count_tokens():
                self.path.resize(2 * self._count_tokens() + 1)
            for s in range(self.scorer.count_sentences()):
                path = &self.path[self.scorer.sentence_start(s)]
                if self.has_masks or self.has_forbidden:
                    self._decode_constrained(s, path)
                else:
                    self.scorer.propose(s, self.lattice, self.beam, self.limit)
                    self.lattice.viterbi(path)
        return 0

    cdef int _decode_constrained(self, Py_ssize_t s, int32_t* path) except -1 nogil:
        """A constraint can move its neighbours far from their best word scores, so the beam is
        wider; and if pruning leaves no path, the search is run again without it."""
        self._fill(s, 4 * self.beam, max(self.limit, 24))
        if self.lattice.search(0, self.lattice.length, path) == -INFINITY:
            self._fill(s, INFINITY, self.transitions.n_labels)
            if self.lattice.search(0, self.lattice.length, path) == -INFINITY:
                self._refuse(s)
        return 0

    cdef int _fill(self, Py_ssize_t s, double beam, int limit) except -1 nogil:
        """Constraints come before pruning. The normaliser still sees every label's score."""
        cdef Py_ssize_t t, width = self.transitions.width
        cdef double* scores = self.lattice.make_word_scores(self.scorer.length(s))
        cdef double* spare = scores + self.lattice.length * width
        self.scorer.score(s, scores, width)
        for t in range(self.lattice.length):
            memcpy(spare, scores + t * width, width * sizeof(double))
            self._mask(self.scorer.sentence_start(s) + t, scores + t * width)
            self.lattice.choose(t, beam, limit)
            memcpy(scores + t * width, spare, width * sizeof(double))
        return 0

    cdef void _mask(self, Py_ssize_t token, double* scores) noexcept nogil:
        cdef int label
        if self.has_masks and self.token_masks[token]:
            for label in range(self.transitions.n_labels):
                if not self.masks[self.token_masks[token], label]:
                    scores[label] = -INFINITY

    cdef int _find_probabilities(self, Py_ssize_t s) except -1 nogil:
        cdef Py_ssize_t start = 0, length = self.scorer.length(s)
        self.scorer.score(s, self.lattice.make_word_scores(length), self.transitions.width)
        self.result.resize(length * self.transitions.width)
        # States take far more memory than results, so with pruning a long sentence goes in
        # stretches. A tag's pull on another fades within a few words, let alone OVERLAP.
        cdef Py_ssize_t step = STRETCH if self.floor else length
        while start < length and self._run_stretch(s, start, start + step, self.floor):
            start += step
        # Pruning may have dropped the only states from which a constraint can be met.
        if start < length and not self._run_stretch(s, 0, length, 0):
            self._refuse(s)
        return 0

    cdef bint _run_stretch(
        self, Py_ssize_t s, Py_ssize_t start, Py_ssize_t stop, double floor
    ) except -1 nogil:
        """Write these positions' marginals to `result`; return whether there is a path."""
        stop = min(stop, self.lattice.length)
        cdef Py_ssize_t t, width = self.transitions.width, first = max(start - OVERLAP, 0)
        cdef Py_ssize_t length = min(stop + OVERLAP, self.lattice.length) - first
        cdef size_t row_size = width * sizeof(double)
        self.stretch.resize((1 + self.transitions.is_local) * length * width)
        cdef double* scores = self.stretch.data()
        for t in range(1 + self.transitions.is_local):
            memcpy(
                scores + t * length * width, &self.lattice.word_scores[first * width],
                length * row_size
            )
        for t in range(length):
            self._mask(self.scorer.sentence_start(s) + first + t, scores + t * width)
        if self.forward_backward.run(scores, length, floor, NULL) == -INFINITY:
            return False
        memcpy(
            &self.result[start * width], scores + (start - first) * width, (stop - start) * row_size
        )
        return True

    cdef int _refuse(self, Py_ssize_t s) except -1 with gil:
        raise ValueError(f"sentence {self.first_index + s}: the constraints leave no valid tags")

    cdef int _append_lists(self, list result, list tags) except -1:
        cdef const int32_t* label = self.path.data()
        cdef Py_ssize_t s, t, length
        # Each few hundred new lists would have the collector walk the caller's objects for nothing.
        cdef bint was_collecting = PyGC_Disable()
        try:
            for s in range(self.scorer.count_sentences()):
                length = self.scorer.length(s)
                sentence = PyList_New(length)
                for t in range(length):
                    Py_INCREF(<object>PyList_GET_ITEM(tags, label[t]))
                    PyList_SET_ITEM(sentence, t, <object>PyList_GET_ITEM(tags, label[t]))
                label += length
                result.append(sentence)
        finally:
            if was_collecting:
                PyGC_Enable()
        return 0
