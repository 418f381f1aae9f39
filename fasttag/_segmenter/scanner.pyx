"""Finds the chunks of a text, a block at a time, so that lookups can be prefetched.

Two empty chunks stand at each edge of a paragraph, and blocks overlap, so every chunk from
MARGIN to n_places - MARGIN has two neighbours on each side and none from another paragraph.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from fasttag._sparse.name_index cimport name_at
from fasttag._sparse.platform cimport count_trailing_zeros
from fasttag._sparse.utf8 cimport read_character

cdef extern from "Python.h":
    bint is_space "Py_UNICODE_ISSPACE"(uint32_t code) noexcept nogil  # may read `code` twice


cdef void start_scan(
    Scanner* scanner, const char* text, Py_ssize_t size, bint by_line
) noexcept nogil:
    """The text must be padded as names are."""
    scanner.cursor, scanner.end = text, text + size
    scanner.position = scanner.n_places = scanner.n_breaks = 0
    scanner.n_breaks_to_end = 1 if by_line else 2
    add_edge(scanner)
    skip_space(scanner)


cdef bint scan_block(Scanner* scanner) noexcept nogil:
    """Returns false at the end of the text."""
    if scanner.cursor == scanner.end:
        return False
    if scanner.n_places > 2 * MARGIN:
        memmove(
            scanner.places,
            &scanner.places[scanner.n_places - 2 * MARGIN],
            2 * MARGIN * sizeof(Place),
        )
        scanner.n_places = 2 * MARGIN
    while scanner.n_places < BLOCK_SIZE and scanner.cursor < scanner.end:
        add_chunk(scanner)
        scanner.n_breaks = skip_space(scanner)
        if scanner.n_breaks >= scanner.n_breaks_to_end or scanner.cursor == scanner.end:
            add_edge(scanner)
    return True


cdef inline void add_edge(Scanner* scanner) noexcept nogil:
    for _ in range(MARGIN):
        scanner.places[scanner.n_places].name = name_at(scanner.cursor, 0)
        scanner.n_places += 1


cdef inline void add_chunk(Scanner* scanner) noexcept nogil:
    cdef const char* cursor = scanner.cursor
    cdef const char* following
    cdef uint32_t code
    cdef Py_ssize_t n_plain, length = 0
    while True:
        n_plain = min(count_printable(cursor), scanner.end - cursor)
        cursor += n_plain
        length += n_plain
        if n_plain < 8:
            if cursor == scanner.end:
                break
            following = cursor
            code = read_character(&following, scanner.end)
            if is_space(code):
                break
            cursor = following
            length += 1
    cdef Place* place = &scanner.places[scanner.n_places]
    place.name = name_at(scanner.cursor, cursor - scanner.cursor)
    place.start, place.end = scanner.position, scanner.position + length
    place.starts_line = scanner.n_breaks > 0
    scanner.cursor, scanner.position = cursor, place.end
    scanner.n_places += 1


cdef inline Py_ssize_t count_printable(const char* text) noexcept nogil:
    """How many of the next eight bytes in a row lie between the space and 0x80."""
    cdef uint64_t word
    memcpy(&word, text, 8)
    cdef uint64_t others = (word | word - 0x2121212121212121ULL) & 0x8080808080808080ULL
    return count_trailing_zeros(others) >> 3 if others else 8


cdef inline Py_ssize_t skip_space(Scanner* scanner) noexcept nogil:
    """Returns the number of line breaks passed."""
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
