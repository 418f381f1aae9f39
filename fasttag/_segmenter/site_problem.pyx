"""Segmentation as a problem for the perceptron: each site is an example, with its questions.

A question with the right answer y = ±1 is a mistake unless y · w·f(site) > margin. Some steps
hide a site's context, so that the local features alone learn to settle the easy sites.
"""

import numpy as np

cimport cython
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from fasttag._learning.perceptron cimport Perceptron, Problem, Update
from fasttag._segmenter cimport site_features as features
from fasttag._segmenter.chunk_reader cimport ASK, KEEP, MAX_SPAN, ChunkReader
from fasttag._segmenter.scanner cimport MARGIN, Place, Scanner, scan_block, start_scan
from fasttag._segmenter.site_features cimport (
    CURRENT, IS_CLITIC, IS_CUT, IS_JOIN, IS_STOP, MAX_NAMES, N_NEIGHBOURS, N_QUESTIONS, NEXT,
    NO_BOUNDARY, SENTENCE, TOKEN, WORD, Names, Span, View
)
from fasttag._sparse.arrays cimport to_array
from fasttag._sparse.interrupts cimport check_interrupts
from fasttag._sparse.name_index cimport NAME_PADDING, Name, NameIndex, name_at, mix64

cdef enum:
    FUSED = 4  # added to the boundary before a piece that stands for other words

cdef struct Example:
    int64_t start  # in `ids`
    int32_t n_local
    int32_t n_features
    int8_t answers[N_QUESTIONS]  # 1 for yes, -1 for no, 0 where the question does not arise


