from libc.stdint cimport int32_t, int64_t, uint32_t

from fasttag._sparse.name_index cimport Name
from fasttag._sparse.utf8 cimport read_character

cdef extern from "Python.h":
    bint is_space "Py_UNICODE_ISSPACE"(uint32_t code) noexcept nogil  # may read `code` twice

cdef enum:
    MARGIN = 2
    BLOCK_SIZE = 256

# One occurrence of a chunk.
cdef struct Place:
    Name name  # not yet hashed
    int64_t start  # in code points
    int64_t end
    bint starts_line
    int frame  # if it is plain: its frame of marks, and the word inside
    int32_t word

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
cdef bint follows_short_line(const Scanner* scanner, const Place* place) noexcept nogil


cdef inline int64_t count_characters(const char* text, const char* end) noexcept nogil:
    cdef int64_t i, count = 0
    for i in range(end - text):
        count += text[i] & 0xC0 != 0x80
    return count


cdef inline Py_ssize_t skip_space(Scanner* scanner) noexcept nogil:
    """Move past whitespace, and return the number of line breaks in it."""
    cdef const char* following = scanner.cursor
    cdef uint32_t code
    cdef Py_ssize_t n_breaks = 0
    while following < scanner.end:
        code = read_character(&following, scanner.end)
        if code != c" ":
            if not is_space(code):
                break
            # Text converted twice ends its lines with CR CR LF.
            if code == c"\r":
                n_breaks += not ends_line_later(following, scanner.end)
            n_breaks += (code in (0x0A, 0x85, 0x2028)) + 2 * (code == 0x2029)
        scanner.cursor = following
        scanner.position += 1
    return n_breaks


cdef inline bint ends_line_later(const char* text, const char* end) noexcept nogil:
    text += text < end and text[0] == c"\r"
    return text < end and text[0] == c"\n"
