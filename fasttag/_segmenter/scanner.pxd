from libc.stdint cimport int64_t, uint32_t

from fasttag._sparse.name_index cimport Name

cdef extern from "Python.h":
    bint is_space "Py_UNICODE_ISSPACE"(uint32_t code) noexcept nogil  # may read `code` twice

cdef enum:
    MARGIN = 2
    BLOCK_SIZE = 256

# One occurrence of a chunk.
cdef struct Place:
    Name name
    int64_t start  # in code points
    int64_t end
    bint starts_line

cdef struct Scanner:
    const char* start
    const char* cursor
    const char* end
    int64_t position  # of the cursor, in code points
    int n_breaks_to_end  # so many line breaks in a row end a paragraph
    Py_ssize_t n_breaks  # before the cursor
    Py_ssize_t n_places
    Place places[BLOCK_SIZE + 2 * MARGIN]

cdef void start_scan(
    Scanner* scanner, const char* text, Py_ssize_t size, int64_t position, bint by_line
) noexcept nogil
cdef bint scan_block(Scanner* scanner) noexcept nogil
cdef Py_ssize_t skip_space(Scanner* scanner) noexcept nogil
cdef bint follows_short_line(const Scanner* scanner, const Place* place) noexcept nogil


cdef inline int64_t count_characters(const char* text, const char* end) noexcept nogil:
    cdef int64_t i, count = 0
    for i in range(end - text):
        count += text[i] & 0xC0 != 0x80
    return count
