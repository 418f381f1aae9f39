"""Apply a segmenter's weights to text.

The answer to a question is yes if local score + context score > 0. A chunk's local scores are
summed when it is first met and then cached, and the context is scored only where the local score
lies within `sure` of 0. So most chunks cost one lookup and one addition.
"""

import numpy as np

cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport abs
from libc.string cimport memcpy
from libcpp.vector cimport vector

from fasttag._sparse.arena cimport Arena
from fasttag._sparse.frozen_index cimport FrozenIndex, Search, finish_search, freeze, start_search
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work
from fasttag._sparse.name_index cimport NAME_PADDING, Name, NameIndex, name_at, scramble
from fasttag._segmenter cimport site_features as features
from fasttag._sparse.platform cimport prefer_huge_pages, prefetch
from fasttag._text.batch cimport TokenBatch
from fasttag._segmenter.scanner cimport (
    BLOCK_SIZE, MARGIN, Place, Scanner, follows_short_line, scan_block, start_scan
)
from fasttag._segmenter.segmented cimport CONTINUES, IS_FUSED, Segmented
from fasttag._segmenter.site_features cimport (
    CURRENT, MAX_NAMES, N_NEIGHBOURS, NO_BOUNDARY, SENTENCE, TOKEN, WORD, Names, Span, View
)
from fasttag._segmenter.chunk_reader cimport (
    BREAK, CUT_AT_END, KEEP, LIKE_PREVIOUS, MAX_SPAN, ChunkReader, Offsets
)
from fasttag._segmenter.english cimport ends as english
from fasttag._segmenter.marks cimport (
    ENDS_FIRMLY, HAS_END_MARK, NO, RULES_AFTER, RULES_BEFORE, STARTS_CAPITAL, UNDECIDED, YES, Trail,
    Verdict, judge_inner_marks, judge_marks, judge_trailing, marks_of
)
from fasttag._segmenter.web_text cimport WebText

cdef enum:
    MAX_CACHED_CHUNKS = 1 << 17
    MAX_CACHED_BYTES = 1 << 22  # of folded text and shapes
    MAX_CACHED_SITES = 1 << 18
    CERTAIN = 1 << 30  # beyond any sum of weights
    UNSURE = -1
    AT_END = -2
    AFTER_CUT = -3

# One for each question, in the order of a row of weights.
cdef struct Scores:
    int32_t cut, clitic, stop, join

cdef struct Site:
    Offsets at
    int32_t cut, clitic, stop
    int32_t boundary  # or UNSURE; or a token's if AT_END of the sentence, or just AFTER_CUT

cdef struct Chunk:
    int32_t stop_before, join_before  # its share of the scores of the gap on each side
    int32_t stop_after, join_after
    int32_t n_sites
    uint8_t may_be_fused
    int16_t marks
    char word_class
    uint8_t has_rule_before, has_rule_after  # for the gap on that side
    english.Edges edges
    int64_t first_site
    int64_t view_start  # in `views`: the folded text, then the shape
    int32_t text_size, shape_size


@cython.final
cdef class HashedNames:
    """Maps a 64-bit hash of each name to its number plus 1, which spares comparing the text."""

    cdef Arena arena
    cdef FrozenIndex numbers

    def __init__(self, NameIndex names not None):
        cdef bytes padded = names.text.data()[:names.starts.back()] + bytes(16)
        cdef const char* text = padded
        cdef uint64_t[::1] hashes = np.empty(len(names), np.uint64)
        cdef Py_ssize_t i
        for i in range(names.size()):
            hashes[i] = hash_feature(text + names.starts[i], names.starts[i + 1] - names.starts[i])
        self.arena = Arena()
        self.numbers = freeze(hashes, np.arange(1, len(names) + 1, dtype=np.int32), self.arena)


