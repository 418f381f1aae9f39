cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t
from libcpp.vector cimport vector

from fasttag._segmenter.scanner cimport Place
from fasttag._sparse.name_index cimport Name, name_at

cdef enum:
    MAX_PLAIN_SIZE = 32  # bytes
    MAX_MARKS = 2

# The marks round a plain chunk's word: one before it, or up to MAX_MARKS after it.
cdef struct Frame:
    uint64_t text
    int n_before, n_after  # bytes
    int n_marks
    int sizes[MAX_MARKS]
    int32_t words[MAX_MARKS]


@cython.final
cdef class PlainChunks:
    cdef vector[Frame] frames
    cdef uint8_t by_last_byte[256]  # the frame of one ASCII mark after the word
    # Whether to try every frame, by a chunk's first byte and by its last but one.
    cdef uint8_t may_open[256]
    cdef uint8_t may_close[256]
    cdef Py_ssize_t n_words
    cdef const uint16_t[::1] kinds  # by word, and then one for any other word
    cdef const uint16_t[:, ::1] outlines  # by frame and kind. 0 is for a chunk that is not plain

    cdef Name unframed(self, Place* place) noexcept nogil


cdef inline Name without_last_mark(Place* place, const uint8_t* by_last_byte) noexcept nogil:
    """Give a place the frame that its last byte suggests, and return the word inside."""
    cdef int frame = by_last_byte[<uint8_t>place.name.data[place.name.size - 1]]
    place.frame = frame
    return name_at(place.name.data, place.name.size - (frame != 0))
