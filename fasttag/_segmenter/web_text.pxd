cimport cython
from libc.stdint cimport int64_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from fasttag._segmenter.scanner cimport Scanner
from fasttag._segmenter.segmented cimport Segmented
from fasttag._sparse.name_index cimport NameIndex

cdef enum EditKind:
    SPELLED  # an entity or a ligature
    HIDDEN  # what is invisible, or the break inside a word
    OPENING_TAG  # between two sentences, it goes with the second
    CLOSING_TAG  # between two sentences, it goes with the first

# The plain form of the first `size` bytes of a string. If `size` is 0, they are plain already.
cdef struct Reading:
    EditKind kind
    Py_ssize_t size
    string plain

# Offsets count code points, from the start of the paragraph.
cdef struct Edit:
    EditKind kind
    int64_t start, end
    int64_t plain_start, plain_end


@cython.final
cdef class WebText:
    cdef const char* start  # of the paragraph that was found last
    cdef const char* end
    cdef int64_t length  # in code points
    cdef string plain
    cdef Segmented plain_words  # for the caller to fill

    cdef object words
    cdef bint by_line
    cdef Scanner spaces
    cdef NameIndex candidates
    cdef vector[Reading] readings
    cdef vector[Edit] edits
    cdef const char* cursor  # how far the paragraph has been copied, or restored
    cdef int64_t position  # of the cursor
    cdef int64_t origin  # of the paragraph in its text
    cdef const Edit* edit  # the next to restore
    cdef int64_t shift  # turns a plain offset before that edit into an offset in the original
    cdef bint has_ended  # the sentence is over, though closing tags may still join it

    cdef bint find_paragraph(self, const char* text, const char* end, bint by_line) except -1 nogil
    cdef int restore(self, Segmented out, int64_t origin) except -1 nogil
    cdef bint _is_blank_line(self, const char* text) noexcept nogil
    cdef const char* _read_markup(self, const char* text) except NULL nogil
    cdef const char* _candidate_end(self, const char* text) noexcept nogil
    cdef int _read_line_break(self, const char* start, const char* end) except -1 nogil
    cdef int _replace(
        self, const char* start, const char* end, EditKind kind, const string& plain
    ) except -1 nogil
    cdef int _restore_word(self, Segmented out, Py_ssize_t index) except -1 nogil
    cdef int _pass_edit(self, Segmented out) except -1 nogil
    cdef int _write(self, Segmented out, int64_t start, int64_t end, int flags) except -1 nogil
