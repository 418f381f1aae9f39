"""Plain chunks: a ready word in one of a few frames of marks, which is cut off every mark.

Such a chunk is never read. All that the cutter asks of it is in its outline: what the rules see,
and a bound on its share of each gap's score. Words whose outlines agree in every frame are of one
kind, so the tables are small. They were made by reading every such chunk, and so change no cut.
"""

import numpy as np

from fasttag._formats.model_file import get_array, require

cimport cython
from libc.stdint cimport UINT16_MAX
from libc.string cimport memcpy

from fasttag._sparse.name_index cimport NameIndex
from fasttag._sparse.platform cimport LOW_BYTES

# Each is a mark before the word, or marks after it. Longer ones are tried first.
FRAMES = [
    ("", ""),
    *[("", mark + quote) for quote in '”"' for mark in ".,?"],
    *[("", closing + mark) for closing in '")' for mark in ".,"],
    *[("", mark) for mark in '”",.;:?!)'],
    *[(mark, "") for mark in '“"('],
]


@cython.final
cdef class PlainChunks:
    """A ready section's tables, for an index's first words. Outlines are numbered from 1."""

    def __init__(self, section, NameIndex words not None, Py_ssize_t n_words, n_outlines):
        frames = [(str(before), str(after)) for before, after in section["frames"]]
        require(frames[0] == ("", "") and len(frames) < 256, "its frames are out of range")
        outlines = get_array(
            section, "outlines", np.uint16, shape=(None, len(frames)), below=n_outlines + 1
        )
        n_kinds = min(len(outlines), UINT16_MAX)
        kinds = get_array(section, "kinds", np.uint16, shape=(n_words,), below=n_kinds)
        self.outlines = np.insert(outlines, n_kinds, 0, axis=0).T.copy()  # as few frames are common
        self.kinds = np.insert(kinds, len(kinds), n_kinds)
        self.n_words = n_words
        cdef Frame frame
        cdef bytes text
        cdef int i, k
        for i, (before, after) in enumerate(frames):
            marks, text = before + after, (before + after).encode()
            is_sound = len(marks) <= (1 if before else MAX_MARKS) and 0 < i <= len(text) * 256
            require(i == 0 or is_sound, "a frame has too many marks, or none")
            for mark in marks:
                require(0 <= words.get(mark) < n_words, "a mark is no ready word")
            frame.text = int.from_bytes(text, "little")
            frame.n_before, frame.n_after = len(before.encode()), len(after.encode())
            frame.n_marks = len(marks)
            for k in range(MAX_MARKS):
                mark = marks[k:k + 1]
                frame.sizes[k], frame.words[k] = len(mark.encode()), words.get(mark)
            self.frames.push_back(frame)
            if before:
                self.may_open[text[0]] = True
            elif len(text) == 1:
                self.by_last_byte[text[0]] = i
            elif text:
                self.may_close[text[len(text) - 2]] = True

    cdef Name unframed(self, Place* place) noexcept nogil:
        """Give a place its frame, and return the word inside, which may be empty."""
        cdef const Frame* frame
        cdef const char* chunk = place.name.data
        cdef Py_ssize_t i, n, size = place.name.size
        if size < 2 or not (
            self.may_open[<uint8_t>chunk[0]] | self.may_close[<uint8_t>chunk[size - 2]]
        ):
            return without_last_mark(place, self.by_last_byte)
        cdef uint64_t text
        for i in range(1, <Py_ssize_t>self.frames.size()):
            frame = &self.frames[i]
            n = frame.n_before + frame.n_after
            memcpy(&text, chunk + max(size - n, 0) * (frame.n_before == 0), sizeof(text))
            if text & LOW_BYTES[n] == frame.text and n < size:
                place.frame = i
                return name_at(chunk + frame.n_before, size - n)
        place.frame = 0
        return name_at(chunk, size)
