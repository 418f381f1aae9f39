"""All that depends on one chunk alone: its sites, its local scores, and the ids of its words."""

import re

import numpy as np

from fasttag._core.model_file import get_array, require

cimport cython
from libc.stdint cimport UINT16_MAX
from libc.stdlib cimport abs
from libc.string cimport memcpy, memset

from fasttag._core.indexes cimport (
    NAME_PADDING, NameSlot, Probe, has_found, mix64, name_at, start_probe
)
from fasttag._core.platform cimport (
    LOW_BYTES, NEXT_BYTES, TOKEN_WORK, count_trailing_zeros, count_work, prefetch
)
from fasttag._text.english cimport rules as english
from fasttag._text.english.rules cimport HOMOGRAPH, MAX_ABBREVIATION
from fasttag._text.segmenter cimport sites as features
from fasttag._text.segmenter.chunk_reader cimport (
    BREAK, CUT_AT_END, ENDS_FIRMLY, HAS_END_MARK, KEEP, LIKE_PREVIOUS, MAX_SPAN, RULES_AFTER,
    RULES_BEFORE, SPLIT, UNDECIDED, YES, Verdict, judge_inner_marks, marks_of
)
from fasttag._text.segmenter.segmented cimport CONTINUES, MAY_DIFFER
from fasttag._text.segmenter.sites cimport CURRENT, NEXT
from fasttag._text.vocab cimport may_fold

cdef enum:
    MAX_FRAMES = 64
    N_LETTERS = 26
    MIN_LETTERS = 4  # of an unlisted word
    MAX_LETTERS = 20
    SMALL = 0x20  # the bit of an ASCII letter

CLITICS = "'s", "’s"
N_GROUPS = 4 * N_LETTERS
UNLISTED_LENGTHS = MIN_LETTERS, MAX_ABBREVIATION + 1