@cython.final
cdef class Cutter:
    """One thread's cache and scratch space, over weights that threads share."""

    cdef HashedNames feature_index
    cdef const int16_t[:, ::1] weights  # a row of zeros, and then a row for each feature
    cdef NameIndex fused_forms
    cdef TokenBatch fused_words  # for each form: in lower case, capitalised and in capitals
    cdef int32_t sure
    cdef bint has_joins, has_affixes

    cdef ChunkReader reader
    cdef NameIndex seen
    cdef vector[Chunk] chunks
    cdef vector[Site] sites
    cdef vector[char] views
    cdef int64_t views_size

    cdef WebText web_text
    cdef Segmented out
    cdef int64_t work
    cdef bint by_line
    cdef int boundary  # before the next word
    cdef const Scanner* scanner
    cdef Trail trail
    cdef english.Progress sentence
    cdef bint needs_rules  # at the next gap, whatever its chunks, as early in a sentence
    cdef bint is_ending  # the sentence, after this chunk and any trailing marks or emoji

    def __init__(self, model):
        self.feature_index, self.weights, self.sure = model.index, model.rows, model.sure
        self.fused_forms, self.fused_words = model.fused_forms, model.fused_words
        self.has_joins, self.has_affixes = model.has_joins, model.has_affixes
        self.reader = ChunkReader(model.tables)
        self.seen = NameIndex()
        self.web_text = WebText(model.tables.classes.words)

    @property
    def is_oversized(self):
        """Whether some huge chunk has left buffers that are not worth keeping."""
        size = max(self.views.size(), 4 * self.web_text.plain.capacity())
        return self.reader.starts.size() > 1 << 16 or size > 4 * MAX_CACHED_BYTES

    def cut_text(self, str text not None, bint by_line):
        cdef bytes padded = (text + "\0" * NAME_PADDING).encode("utf-8", "surrogatepass")
        cdef const char* data = padded
        cdef Py_ssize_t size = len(padded) - NAME_PADDING
        self.start(text, size, by_line)
        with nogil:
            self.cut(data, size)
        return self.finish()

    def cut_texts(self, TokenBatch texts not None, bint by_line):
        cdef Py_ssize_t i
        self.start(texts, texts.token_starts.back(), by_line)
        with nogil:
            for i in range(texts.count_tokens()):
                self.cut(texts.token(i), texts.token_size(i))
        return self.finish()

    cdef int start(self, source, Py_ssize_t size, bint by_line) except -1:
        cdef Py_ssize_t n_words = size // 4 + 8  # enough for most text, so nothing is moved
        self.by_line = by_line
        self.out = Segmented(source)
        self.out.batch.text.resize(size + 2 * NAME_PADDING)
        self.out.batch.token_starts.reserve(n_words)
        self.out.word_starts.reserve(n_words)
        self.out.word_ends.reserve(n_words)
        self.out.flags.reserve(n_words)
        prefer_huge_pages(self.out.batch.token_starts.data(), n_words * sizeof(int64_t))
        prefer_huge_pages(self.out.word_starts.data(), n_words * sizeof(int64_t))
        prefer_huge_pages(self.out.word_ends.data(), n_words * sizeof(int64_t))
        return 0

    cdef Segmented finish(self):
        result, self.out = self.out, None
        return result

    cdef int cut(self, const char* text, Py_ssize_t size) except -1 nogil:
        cdef const char* end = text + size
        cdef int64_t position = 0
        while self.web_text.find_paragraph(text, end, self.by_line):
            position = self.cut_plain(text, self.web_text.start - text, position)
            self.cut_plain_copy()
            self.web_text.restore(self.out, position)
            text, position = self.web_text.end, position + self.web_text.length
        self.cut_plain(text, end - text, position)
        self.out.text_starts.push_back(self.out.batch.count_sentences())
        return 0

    cdef int cut_plain_copy(self) except -1 nogil:
        """Cut the plain copy of a paragraph into `web_text.plain_words`."""
        clear_words(self.web_text.plain_words)
        swap_words(self.out, self.web_text.plain_words)
        self.cut_plain(self.web_text.plain.data(), self.web_text.plain.size() - NAME_PADDING, 0)
        swap_words(self.out, self.web_text.plain_words)
        return 0

    cdef int64_t cut_plain(self, const char* text, Py_ssize_t size, int64_t start) except -1 nogil:
        """Cut whole paragraphs that start at this offset, and return the offset of their end."""
        cdef Scanner scanner
        cdef int32_t[BLOCK_SIZE + 2 * MARGIN] ids
        cdef Py_ssize_t i
        self.scanner, self.boundary = &scanner, SENTENCE
        self.start_sentence()
        start_scan(&scanner, text, size, start, self.by_line)
        while scan_block(&scanner):
            count_work(&self.work, scanner.n_places * TOKEN_WORK)
            self.look_up(scanner.places, scanner.n_places, ids)
            for i in range(MARGIN, scanner.n_places - MARGIN):
                if scanner.places[i].name.size:
                    self.write_chunk(&scanner.places[i], &ids[i])
        return scanner.position

    cdef inline void start_sentence(self) noexcept nogil:
        self.sentence.n_chunks, self.trail, self.needs_rules = 0, Trail(False, True), True

    # Filling the cache

    cdef int look_up(self, const Place* places, Py_ssize_t n_places, int32_t* ids) except -1 nogil:
        cdef Py_ssize_t i
        if (
            self.chunks.size() + n_places > MAX_CACHED_CHUNKS
            or self.views_size > MAX_CACHED_BYTES
            or self.sites.size() > MAX_CACHED_SITES
        ):
            self.seen.reset(self.chunks.size())
            self.chunks.clear()
            self.sites.clear()
            self.views_size = 0
        for i in range(n_places):
            self.seen.expect(&places[i].name)
        for i in range(n_places):
            self.seen.expect_text(&places[i].name)
        for i in range(n_places):
            ids[i] = self.seen.find(&places[i].name)
            if ids[i] < 0:
                self.add_chunk(places[i].name.data, places[i].name.size)
                ids[i] = self.seen.intern(&places[i].name)
            prefetch(&self.chunks[ids[i]])
        for i in range(n_places):
            prefetch(self.sites.data() + self.chunks[ids[i]].first_site)
        return 0

    cdef int add_chunk(self, const char* data, Py_ssize_t size) except -1 nogil:
        cdef Chunk chunk
        cdef Names names
        cdef Py_ssize_t unit
        self.reader.read(data, size)
        cdef View view = features.view_of(self.reader)
        self.store_view(&chunk, view)
        chunk.word_class = self.reader.word_class

        features.clear(&names)
        features.left_features(&names, features.up_to_end(view))
        cdef Scores scores = self.score(&names)
        chunk.stop_after, chunk.join_after = scores.stop, scores.join
        features.clear(&names)
        features.right_features(&names, features.from_start(view), chunk.word_class)
        scores = self.score(&names)
        chunk.stop_before, chunk.join_before = scores.stop, scores.join

        chunk.marks = marks_of(self.reader)
        if self.reader.is_english:
            chunk.edges = english.edges_of(self.reader)
        elif self.reader.ends_in_exception:
            chunk.stop_after, chunk.marks = -CERTAIN, chunk.marks & ~(ENDS_FIRMLY | HAS_END_MARK)
        elif chunk.marks & ENDS_FIRMLY:
            features.clear(&names)
            features.end_mark_features(&names, features.up_to_end(view))
            if self.score(&names).stop > self.sure // 16:  # the treebank taught these marks
                chunk.marks &= ~ENDS_FIRMLY
        chunk.has_rule_before = chunk.marks & RULES_BEFORE != 0
        chunk.has_rule_after = chunk.marks & RULES_AFTER != 0
        if self.reader.is_english:
            chunk.has_rule_before |= english.has_rule_before(chunk.edges)
            chunk.has_rule_after |= english.has_rule_after(chunk.edges)

        chunk.first_site = self.sites.size()
        for unit in range(2, self.reader.n_units + 1):
            if self.reader.rules[unit] != KEEP:
                self.add_site(unit)
        chunk.n_sites = self.sites.size() - chunk.first_site
        chunk.may_be_fused = self.fused_forms.size() > 0 and not self.reader.has_exception and (
            chunk.n_sites > 0 or self.find_fused(Span(view.text.start + 1, view.text.end - 1)) >= 0
        )
        self.chunks.push_back(chunk)
        return 0

    cdef int store_view(self, Chunk* chunk, View view) except -1 nogil:
        chunk.view_start = self.views_size
        chunk.text_size = view.text.end - view.text.start
        chunk.shape_size = view.shape.end - view.shape.start
        self.views_size += chunk.text_size + chunk.shape_size
        if <int64_t>self.views.size() < self.views_size + MAX_SPAN:
            self.views.resize(2 * self.views_size + MAX_SPAN)
        memcpy(&self.views[chunk.view_start], view.text.start, chunk.text_size)
        memcpy(&self.views[chunk.view_start + chunk.text_size], view.shape.start, chunk.shape_size)
        return 0

    cdef int add_site(self, Py_ssize_t unit) except -1 nogil:
        cdef Names names
        count_work(&self.work, TOKEN_WORK)
        cdef int rule = self.reader.rules[unit]
        cdef int boundary = AT_END if rule == CUT_AT_END else AFTER_CUT
        cdef Verdict verdict = judge_inner_marks(self.reader, unit)
        if verdict == UNDECIDED and self.reader.is_english:
            verdict = english.judge_inner_end(self.reader, unit)
        if rule == BREAK:
            boundary = SENTENCE if verdict == YES else TOKEN
        if rule in (CUT_AT_END, LIKE_PREVIOUS) or rule == BREAK and verdict != UNDECIDED:
            self.sites.push_back(Site(self.reader.starts[unit], 0, 0, 0, boundary))
            return 0
        features.clear(&names)
        features.inner_features(&names, self.reader, unit)
        cdef Scores scores = self.score(&names)
        if rule == BREAK:
            scores.cut, scores.clitic = CERTAIN, -CERTAIN
        if verdict != UNDECIDED:
            scores.stop = CERTAIN if verdict == YES else -CERTAIN
        if scores.cut <= -self.sure:
            return 0
        boundary = inner_boundary(scores.cut, scores.clitic, scores.stop)
        if scores.cut < self.sure or boundary != WORD and abs(scores.stop) < self.sure // 2:
            boundary = UNSURE
        self.sites.push_back(
            Site(self.reader.starts[unit], scores.cut, scores.clitic, scores.stop, boundary)
        )
        return 0

    cdef Scores score(self, const Names* names) noexcept nogil:
        cdef const FrozenIndex* index = &self.feature_index.numbers
        cdef uint64_t[MAX_NAMES] hashes
        cdef Search[MAX_NAMES] searches
        cdef Scores total = Scores(0, 0, 0, 0)
        cdef const int16_t* row
        cdef int i
        for i in range(names.count):
            hashes[i] = hash_feature(&names.text[names.ends[i]], names.ends[i + 1] - names.ends[i])
        for i in range(names.count):
            searches[i] = start_search(index, hashes[i])
        for i in range(names.count):
            row = &self.weights[finish_search(index, searches[i]), 0]
            total.cut += row[0]
            total.clitic += row[1]
            total.stop += row[2]
            total.join += row[3]
        return total

    # Deciding in context. `ids` points to a chunk's number, among those of its neighbours.

    cdef inline int gap_boundary(self, const Place* place, const int32_t* ids) noexcept nogil:
        cdef const Chunk* left = &self.chunks[ids[0]]
        cdef const Chunk* right = &self.chunks[ids[1]]
        cdef Verdict verdict
        self.is_ending = False
        if left.has_rule_after | right.has_rule_before | place[1].starts_line | self.needs_rules:
            verdict = self.judge_gap(place, ids)
            if verdict != UNDECIDED:
                return SENTENCE if verdict == YES else TOKEN
        cdef int32_t stop = -CERTAIN if self.by_line else left.stop_after + right.stop_before
        cdef int32_t join = left.join_after + right.join_before if self.has_joins else -CERTAIN
        cdef Scores context
        if abs(stop) < self.sure or abs(join) < self.sure:
            context = self.gap_context(ids)
            stop += context.stop
            join += context.join
        if stop > 0 and self.reader.is_english and english.forbids_end(self.gap_at(ids)):
            return TOKEN
        return NO_BOUNDARY if join > 0 else SENTENCE if stop > 0 else TOKEN

    cdef inline english.Gap gap_at(self, const int32_t* ids) noexcept nogil:
        return english.Gap(
            &self.chunks[(ids - 1)[0]].edges, &self.chunks[ids[0]].edges,
            &self.chunks[ids[1]].edges, &self.chunks[ids[2]].edges, False, False
        )

    cdef Verdict judge_gap(self, const Place* place, const int32_t* ids) noexcept nogil:
        """Apply the rules to the gap after a chunk."""
        cdef const Chunk* left = &self.chunks[ids[0]]
        cdef const Chunk* right = &self.chunks[ids[1]]
        cdef bint is_joined
        self.needs_rules = False
        if self.by_line:
            return UNDECIDED
        cdef Verdict trailing = judge_trailing(
            left.marks, right.marks, not place[2].name.size, &self.trail
        )
        cdef bint ends_short_line = place[1].starts_line and right.marks & STARTS_CAPITAL and (
            not self.trail.is_whole_sentence and follows_short_line(self.scanner, &place[1])
        )
        self.is_ending = self.trail.has_end_mark
        if not self.reader.is_english:
            is_joined = left.join_after + right.join_before > 0
            if ends_short_line and not is_joined and left.stop_after != -CERTAIN:
                return YES
            return judge_marks(left.marks, right.marks) if trailing == UNDECIDED else trailing
        cdef english.Gap gap = self.gap_at(ids)
        gap.has_line_break, gap.ends_short_line = place[1].starts_line, ends_short_line
        cdef Verdict verdict = english.judge_end(gap, &self.sentence)
        self.needs_rules = english.is_starting(self.sentence)
        self.is_ending |= self.sentence.has_ended
        return trailing if trailing == NO or verdict == UNDECIDED else verdict

    cdef Scores gap_context(self, const int32_t* ids) noexcept nogil:
        cdef View[N_NEIGHBOURS] views
        cdef Names names
        features.clear(&names)
        features.gap_context_features(
            &names, self.neighbours(ids, views),
            self.chunks[ids[0]].word_class, self.chunks[ids[1]].word_class,
        )
        return self.score(&names)

    cdef int site_boundary(self, const Site* site, const int32_t* ids, bint is_last) noexcept nogil:
        cdef View[N_NEIGHBOURS] views
        cdef Names names
        features.clear(&names)
        features.inner_context_features(&names, self.neighbours(ids, views), site.at, is_last)
        cdef Scores context = self.score(&names)
        return inner_boundary(
            site.cut + context.cut, site.clitic + context.clitic, site.stop + context.stop
        )

    cdef Py_ssize_t expansion(
        self, const int32_t* ids, Offsets start, Offsets end, int after
    ) noexcept nogil:
        """The sentence of `fused_words` that this part of the chunk stands for, or -1."""
        cdef View[N_NEIGHBOURS] views
        cdef View chunk = self.view(ids[0])
        cdef Span piece = Span(chunk.text.start + start.folded, chunk.text.start + end.folded)
        cdef char room[2 * MAX_SPAN]
        cdef Span form = features.joined(room, piece, self.boundary, after)
        cdef int32_t index = self.find_fused(form)
        if index < 0 or WORD in (self.boundary, after) and form.start == piece.start:
            return -1
        cdef Names names
        features.clear(&names)
        features.fusion_features(&names, self.neighbours(ids, views), form, piece)
        if self.score(&names).cut <= 0:
            return -1
        cdef const char* shape = chunk.shape.start + start.shape
        return 3 * index + (0 if shape[0] != c"X" else 2 if shape[1] == c"X" else 1)

    cdef inline int32_t find_fused(self, Span form) noexcept nogil:
        cdef Name name = name_at(form.start, form.end - form.start)
        return self.fused_forms.find(&name)

    cdef inline const View* neighbours(self, const int32_t* ids, View* views) noexcept nogil:
        cdef int i
        for i in range(N_NEIGHBOURS):
            views[i] = self.view(ids[i - CURRENT])
        return views

    cdef inline View view(self, int32_t index) noexcept nogil:
        cdef const Chunk* chunk = &self.chunks[index]
        cdef const char* text = &self.views[chunk.view_start]
        return features.view_at(text, chunk.text_size, text + chunk.text_size, chunk.shape_size)

    # Writing words

    cdef inline int write_chunk(self, const Place* place, const int32_t* ids) except -1 nogil:
        cdef const Chunk* chunk = &self.chunks[ids[0]]
        cdef int boundary, after = SENTENCE
        if place[1].name.size:
            after = self.gap_boundary(place, ids)
        if not (chunk.n_sites | chunk.may_be_fused) and self.boundary == after == TOKEN:
            self.write_word(place.name.data, place.name.size)  # as most chunks are
            return self.out.add_span(place.start, place.end, 0)
        cdef bint is_last = after == SENTENCE or self.is_ending
        cdef Offsets start = Offsets(0, 0, 1, 1)
        cdef const Site* site
        cdef int64_t i
        for i in range(chunk.first_site, chunk.first_site + chunk.n_sites):
            site = &self.sites[i]
            boundary = site.boundary
            if boundary == UNSURE:
                boundary = self.site_boundary(site, ids, is_last)
            elif boundary == AT_END:
                boundary = TOKEN if is_last else NO_BOUNDARY
            elif boundary == AFTER_CUT:
                boundary = TOKEN if site.at.character == start.character + 1 else NO_BOUNDARY
            if boundary == SENTENCE and self.by_line:
                boundary = TOKEN
            elif boundary == WORD and self.reader.is_english:
                if english.is_whole_word(self.chunks[(ids - 1)[0]].edges, chunk.edges):
                    boundary = NO_BOUNDARY
            if boundary != NO_BOUNDARY:
                self.write_piece(place, ids, start, site.at, boundary)
                start = site.at
        cdef Offsets end = Offsets(place.name.size, place.end - place.start, chunk.text_size - 1, 0)
        return self.write_piece(place, ids, start, end, after)

    cdef inline int write_piece(
        self, const Place* place, const int32_t* ids, Offsets start, Offsets end, int after
    ) except -1 nogil:
        cdef const char* data = place.name.data + start.byte
        cdef Py_ssize_t size = end.byte - start.byte, expansion = -1
        cdef int64_t first = place.start + start.character, last = place.start + end.character
        if (
            self.chunks[ids[0]].may_be_fused
            and min(self.boundary, after) >= TOKEN - self.has_affixes
        ):
            expansion = self.expansion(ids, start, end, after)
        if expansion >= 0:
            self.write_fused(expansion, first, last)
        elif self.boundary == NO_BOUNDARY:
            # Whatever whitespace the text has inside a word, the tagger sees one space.
            self.extend_word(b" ", 1)
            self.extend_word(data, size)
            self.out.word_ends[self.out.word_ends.size() - 1] = last
        else:
            self.write_word(data, size)
            self.out.add_span(first, last, CONTINUES if self.boundary == WORD else 0)
        if after == SENTENCE:
            self.out.batch.end_sentence()
            self.start_sentence()
        self.boundary = after
        return 0

    cdef inline int write_word(self, const char* data, Py_ssize_t size) except -1 nogil:
        cdef char* out = self.out.batch.room(size)
        memcpy(out, data, NAME_PADDING)  # of fixed size, so it needs no call
        if size > NAME_PADDING:
            memcpy(out, data, size)
        return self.out.batch.end_token(out + size)

    cdef int extend_word(self, const char* data, Py_ssize_t size) except -1 nogil:
        cdef char* out = <char*>memcpy(self.out.batch.room(size), data, size)
        self.out.batch.token_starts.pop_back()
        return self.out.batch.end_token(out + size)

    cdef int write_fused(self, Py_ssize_t expansion, int64_t start, int64_t end) except -1 nogil:
        cdef Py_ssize_t i, first = self.fused_words.sentence_starts[expansion]
        cdef bint continues = self.boundary == WORD
        cdef const char* word
        for i in range(first, self.fused_words.sentence_starts[expansion + 1]):
            word = self.fused_words.token(i)
            if continues and word[0] == c"\t":  # the end of the stem
                self.extend_word(word + 1, self.fused_words.token_size(i) - 1)
                (&self.out.flags.back())[0] |= IS_FUSED
            else:
                self.write_word(word, self.fused_words.token_size(i))
                self.out.add_span(start, end, IS_FUSED | (CONTINUES if continues else 0))
            continues = True
        return 0