@cython.final
cdef class SiteProblem(Problem):
    cdef readonly NameIndex names
    cdef NameIndex fused_forms
    cdef list readers
    cdef View[N_NEIGHBOURS] views
    cdef bint has_joins
    cdef vector[Example] examples
    cdef vector[int32_t] ids
    cdef vector[int32_t] rows  # each feature's first weight, or -1 until its first update
    cdef double margin
    cdef uint64_t feature_dropout, context_dropout  # out of 256
    cdef uint64_t random_state

    def __init__(
        self,
        tables,
        NameIndex fused_forms not None,
        *,
        bint has_joins,
        double margin,
        double feature_dropout,
        double context_dropout,
        uint64_t seed,
    ):
        self.names = NameIndex()
        self.fused_forms = fused_forms
        self.readers = [ChunkReader(tables) for _ in range(N_NEIGHBOURS)]
        self.has_joins = has_joins
        self.margin = margin
        self.feature_dropout = int(256 * feature_dropout)
        self.context_dropout = int(256 * context_dropout)
        self.random_state = seed

    def add_text(self, bytes text not None, const uint8_t[::1] boundaries not None):
        """Learn from UTF-8 text, given the boundary before each byte and after the last."""
        if len(boundaries) != len(text) + 1:
            raise ValueError("there must be one more boundary than there are bytes")
        cdef bytes padded = text + bytes(NAME_PADDING)
        cdef const char* data = padded
        cdef Scanner scanner
        cdef Py_ssize_t i
        start_scan(&scanner, data, len(text), 0, False)
        while scan_block(&scanner):
            check_interrupts()
            for i in range(scanner.n_places):
                self.shift_in(&scanner.places[i])
                if i >= 2 * MARGIN and scanner.places[i - MARGIN].name.size:
                    self.add_chunk(&scanner.places[i - MARGIN], data, &boundaries[0])
        self.n_examples = self.examples.size()
        self.rows.resize(self.names.size(), -1)

    def weighted_features(self):
        """Return the index in `names` of the feature in each row of the learner's weights."""
        rows = to_array(self.rows.data(), self.rows.size(), np.int32)
        updated = np.flatnonzero(rows >= 0)
        return updated[np.argsort(rows[updated])]

    cdef int shift_in(self, const Place* place) except -1:
        """Move the window of neighbours on by one chunk."""
        cdef ChunkReader reader = self.readers.pop(0)
        self.readers.append(reader)
        reader.read(place.name.data, place.name.size)
        for i in range(N_NEIGHBOURS - 1):
            self.views[i] = self.views[i + 1]
        self.views[N_NEIGHBOURS - 1] = features.view_of(reader)
        return 0

    cdef int add_chunk(self, const Place* place, const char* text, const uint8_t* gold) except -1:
        """Add the sites in and after the chunk in the middle of the window."""
        cdef ChunkReader reader = self.readers[CURRENT]
        cdef int after = SENTENCE
        cdef Py_ssize_t unit, start = 1
        if place[1].name.size:
            after = gold[place[1].name.data - text] % FUSED
            self.add_gap(after)
        gold += place.name.data - text
        for unit in range(2, reader.n_units + 1):
            boundary = gold[reader.starts[unit].byte] % FUSED
            if reader.rules[unit] != KEEP:
                self.add_inner_site(reader, unit, boundary, after == SENTENCE)
            if boundary != NO_BOUNDARY:
                self.add_piece(reader, start, unit, gold)
                start = unit
        return self.add_piece(reader, start, reader.n_units + 1, gold)

    cdef int add_gap(self, int boundary) except -1:
        cdef ChunkReader left = self.readers[CURRENT], right = self.readers[NEXT]
        cdef Names names
        features.clear(&names)
        features.left_features(&names, features.up_to_end(self.views[CURRENT]))
        features.right_features(&names, features.from_start(self.views[NEXT]), right.word_class)
        cdef int n_local = names.count
        features.gap_context_features(&names, self.views, left.word_class, right.word_class)
        cdef int8_t* answers = self.add_example(&names, n_local)
        if self.has_joins:
            answers[IS_JOIN] = sign(boundary == NO_BOUNDARY)
        if boundary != NO_BOUNDARY:
            answers[IS_STOP] = sign(boundary == SENTENCE)
        return 0

    cdef int add_inner_site(
        self, ChunkReader reader, Py_ssize_t unit, int boundary, bint ends_sentence
    ) except -1:
        cdef Names names
        features.clear(&names)
        features.inner_features(&names, reader, unit)
        cdef int n_local = names.count
        features.inner_context_features(&names, self.views, reader.starts[unit], ends_sentence)
        cdef int8_t* answers = self.add_example(&names, n_local)
        if reader.rules[unit] == ASK:
            answers[IS_CUT] = sign(boundary != NO_BOUNDARY)
        if boundary != NO_BOUNDARY:
            answers[IS_CLITIC] = sign(boundary == WORD)
        if boundary >= TOKEN:
            answers[IS_STOP] = sign(boundary == SENTENCE)
        return 0

    cdef int add_piece(
        self, ChunkReader reader, Py_ssize_t start, Py_ssize_t end, const uint8_t* gold
    ) except -1:
        cdef Span piece = Span(
            &reader.folded[reader.starts[start].folded],
            &reader.folded[reader.starts[end].folded],
        )
        cdef char room[2 * MAX_SPAN]
        cdef int before = gold[reader.starts[start].byte], after = gold[reader.starts[end].byte]
        cdef Span form = features.fused_form(room, piece, before % FUSED, after % FUSED)
        cdef Name name = name_at(form.start, form.end - form.start)
        cdef Names names
        is_affix = WORD in (before % FUSED, after % FUSED)
        if self.fused_forms.find(&name) >= 0 and is_affix == (form.start != piece.start):
            features.clear(&names)
            features.fusion_features(&names, self.views, form, piece)
            self.add_example(&names, names.count)[IS_CUT] = sign(before >= FUSED)
        return 0

    cdef int8_t* add_example(self, const Names* names, int n_local) except NULL:
        """Add an example, and return its answers for the caller to fill in."""
        cdef Name[MAX_NAMES] hashed
        cdef int i
        self.examples.resize(self.examples.size() + 1)
        cdef Example* example = &self.examples.back()
        example.start, example.n_local, example.n_features = self.ids.size(), n_local, names.count
        for i in range(names.count):
            hashed[i] = name_at(&names.text[names.ends[i]], names.ends[i + 1] - names.ends[i])
            self.names.prefetch_slot(&hashed[i])
        for i in range(names.count):
            self.ids.push_back(self.names.intern(&hashed[i]))
        return example.answers

    cdef int find_mistake(
        self, Py_ssize_t index, Perceptron learner, Update update
    ) except -1 nogil:
        cdef const Example* example = &self.examples[index]
        cdef int32_t[MAX_NAMES] shown
        cdef double[N_QUESTIONS] scores = [0, 0, 0, 0]
        cdef int i, question, answer, n_shown = 0
        cdef int32_t row
        cdef bint hides_context = self.happens(self.context_dropout)
        for i in range(example.n_local if hides_context else example.n_features):
            shown[n_shown] = self.ids[example.start + i]
            n_shown += not self.happens(self.feature_dropout)
        for i in range(n_shown):
            row = self.rows[shown[i]]
            if row >= 0:
                for question in range(N_QUESTIONS):
                    scores[question] += learner.weights[row + question]
        for question in range(N_QUESTIONS):
            answer = example.answers[question]
            if answer and answer * scores[question] <= self.margin:
                for i in range(n_shown):
                    if self.rows[shown[i]] < 0:
                        self.rows[shown[i]] = learner.grow(N_QUESTIONS)
                    update.add(self.rows[shown[i]] + question, answer)
        return not update.indices.empty()

    cdef inline bint happens(self, uint64_t chance) noexcept nogil:
        """Return True at random, `chance` times in 256."""
        self.random_state += 0x9E3779B97F4A7C15ULL
        return mix64(self.random_state) >> 56 < chance


cdef inline int8_t sign(bint answer) noexcept nogil:
    return 1 if answer else -1