@cython.final
cdef class PlainChunks:
    """Cuts plain chunks without reading them. Such a chunk is a word with a few common marks.

    The marks round the word are its frame. All that the cutter asks of such a chunk is in its
    outline: what the rules see of it, and a bound on its share of each gap's score. Words whose
    outlines agree in every frame are of one kind, so the tables are small. outlines.py makes them,
    and numbers the outlines from 1.

    Each ready word has a kind. So has an unlisted word, which is any other of plain letters that
    the model does not know in lower case: no rule or feature sees more of it than its case, length
    and last letters.
    """

    def __init__(self, section, Vocab vocab not None, ChunkReader reader not None, n_outlines):
        self.vocab, self.reader = vocab, reader
        frames = [(str(before), str(after)) for before, after in section["frames"]]
        require(frames[0] == ("", "") and len(frames) <= MAX_FRAMES, "its frames are out of range")
        outlines = get_array(
            section, "outlines", np.uint16, shape=(None, len(frames)), below=n_outlines + 1
        )
        n_kinds = min(len(outlines), UINT16_MAX)
        kinds = get_array(section, "kinds", np.uint16, shape=(vocab.n_ready,), below=n_kinds)
        self.outlines = np.insert(outlines, n_kinds, 0, axis=0).T.copy()  # as few frames are common
        self.kinds, self.unlisted_kinds = np.insert(kinds, len(kinds), n_kinds), kinds[:0]
        if "is_known" in section:
            self.unlisted_kinds = get_array(
                section, "unlisted_kinds", np.uint16, shape=(N_GROUPS,), below=n_kinds
            )
            self.is_known = get_array(section, "is_known", np.uint8, shape=((len(kinds) + 7) // 8,))
        allowing = np.asarray(<uint64_t[:3, :256]>&self.allowing[0][0])
        for i, (before, after) in enumerate(frames):
            self.frames.push_back(frame_of(before, after, vocab))
            before, after = before.encode(), after.encode()
            for row, byte in zip(allowing, (before[:1], after[::-1][1:2], after[::-1][:1])):
                row[list(byte) or slice(None)] |= np.uint64((i > 0) << i)
            if len(after) == 1 and not before:
                self.by_last_byte[<uint8_t>after[0]] = i

    cdef Name unframed(self, Place* place) noexcept nogil:
        """Give a place the first frame that fits it, and return the word inside."""
        cdef const uint8_t* chunk = <const uint8_t*>place.name.data
        cdef Py_ssize_t size = place.name.size
        cdef uint64_t before, after, possible = 0
        cdef const Frame* frame
        if size > 1:
            possible = self.allowing[0][chunk[0]]
            possible &= self.allowing[1][chunk[size - 2]] & self.allowing[2][chunk[size - 1]]
        while possible:
            place.frame, possible = count_trailing_zeros(possible), possible & (possible - 1)
            frame = &self.frames[place.frame]
            if frame.n_before + frame.n_after < size:
                memcpy(&before, chunk, sizeof(before))
                memcpy(&after, chunk + size - frame.n_after, sizeof(after))
                before &= LOW_BYTES[frame.n_before]
                if before == frame.before and after & LOW_BYTES[frame.n_after] == frame.after:
                    size -= frame.n_before + frame.n_after
                    return name_at(place.name.data + frame.n_before, size)
        place.frame = 0
        return name_at(place.name.data, size)

    cdef int unlisted_outline(self, Place* place) except -1 nogil:
        """Return the outline of a place that `unframed` has seen, and give it its word; or 0."""
        cdef const Frame* frame = &self.frames[place.frame]
        cdef const char* letters = place.name.data + frame.n_before
        cdef Py_ssize_t size = place.name.size - frame.n_before - frame.n_after
        cdef char[MAX_LETTERS + NAME_PADDING] lower
        cdef int group = group_of(letters, size, self.reader)
        if not 0 <= group < self.unlisted_kinds.shape[0]:
            return 0
        cdef Name word
        cdef int32_t small
        if not letters[0] & SMALL:
            memcpy(lower, letters, size)
            lower[0] |= SMALL
            word = name_at(lower, size)
            small = self.vocab.words.find(&word)
            if 0 <= small < self.vocab.n_ready and self.is_known[small // 8] >> small % 8 & 1:
                return 0
        word = name_at(letters, size)
        place.word = self.vocab.intern(&word)
        return self.outlines[place.frame, self.unlisted_kinds[group]]


def marks_in(text):
    """Return the tokens of one side of a frame."""
    return re.findall("|".join([*CLITICS, "[!?]+", "."]), text)


def unlisted_group(str word not None, ChunkReader reader not None):
    """Return the group of unlisted words that this would be in, or -1."""
    cdef bytes data = word.encode() + bytes(NAME_PADDING)
    return group_of(data, len(data) - NAME_PADDING, reader)


cdef int group_of(const char* word, Py_ssize_t size, ChunkReader reader) noexcept nogil:
    """Number a word's case, length and last letter. Return -1 unless its letters are plain."""
    if not (MIN_LETTERS <= size <= MAX_LETTERS and c"a" <= word[0] | SMALL <= c"z"):
        return -1
    cdef Py_ssize_t i
    for i in range(1, size):
        if not c"a" <= word[i] <= c"z" or reader.is_ending(word + i, size - i):
            return -1
    cdef int shape = 2 * (word[0] & SMALL == 0) + (size > MAX_ABBREVIATION)
    return shape * N_LETTERS + word[size - 1] - c"a"


cdef Frame frame_of(str before, str after, Vocab vocab) except *:
    cdef Frame frame
    marks = marks_in(after)
    frame.n_before, frame.n_after = len(before.encode()), len(after.encode())
    is_short = len(before) <= 1 and len(marks) < MAX_MARKS and frame.n_after <= sizeof(frame.after)
    require(is_short, "a frame has too many marks")
    frame.before = int.from_bytes(before.encode(), "little")
    frame.after = int.from_bytes(after.encode(), "little")
    frame.length_after, frame.n_marks_after = len(after), len(marks)
    if before:
        frame.opening = mark_of(before, vocab)
    for k, mark in enumerate(marks):
        frame.closing[<int>k] = mark_of(mark, vocab)
    return frame


cdef Mark mark_of(str text, Vocab vocab) except *:
    require(0 <= vocab.words.get(text) < vocab.n_ready, "a mark is no ready word")
    flags = CONTINUES * (text in CLITICS)
    return Mark(vocab.words.get(text), len(text.encode()), len(text), flags)


cdef enum:
    CHUNK_BYTES = 128  # with its share of the index
    BOUND_STEPS = 2  # an outline's scores are rounded up to so many parts of `sure`
    HAS_RULE = 1 << 28  # as a bound, above any score
    FIRST_ROOM = 1 << 16  # chunks

cdef CutWord NO_PIECE = CutWord(-1, -1)


@cython.final
cdef class FeatureTable:
    """Each feature's weights beside a 64-bit hash of its name, so a lookup is one cache miss."""

    def __init__(self, NameIndex names not None, const int16_t[:, ::1] weights not None):
        cdef bytes padded = names.text.data()[:names.starts.back()] + bytes(16)
        cdef const char* text = padded
        cdef Py_ssize_t i, position, n_bits = (3 * len(names) + 1).bit_length()
        cdef uint64_t hash
        self.shift = 64 - n_bits
        self.slots.resize((<size_t>1 << n_bits) + 1)
        self.filter.resize(<size_t>1 << n_bits)
        for i in range(names.size()):
            hash = hash_feature(text + names.starts[i], names.starts[i + 1] - names.starts[i])
            position = hash >> self.shift
            self.filter[position] |= filter_bit(hash)
            while self.slots[position].hash:
                position += 1
            self.slots[position].hash = hash
            memcpy(self.slots[position].weights, &weights[i, 0], sizeof(self.slots[0].weights))
            if self.slots.back().hash:  # an empty slot ends every search
                self.slots.resize(self.slots.size() + 1)


@cython.final
cdef class ChunkCache:
    """One thread's cache, over weights that threads share. It is emptied with the vocabulary."""

    def __init__(self, model, Vocab vocab not None, ready=None):
        self.table, self.sure = model.feature_table, model.sure
        self.fused_forms, self.reader = model.fused_forms, english.new_reader(model.tables)
        self.vocab, self.seen = vocab, NameIndex()
        # Room costs nothing until it is used, and moving would.
        self.chunks.reserve(FIRST_ROOM)
        self.sites.reserve(FIRST_ROOM)
        self.chunks.resize(1)  # no outline has the number 0
        cdef const int16_t[:, ::1] rows
        if ready is not None and vocab.ready is not None and model.cuts_at_every_space:
            rows = get_array(ready, "fields", np.int16, shape=(None, 12))
            self.plain = PlainChunks(ready, vocab, self.reader, len(rows))
            for i in range(rows.shape[0]):
                self.chunks.push_back(outline_from(&rows[i, 0]))
        self.n_outlines = self.chunks.size()
        cdef Chunk c
        for c in self.chunks:
            self.bounds.push_back(GapBounds(
                HAS_RULE if c.has_rule_before else c.stop_before,
                HAS_RULE if c.has_rule_after else c.stop_after,
            ))

    def outline(self, list pieces not None):
        """Return the fields of a chunk's outline, or None unless it is always cut into these."""
        cdef bytes data = "".join(pieces).encode() + bytes(NAME_PADDING)
        self.chunks.resize(1)
        self.sites.clear()
        self.unscored.clear()
        self.views_size = 0
        self.add_chunk(data, len(data) - NAME_PADDING)
        self.score_gaps()
        cdef Site site
        cuts = [(site.at.character, site.boundary) for site in self.sites if site.boundary]
        cdef Chunk c = self.chunks.back()
        # Only a word's neighbour can tell whether a homograph has a clitic.
        clitic = -1 if c.edges.first_classes & HOMOGRAPH else WORD
        if cuts != [
            (len("".join(pieces[:i])), clitic if pieces[i] in CLITICS else TOKEN)
            for i in range(1, len(pieces))
        ]:
            return None
        step = max(self.sure // BOUND_STEPS, 1)
        before, after = [max(-(-x // step) * step, -1 << 15) for x in [c.stop_before, c.stop_after]]
        return None if max(before, after) >= 1 << 15 else (
            before, after, c.marks, c.word_class, c.has_rule_before, c.has_rule_after,
            c.edges.start, c.edges.end, c.edges.marker, c.edges.flags,
            <int16_t>c.edges.first_classes, <int16_t>c.edges.last_classes,
        )

    cdef int look_up(self, Place* places, Py_ssize_t n_places, int32_t* ids) except -1 nogil:
        """Write the number of each place's chunk. The numbers last until the next call."""
        cdef int[MAX_PLACES + 1] misses
        cdef int* others = self.others
        cdef int i, n_others = n_places, n_misses = 0
        cdef int32_t index
        self.vocab.make_room(0)
        if self.epoch != self.vocab.epoch:
            self.epoch = self.vocab.epoch
            self.seen.reset(max(self.seen.size(), 1 << 12))
            self.chunks.resize(self.n_outlines)
            self.sites.clear()
            self.views_size = 0
        if self.plain is None:
            for i in range(n_places):
                others[i] = i
        else:
            n_others = self.find_plain(places, n_places, ids, others)
            n_others = self.find_unlisted(places, ids, others, n_others)
        others[n_others] = n_places
        for i in others[:n_others]:
            places[i].name = name_at(places[i].name.data, places[i].name.size)
            self.seen.prefetch_slot(&places[i].name)
        for i in others[:n_others]:
            index = self.seen.find(&places[i].name)
            ids[i] = self.n_outlines + index
            prefetch(self.chunks.data() + ids[i])
            prefetch(&self.chunks.data()[ids[i]].first_site)
            misses[n_misses] = i
            n_misses += index < 0
        for i in misses[:n_misses]:
            self.prefetch_word(&places[i].name)
        self.unscored.clear()
        for i in misses[:n_misses]:
            ids[i] = self.n_outlines + self.seen.intern(&places[i].name)
            if ids[i] == <Py_ssize_t>self.chunks.size():
                self.add_chunk(places[i].name.data, places[i].name.size)
        for i in others[:n_others]:
            prefetch(self.sites.data() + self.chunks[ids[i]].first_site)
        self.score_gaps()
        return 0

    cdef inline int find_plain(
        self, Place* places, int n_places, int32_t* ids, int* others
    ) noexcept nogil:
        """Give each plain chunk its outline's number. List the other places, and count them."""
        cdef Probe[MAX_PLACES] probes
        cdef const NameSlot* slots = self.vocab.words.slots.data()
        cdef const uint16_t* kinds = &self.plain.kinds[0]
        cdef const uint16_t* outlines = &self.plain.outlines[0, 0]
        cdef const uint8_t* by_last_byte = self.plain.by_last_byte
        cdef size_t i, word, n_words = self.vocab.n_ready, n_kinds = self.plain.outlines.shape[1]
        cdef int outline, shift = self.vocab.words.shift
        cdef int* other = others
        for i in range(<size_t>n_places):
            probes[i] = start_probe(slots, shift, without_last_mark(&places[i], by_last_byte))
        for i in range(<size_t>n_places):
            word = probes[i].slot.index if has_found(probes[i]) else self.find_word(&places[i])
            word = places[i].word = min(word, n_words)
            prefetch(kinds + word)
        for i in range(<size_t>n_places):
            outline = outlines[places[i].frame * n_kinds + kinds[places[i].word]]
            ids[i], other[0] = outline, i
            other += outline == 0
        return other - others

    cdef inline int find_unlisted(
        self, Place* places, int32_t* ids, int* others, int n_others
    ) except -1 nogil:
        """Do as `find_plain` does, for those of the other places whose words are not ready."""
        cdef int i, n_left = 0
        for i in others[:n_others]:
            if places[i].word == self.vocab.n_ready and places[i].name.size <= MAX_PLAIN_SIZE:
                ids[i] = self.plain.unlisted_outline(&places[i])
            others[n_left] = i
            n_left += ids[i] == 0
        return n_left

    cdef int32_t find_word(self, Place* place) noexcept nogil:
        """Return the id of the word inside a place's frame, or -1."""
        if place.name.size > MAX_PLAIN_SIZE:
            return -1
        cdef Name word = self.plain.unframed(place)
        return self.vocab.words.find(&word)

    cdef View view(self, int32_t chunk) noexcept nogil:
        """Return the folded text and the shape of a chunk that is no outline."""
        cdef const Chunk* known = &self.chunks[chunk]
        cdef const char* text = &self.views[known.view_start]
        return features.view_at(text, known.text_size, text + known.text_size, known.shape_size)

    cdef int read_view(self, const Place* place, View* view, char* room) except -1 nogil:
        """Write the folded text and the shape of a plain chunk, into VIEW_ROOM bytes."""
        self.reader.read_characters(place.name.data, place.name.size)
        cdef View read = features.view_of(self.reader)
        cdef Py_ssize_t text_size = read.text.end - read.text.start
        cdef Py_ssize_t shape_size = read.shape.end - read.shape.start
        memcpy(room, read.text.start, text_size)
        memcpy(room + text_size, read.shape.start, shape_size)
        view[0] = features.view_at(room, text_size, room + text_size, shape_size)
        return 0

    cdef int32_t exact_stop(self, const View* views, const int32_t* ids) noexcept nogil:
        """Return the local score of the gap after a chunk, where an outline has only a bound."""
        cdef Names names
        cdef int32_t stop = 0
        features.clear(&names)
        if ids[0] < self.n_outlines:
            features.left_features(&names, features.up_to_end(views[CURRENT]))
        else:
            stop += self.chunks[ids[0]].stop_after
        if ids[1] < self.n_outlines:
            features.right_features(
                &names, features.from_start(views[NEXT]), self.chunks[ids[1]].word_class
            )
        else:
            stop += self.chunks[ids[1]].stop_before
        return stop + self.score(&names).stop

    cdef inline void prefetch_word(self, const Name* chunk) noexcept nogil:
        """Prefetch the entries of a new chunk's first letters, which are usually its word."""
        cdef char[MAX_SPAN + NAME_PADDING] lower
        cdef const char* text = chunk.data + (chunk.data[0] in b'"(')
        cdef Py_ssize_t size = 0, limit = min(chunk.data + chunk.size - text, MAX_SPAN)
        while size < limit and c"a" <= text[size] | 32 <= c"z":
            lower[size] = text[size] | 32
            size += 1
        cdef Name word = name_at(lower, size)
        self.reader.classified_words.prefetch_slot(&word)
        word = name_at(text, size)
        self.vocab.words.prefetch_slot(&word)

    cdef void score_gaps(self) noexcept nogil:
        """Give the new chunks their shares of the gaps' scores, now that the weights have come."""
        cdef Chunk* chunk = self.chunks.data() + self.chunks.size() - self.unscored.size()
        cdef const GapFeatures* gaps
        cdef Scores scores
        cdef size_t i
        for i in range(self.unscored.size()):
            gaps = &self.unscored[i]
            scores = self.add_up(gaps.hashes, gaps.n_after)
            chunk[i].join_after = scores.join
            chunk[i].stop_after = -CERTAIN if gaps.is_abbreviation else scores.stop
            scores = self.add_up(gaps.hashes + gaps.n_after, gaps.n_features - gaps.n_after)
            chunk[i].stop_before, chunk[i].join_before = scores.stop, scores.join

    cdef int add_chunk(self, const char* data, Py_ssize_t size) except -1 nogil:
        cdef Chunk chunk
        cdef Names names
        cdef Py_ssize_t unit
        self.reader.read(data, size)
        cdef View view = features.view_of(self.reader)
        self.store_view(&chunk, view)
        chunk.word_class = self.reader.word_class

        self.unscored.resize(self.unscored.size() + 1)
        cdef GapFeatures* gaps = &self.unscored.back()
        features.clear(&names)
        features.left_features(&names, features.up_to_end(view))
        gaps.n_after = self.hash_names(&names, gaps.hashes)
        features.clear(&names)
        features.right_features(&names, features.from_start(view), chunk.word_class)
        gaps.n_features = gaps.n_after + self.hash_names(&names, gaps.hashes + gaps.n_after)

        chunk.marks = marks_of(self.reader)
        if self.reader.is_english:
            chunk.edges = english.edges_of(self.reader)
        gaps.is_abbreviation = self.reader.ends_in_exception and not self.reader.is_english
        if gaps.is_abbreviation:
            chunk.marks &= ~(ENDS_FIRMLY | HAS_END_MARK)
        elif chunk.marks & ENDS_FIRMLY and not self.reader.is_english:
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
            chunk.n_sites > 0 or self.find_fused(Bytes(view.text.start + 1, view.text.end - 1)) >= 0
        )
        chunk.flags = MAY_DIFFER * (self.plain is None or may_fold(data, size))
        chunk.last_piece = NO_PIECE
        self.chunks.push_back(chunk)
        self.vocab.charge(CHUNK_BYTES + 4 * size + chunk.n_sites * sizeof(Site))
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
            self.sites.push_back(Site(self.reader.starts[unit], 0, 0, 0, boundary, NO_PIECE))
            return 0
        features.clear(&names)
        features.inner_features(&names, self.reader, unit)
        cdef Scores scores = self.score(&names)
        if rule == BREAK:
            scores.cut, scores.clitic = CERTAIN, -CERTAIN
        elif rule == SPLIT:
            scores.cut = CERTAIN
        if verdict != UNDECIDED:
            scores.stop = CERTAIN if verdict == YES else -CERTAIN
        if scores.cut <= -self.sure:
            return 0
        boundary = inner_boundary(scores.cut, scores.clitic, scores.stop)
        if scores.cut < self.sure or boundary != WORD and abs(scores.stop) < self.sure // 2:
            boundary = UNSURE
        self.sites.push_back(Site(
            self.reader.starts[unit], scores.cut, scores.clitic, scores.stop, boundary, NO_PIECE
        ))
        return 0

    cdef Scores score(self, const Names* names) noexcept nogil:
        cdef uint64_t[MAX_NAMES] hashes
        return self.add_up(hashes, self.hash_names(names, hashes))

    cdef inline int hash_names(self, const Names* names, uint64_t* hashes) noexcept nogil:
        """Write the hashes of the names that the table may have, and return their number."""
        cdef const FeatureSlot* slots = self.table.slots.data()
        cdef const uint8_t* filter = self.table.filter.data()
        cdef int i, n = 0, shift = self.table.shift
        for i in range(names.count):
            hashes[i] = hash_feature(&names.text[names.ends[i]], names.ends[i + 1] - names.ends[i])
        for i in range(names.count):
            hashes[n] = hashes[i]
            n += filter[hashes[i] >> shift] & filter_bit(hashes[i]) != 0
        for i in range(n):
            prefetch(slots + (hashes[i] >> shift))
        return n

    cdef inline Scores add_up(self, const uint64_t* hashes, int n) noexcept nogil:
        cdef Scores total = Scores(0, 0, 0, 0)
        cdef const FeatureSlot* slot
        cdef int i
        for i in range(n):
            slot = &self.table.slots[hashes[i] >> self.table.shift]
            while (slot.hash != hashes[i]) & (slot.hash != 0):
                slot += 1
            total.cut += slot.weights[0]
            total.clitic += slot.weights[1]
            total.stop += slot.weights[2]
            total.join += slot.weights[3]
        return total

    cdef int32_t find_fused(self, Bytes form) noexcept nogil:
        cdef Name name = name_at(form.start, form.end - form.start)
        return self.fused_forms.find(&name)


cdef Chunk outline_from(const int16_t* fields) noexcept:
    cdef Chunk c
    memset(&c, 0, sizeof(c))
    c.stop_before, c.stop_after = fields[0], fields[1]
    c.marks, c.word_class = fields[2], fields[3] % 3U
    c.has_rule_before, c.has_rule_after = fields[4], fields[5]
    c.edges = Edges(fields[6], fields[7], fields[8], fields[9], fields[10], fields[11])
    return c


cdef inline uint64_t hash_feature(const char* name, Py_ssize_t size) noexcept nogil:
    """Hash a name. This reads at least 16 bytes, which hold most names."""
    cdef Py_ssize_t n_head = min(size, 16), position = 16
    cdef uint64_t hash = mix64((word_at(name) & LOW_BYTES[n_head]) * 0xD6E8FEB86659FD93ULL + size)
    hash = mix64(hash ^ word_at(name + 8) & NEXT_BYTES[n_head])
    while position < size:
        hash = mix64(mix64(hash) ^ word_at(name + min(position, size - 8)))
        position += 8
    return hash


cdef inline uint8_t filter_bit(uint64_t hash) noexcept nogil:
    return 1 << (hash >> 32 & 7)


cdef inline uint64_t word_at(const char* data) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, data, 8)
    return word
