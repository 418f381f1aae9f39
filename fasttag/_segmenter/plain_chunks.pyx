"""Plain chunks: a word in one of a few frames of marks, which is cut off every mark.

Such a chunk is never read. All that the cutter asks of it is in its outline: what the rules see,
and a bound on its share of each gap's score. Words whose outlines agree in every frame are of one
kind, so the tables are small. outlines.py makes them, so that they change no cut.

Each ready word has a kind. So has an unlisted word: any other of plain letters, unless the model
knows it in lower case. No rule or feature sees more of it than its case, length and last letters.
"""

import re

import numpy as np

from fasttag._formats.model_file import get_array, require

cimport cython
from libc.stdint cimport UINT16_MAX
from libc.string cimport memcpy

from fasttag._segmenter.english.cuts cimport MAX_ABBREVIATION
from fasttag._segmenter.segmented cimport CONTINUES
from fasttag._sparse.name_index cimport NAME_PADDING
from fasttag._sparse.platform cimport LOW_BYTES, count_trailing_zeros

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
    """A ready section's tables, for a vocabulary's ready words. Outlines are numbered from 1."""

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
