"""Answers questions about a batch: best paths, marginals, the n best paths.

States take far more memory than results. So with pruning a long sentence goes a stretch at a time,
each with an overlap: a tag's pull on another fades within a few words.
"""

import numpy as np

from fasttag._linear_chain.search.wide_forward_backward import WideForwardBackward

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset
from libcpp.vector cimport vector

from fasttag._batches.batch cimport HAS_LETTERS, IS_HANDLE, Batch, Lexeme, TokenBatch
from fasttag._batches.column cimport Column, new_column
from fasttag._linear_chain.predict.scorer cimport Scorer, Stretch
from fasttag._linear_chain.search.forward_backward cimport ForwardBackward, PathSums
from fasttag._linear_chain.search.lattice cimport Lattice
from fasttag._linear_chain.search.nbest cimport best_paths
from fasttag._linear_chain.search.transition_table cimport FACTORS, SCORES, TransitionTable
from fasttag._linear_chain.search.transitions cimport Transitions
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work

cdef enum:
    # Enough to spread the cost of a call, and few enough to stay in the cache.
    CHUNK_TOKENS = 2048
    STRETCH = 2048
    OVERLAP = 128

# Where marginals go: the sum for each group of labels, or only for that of each token's `chosen`.
cdef struct Totals:
    double* values
    const int32_t* groups
    Py_ssize_t n_columns
    const int32_t* chosen