cdef inline int clear_words(Segmented words) except -1 nogil:
    words.batch.token_starts.resize(1)
    words.batch.sentence_starts.resize(1)
    words.word_starts.clear()
    words.word_ends.clear()
    words.flags.clear()
    return 0


cdef inline void swap_words(Segmented one, Segmented other) noexcept nogil:
    """Exchange the contents, since exchanging the objects would need the GIL."""
    one.batch.text.swap(other.batch.text)
    one.batch.token_starts.swap(other.batch.token_starts)
    one.batch.sentence_starts.swap(other.batch.sentence_starts)
    one.word_starts.swap(other.word_starts)
    one.word_ends.swap(other.word_ends)
    one.flags.swap(other.flags)


cdef inline int inner_boundary(int32_t cut, int32_t clitic, int32_t stop) noexcept nogil:
    return NO_BOUNDARY if cut <= 0 else WORD if clitic > 0 else SENTENCE if stop > 0 else TOKEN


cdef inline uint64_t hash_feature(const char* name, Py_ssize_t size) noexcept nogil:
    """Hash a name. This reads at least 16 bytes, which hold most names."""
    cdef uint64_t hash = scramble(scramble(word_at(name, size)) + size)
    cdef Py_ssize_t position = 16
    hash = scramble(scramble(hash ^ word_at(name + 8, max(size - 8, 0))))
    while position < size:
        hash = scramble(scramble(hash ^ word_at(name + position, size - position)))
        position += 8
    return hash


cdef inline uint64_t word_at(const char* data, Py_ssize_t size) noexcept nogil:
    cdef uint64_t word
    cdef int half = 4 * min(size, 8)  # two shifts, as one by 64 bits is undefined
    memcpy(&word, data, 8)
    return word & ((<uint64_t>1 << half << half) - 1)
