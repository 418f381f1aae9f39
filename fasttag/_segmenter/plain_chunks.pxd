cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t
from libcpp.vector cimport vector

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
    cdef uint8_t may_open[256]  # by first byte, and then by last but one: whether to try every frame
    cdef uint8_t may_close[256]
    cdef Py_ssize_t n_words
    cdef const uint16_t[::1] kinds  # by word
    cdef const uint16_t[:, ::1] outlines  # by kind and frame. 0 is for a chunk that is not plain

    cdef int _find_frame(self, const char* chunk, Py_ssize_t size) noexcept nogil

    cdef inline int frame_of(self, const char* chunk, Py_ssize_t size) noexcept nogil:
        """Return the number of the frame to take off a chunk. It leaves a word of 0 bytes or more."""
        if self.may_open[<uint8_t>chunk[0]] | self.may_close[<uint8_t>chunk[max(size - 2, 0)]]:
            return self._find_frame(chunk, size)
        return self.by_last_byte[<uint8_t>chunk[size - 1]]