@cython.final
cdef class Decoder:
    """Searches the labels of one batch at a time. Each thread needs one."""

    cdef Scorer scorer
    cdef Batch batch, own_batch
    cdef Transitions transitions
    cdef Lattice lattice
    cdef PathSums path_sums
    cdef double beam, floor
    cdef int limit
    cdef Py_ssize_t first_index, stretch_size
    cdef int64_t work
    cdef vector[int32_t] path
    cdef vector[double] probabilities
    # Token i may have the labels in masks[token_masks[i]]. Mask 0 allows all.
    cdef bint has_masks
    cdef const int32_t[::1] token_masks
    cdef const uint8_t[:, ::1] masks
    # Labels that are given by rule, whatever the scores, or -1.
    cdef int32_t foreign_label, handle_label
    cdef bint fixes_foreign_marks
    cdef vector[uint8_t] is_for_marks  # by label, if some are barred to words with letters

    def __init__(self, Scorer scorer, Batch empty, Transitions transitions, *, beam, limit, floor):
        self.scorer = scorer
        self.batch = self.own_batch = empty
        self.transitions = transitions
        self.lattice = Lattice(TransitionTable(transitions, SCORES))
        self.beam, self.limit, self.floor = beam, limit, floor
        self.stretch_size = STRETCH if floor else 1ULL << 60
        self.foreign_label = self.handle_label = -1

    def fix_labels(self, *, foreign, handle, bint foreign_marks, for_marks):
        """Give a label to each @name, and to each word of a sentence in another language.

        With `foreign_marks`, the numbers and marks of such a sentence get it too. `for_marks` says
        of each label whether it is barred to a word with letters. Constraints overrule all this.
        """
        self.foreign_label, self.handle_label = foreign, handle
        self.fixes_foreign_marks = foreign_marks
        self.is_for_marks = for_marks if any(for_marks) else []

    def set_batch(self, Batch batch, Py_ssize_t first_index=0):
        """Work on this batch, or on none. Errors number its sentences from `first_index`."""
        self._set_batch(batch, first_index)
        return self

    def constrain(self, const int32_t[::1] token_masks, const uint8_t[:, ::1] masks):
        if token_masks.shape[0] != self.batch.n_tokens:
            raise ValueError("there must be one mask for each token")
        self.token_masks, self.masks, self.has_masks = token_masks, masks, True

    cpdef Column best_labels(self, list tags):
        """Return each token's label on the best path, as a column of `tags[label]`."""
        if len(tags) < self.transitions.n_labels:
            raise ValueError("there must be a tag for each label")
        self._decode()
        cdef Column column = new_column(self.batch.sentence_starts.back(), tags)
        memcpy(column.values, self.path.data(), column.size * sizeof(int32_t))
        return column

    def tag_batch(self, Batch batch not None, Py_ssize_t first_index, list tags):
        """Set a batch, return its `best_labels`, and let go of it, all in one call."""
        self._set_batch(batch, first_index)
        column = self.best_labels(tags)
        self._set_batch(None, 0)
        return column

    def label_ids(self):
        return self.best_labels([None] * self.transitions.n_labels).ids

    def predict(self, sentences, list tags):
        """Return the best path of each sentence as `tags[label]`, reading a chunk at a time."""
        cdef Batch batch = self.own_batch, done = Batch()
        cdef vector[int32_t] labels
        batch.clear()
        for tokens in sentences:
            batch.add_sentence(tokens, done.count_sentences() + batch.count_sentences())
            if batch.sentence_starts.back() >= CHUNK_TOKENS:
                self._move_to(done, labels)
        self._move_to(done, labels)
        # Lists that were made along the way would be walked by the collector again and again.
        return done.to_tag_lists(labels.data(), tags)

    def marginals(self, const int32_t[::1] groups, int n_groups):
        """Return each token's probability of each group; `groups` has one for each label."""
        cdef double[:, ::1] result = np.empty((self.batch.n_tokens, n_groups))
        self._write_marginals(Totals(&result[0, 0], &groups[0], n_groups, NULL))
        return np.minimum(result, 1.0)

    def confidences(self, const int32_t[::1] groups):
        """Return the best labels, and the probability of each one's group."""
        ids = self.label_ids()
        cdef double[::1] result = np.empty(len(ids))
        self._write_marginals(Totals(&result[0], &groups[0], 1, self.path.data()))
        return ids, np.minimum(result, 1.0)

    def best_paths(self, Py_ssize_t n, int limit):
        """Return (score, labels) of each of the first sentence's n best paths."""
        self.lattice.follow(self.transitions.n_labels, self.transitions.n_labels)
        self._fill(self._sentence(0), INFINITY, limit)
        paths = best_paths(self.lattice, n)
        if not paths:
            self._raise_no_path(0)
        return paths

    cdef int _set_batch(self, Batch batch, Py_ssize_t first_index) except -1:
        self.scorer.set_batch(batch)
        self.batch, self.first_index, self.has_masks = batch, first_index, False
        return 0

    cdef int _move_to(self, Batch done, vector[int32_t]& labels) except -1:
        """Decode the decoder's own batch, append its sentences and labels, and empty it."""
        cdef Py_ssize_t s, n_done = labels.size()
        self._set_batch(self.own_batch, done.count_sentences())
        self._decode()
        for s in range(self.batch.count_sentences()):
            done.sentence_starts.push_back(n_done + self.batch.sentence_starts[s + 1])
        labels.insert(
            labels.end(), self.path.begin(), self.path.begin() + self.batch.sentence_starts.back()
        )
        self.batch.clear()
        return 0

    cdef inline Stretch _sentence(self, Py_ssize_t s) noexcept nogil:
        return Stretch(s, self.batch.sentence_starts[s], self.batch.sentence_starts[s + 1])

    cdef int _raise_no_path(self, Py_ssize_t s) except -1 with gil:
        raise ValueError(f"sentence {self.first_index + s}: the constraints leave no valid tags")

    # The best path

    cdef int _decode(self) except -1:
        cdef Py_ssize_t s, n_tokens = self.batch.sentence_starts.back()
        with nogil:
            if <Py_ssize_t>self.path.size() <= n_tokens:
                self.path.resize(2 * n_tokens + 1)
            for s in range(self.batch.count_sentences()):
                self._decode_sentence(self._sentence(s))
                if self.foreign_label >= 0 or self.handle_label >= 0:
                    self._fix_sentence(self._sentence(s))
        return 0

    cdef inline int _decode_sentence(self, Stretch sentence) except -1 nogil:
        cdef Stretch stretch = sentence
        cdef int32_t start_label = self.transitions.n_labels
        self.lattice.follow(start_label, start_label)
        while True:
            stretch.stop = min(stretch.start + self.stretch_size + OVERLAP, sentence.stop)
            count_work(&self.work, (1 + stretch.stop - stretch.start) * TOKEN_WORK)
            if not self._search_pruned(stretch):
                break
            if stretch.stop == sentence.stop:
                return 0
            stretch.start += self.stretch_size
            self.lattice.follow(self.path[stretch.start - 2], self.path[stretch.start - 1])
        # Pruning may have dropped the only labels with which the constraints can be met.
        self.lattice.follow(start_label, start_label)
        if not self._search(sentence, INFINITY, self.transitions.n_labels):
            self._raise_no_path(sentence.sentence)
        return 0

    cdef inline void _fix_sentence(self, Stretch sentence) noexcept nogil:
        cdef Py_ssize_t token
        cdef int32_t label
        cdef const Lexeme* lexemes = (<TokenBatch>self.batch).lexemes.data()
        cdef int flags = 0
        for token in range(sentence.start, sentence.stop if self.handle_label >= 0 else 0):
            flags |= lexemes[token].flags
        cdef bint is_foreign = (<TokenBatch>self.batch).sentence_info[sentence.sentence].is_foreign
        if not (flags & IS_HANDLE or is_foreign):
            return
        for token in range(sentence.start, sentence.stop):
            label = self._fixed_label(sentence.sentence, token)
            if label >= 0:
                self.path[token] = label

    cdef inline int32_t _fixed_label(self, Py_ssize_t sentence, Py_ssize_t token) noexcept nogil:
        if self.has_masks and self.token_masks[token]:
            return -1
        cdef int flags = (<TokenBatch>self.batch).lexemes[token].flags
        if flags & IS_HANDLE and self.handle_label >= 0:
            return self.handle_label
        if (<TokenBatch>self.batch).sentence_info[sentence].is_foreign:
            return self.foreign_label if flags & HAS_LETTERS or self.fixes_foreign_marks else -1
        return -1

    cdef inline bint _search_pruned(self, Stretch stretch) except -1 nogil:
        """Search with pruning, and return whether a path meets the constraints."""
        cdef int32_t* path = &self.path[stretch.start]
        if not self.has_masks:
            self.scorer.propose(stretch, self.lattice, self.beam, self.limit)
            self.lattice.viterbi(path)
            if not self.transitions.has_forbidden or self.lattice.is_allowed(path):
                if not self._has_barred_label(stretch):
                    return True
        # A constraint can move its neighbours far from their best word scores.
        return self._search(stretch, 4 * self.beam, max(self.limit, 24))

    cdef inline bint _has_barred_label(self, Stretch stretch) noexcept nogil:
        cdef Py_ssize_t token
        cdef bint found = False
        for token in range(stretch.start, 0 if self.is_for_marks.empty() else stretch.stop):
            found |= self.is_for_marks[self.path[token]] & self._is_word(token)
        return found

    cdef inline bint _is_word(self, Py_ssize_t token) noexcept nogil:
        """Return whether the token has letters and is not a bracket, such as -LRB-."""
        cdef Lexeme lexeme = (<TokenBatch>self.batch).lexemes[token]
        return (lexeme.flags & HAS_LETTERS != 0) & (lexeme.bracket == 0)

    cdef bint _search(self, Stretch stretch, double beam, int limit) except -1 nogil:
        self._fill(stretch, beam, limit)
        return self.lattice.search(0, self.lattice.length, &self.path[stretch.start]) > -INFINITY

    cdef int _fill(self, Stretch stretch, double beam, int limit) except -1 nogil:
        """Fill the lattice, with constraints before pruning. The normaliser sees every score."""
        cdef Py_ssize_t t, width = self.transitions.width
        cdef double* scores = self.lattice.make_word_scores(stretch.stop - stretch.start)
        cdef double* spare = scores + self.lattice.length * width
        self.scorer.score(stretch, scores, width)
        for t in range(self.lattice.length):
            memcpy(spare, scores + t * width, width * sizeof(double))
            self._mask(stretch.sentence, stretch.start + t, scores + t * width)
            self.lattice.choose(t, beam, limit)
            memcpy(scores + t * width, spare, width * sizeof(double))
        return 0

    cdef void _mask(self, Py_ssize_t sentence, Py_ssize_t token, double* scores) noexcept nogil:
        cdef int label, fixed = -1
        if self.foreign_label >= 0 or self.handle_label >= 0:
            fixed = self._fixed_label(sentence, token)
        for label in range(self.transitions.n_labels if fixed >= 0 else 0):
            if label != fixed:
                scores[label] = -INFINITY
        if self.has_masks and self.token_masks[token]:
            for label in range(self.transitions.n_labels):
                if not self.masks[self.token_masks[token], label]:
                    scores[label] = -INFINITY
        elif not self.is_for_marks.empty() and self._is_word(token):
            for label in range(self.transitions.n_labels):
                if self.is_for_marks[label]:
                    scores[label] = -INFINITY

    # Marginals

    cdef int _write_marginals(self, Totals totals) except -1:
        if self.path_sums is None:
            factors = TransitionTable(self.transitions, FACTORS)
            is_narrow = factors.is_whole and self.transitions.has_few_classes
            kind = ForwardBackward if is_narrow else WideForwardBackward
            self.path_sums = kind(factors, self.lattice.free_factors)
        cdef Py_ssize_t s
        cdef Stretch sentence, stretch
        with nogil:
            for s in range(self.batch.count_sentences()):
                stretch = sentence = self._sentence(s)
                while stretch.start < sentence.stop:
                    stretch.stop = min(stretch.start + self.stretch_size, sentence.stop)
                    if not self._write_stretch(stretch, self.floor, totals):
                        # Pruning may have dropped the only states that can meet a constraint.
                        if not self._write_stretch(sentence, 0, totals):
                            self._raise_no_path(s)
                        break
                    stretch.start = stretch.stop
        return 0

    cdef bint _write_stretch(self, Stretch stretch, double floor, Totals totals) except -1 nogil:
        """Write the marginals of a stretch, and return whether there is a path."""
        cdef Stretch seen = self._sentence(stretch.sentence)
        seen.start = max(stretch.start - OVERLAP, seen.start)
        seen.stop = min(stretch.stop + OVERLAP, seen.stop)
        cdef Py_ssize_t t, length = seen.stop - seen.start, width = self.transitions.width
        self.probabilities.assign((1 + self.transitions.is_local) * length * width, -INFINITY)
        cdef double* rows = self.probabilities.data()
        self.scorer.score(seen, rows, width)
        if self.transitions.is_local:
            memcpy(rows + length * width, rows, length * width * sizeof(double))
        for t in range(length):
            self._mask(seen.sentence, seen.start + t, rows + t * width)
        if self.path_sums.run(rows, length, floor, NULL) == -INFINITY:
            return False
        for t in range(stretch.start, stretch.stop):
            add_to_totals(totals, t, rows + (t - seen.start) * width, self.transitions.n_labels)
        return True


cdef inline void add_to_totals(
    Totals totals, Py_ssize_t token, const double* marginals, int n_labels
) noexcept nogil:
    cdef double* out = totals.values + token * totals.n_columns
    cdef double total = 0
    cdef int label, group
    if totals.chosen == NULL:
        memset(out, 0, totals.n_columns * sizeof(double))
        for label in range(n_labels):
            out[totals.groups[label]] += marginals[label]
    else:
        group = totals.groups[totals.chosen[token]]
        for label in range(n_labels):
            total += marginals[label] * (totals.groups[label] == group)
        out[0] = total
