cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t
from libcpp.vector cimport vector

from fasttag._segmenter.chunk_reader cimport ChunkReader
from fasttag._segmenter.scanner cimport Place
from fasttag._sparse.name_index cimport Name, name_at
from fasttag._words.vocab cimport Vocab

cdef enum:
    MAX_PLAIN_SIZE = 32  # bytes
    MAX_MARKS = 3

# A token of a frame: a mark of punctuation, or a clitic such as 's.
cdef struct Mark:
    int32_t word
    uint8_t size, length, flags

# The marks round a plain chunk's word: at most one before it, and some after it.
cdef struct Frame:
    uint64_t before, after  # their bytes
    int n_before, n_after
    int length_after, n_marks_after
    Mark opening
    Mark closing[MAX_MARKS - 1]


@cython.final
cdef class PlainChunks:
    cdef Vocab vocab
    cdef ChunkReader reader
    cdef const uint8_t[::1] is_known  # a bit for each ready word that some rule or feature names
    cdef vector[Frame] frames
    cdef uint8_t by_last_byte[256]  # the frame of one ASCII mark after the word
    # By a chunk's first byte, its last but one and its last: a bit for each frame that allows it.
    cdef uint64_t allowing[3][256]
    cdef const uint16_t[::1] kinds  # by word, and then one for any other word
    cdef const uint16_t[::1] unlisted_kinds  # by `group_of` a word, or empty
    cdef const uint16_t[:, ::1] outlines  # by frame and kind. 0 is for a chunk that is not plain

    cdef Name unframed(self, Place* place) noexcept nogil
    cdef int unlisted_outline(self, Place* place) except -1 nogil


cdef inline Name without_last_mark(Place* place, const uint8_t* by_last_byte) noexcept nogil:
    """Give a place the frame that its last byte suggests, and return the word inside."""
    cdef int frame = by_last_byte[<uint8_t>place.name.data[place.name.size - 1]]
    place.frame = frame
    return name_at(place.name.data, place.name.size - (frame != 0))
