"""Find the chunks of a text, a block at a time, so that lookups can be prefetched.

Two empty chunks stand at each edge of a paragraph, and blocks overlap, so every chunk from
MARGIN to n_places - MARGIN has two neighbours on each side and none from another paragraph.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from fasttag._sparse.platform cimport count_trailing_zeros, unprintable_bits
from fasttag._sparse.utf8 cimport read_character

cdef enum:
    WINDOW = 64  # bytes that are searched for spaces at once
    MAX_LINE = 400  # bytes of a line that are measured
    MIN_WRAP = 40  # the width that is assumed where no line shows a wrap
    SHORT_PERCENT = 60  # of the width. With the next word, a wrapped line would be over 100

# The text round an empty chunk, as the byte before any chunk's end may be read.
cdef const char* SPACES = b"                 "

cdef struct Line:
    const char* edge  # where measuring stopped
    int length
    bint starts_small


cdef void start_scan(
    Scanner* scanner, const char* text, Py_ssize_t size, int64_t position, bint by_line
) noexcept nogil:
    """Start on a text that is padded as names are, and that has this offset in code points."""
    scanner.start, scanner.cursor, scanner.end = text, text, text + size
    scanner.position, scanner.n_places, scanner.n_breaks = position, 0, 0
    scanner.n_breaks_to_end = 1 if by_line else 2
    add_edge(scanner)
    skip_space(scanner)


cdef bint scan_block(Scanner* scanner) noexcept nogil:
    """Fill `places` with the next block. Return false at the end of the text."""
    if scanner.cursor == scanner.end:
        return False
    if scanner.n_places > 2 * MARGIN:
        memmove(
            scanner.places,
            &scanner.places[scanner.n_places - 2 * MARGIN],
            2 * MARGIN * sizeof(Place),
        )
        scanner.n_places = 2 * MARGIN
    while scanner.n_places < BLOCK_SIZE - WINDOW // 2 and scanner.cursor < scanner.end:
        add_simple_chunks(scanner)
        add_chunk(scanner)
        scanner.n_breaks = skip_space(scanner)
        if scanner.n_breaks >= scanner.n_breaks_to_end or scanner.cursor == scanner.end:
            add_edge(scanner)
    return True


cdef bint follows_short_line(const Scanner* scanner, const Place* place) noexcept nogil:
    """Return whether the line before this chunk, which starts a line, is too short to be a wrap.

    The lines around it show the width. A line that starts with a small letter shows a wrap.
    """
    cdef const char* indent = place.name.data
    while (indent - 1)[0] in b" \t":
        indent -= 1
    if (indent - 1)[0] not in b"\r\n":  # lines that end in other ways are not measured
        return False
    cdef Line line = measure_line(scanner, place.name.data, -1)
    cdef Line previous = measure_line(scanner, line.edge, -1)
    cdef Line next = measure_line(scanner, place.name.data, 1)
    cdef Line last = measure_line(scanner, next.edge, 1)
    cdef int width = max(previous.length, next.length, last.length)
    if not (previous.starts_small or line.starts_small or last.starts_small):
        width = max(width, MIN_WRAP)
    cdef int length = line.length + 1 + text_length(place.name.data, place.name.size)
    return 100 * length < SHORT_PERCENT * width


cdef Line measure_line(const Scanner* scanner, const char* text, int step) noexcept nogil:
    """Measure the next line forwards (1) or backwards (-1). Past a blank line there is none."""
    cdef Py_ssize_t i = 0, n_returns = 0, n_feeds = 0, back = step < 0
    cdef Py_ssize_t n_bytes = min(text - scanner.start if back else scanner.end - text, MAX_LINE)
    while i < n_bytes and text[step * i - back] in b" \t\r\n":
        n_returns += text[step * i - back] == c"\r"
        n_feeds += text[step * i - back] == c"\n"
        i += 1
    cdef Py_ssize_t first = i
    while i < n_bytes and text[step * i - back] not in b"\r\n":
        i += 1
    if i == first or (n_feeds or n_returns) > 1:
        return Line(text, 0, False)
    cdef const char* start = text - i if back else text + first
    cdef Py_ssize_t indent = 0
    while indent + 1 < i - first and start[indent] in b" \t":
        indent += 1
    return Line(text + step * i, text_length(start, i - first), c"a" <= start[indent] <= c"z")


cdef inline int text_length(const char* text, Py_ssize_t size) noexcept nogil:
    """Count characters, without combining accents and with each run of spaces as one."""
    cdef int i, length = 0
    for i in range(min(size, MAX_LINE)):
        length += text[i] & 0xC0 != 0x80 and <uint8_t>text[i] != 0xCC and (
            text[i] != c" " or i > 0 and text[i - 1] != c" "
        )
    return length


cdef inline void add_edge(Scanner* scanner) noexcept nogil:
    for _ in range(MARGIN):
        scanner.places[scanner.n_places].name = Name(SPACES + 1, 0, 0, 0, 0)
        scanner.n_places += 1


cdef inline void add_simple_chunks(Scanner* scanner) noexcept nogil:
    """Add chunks for as long as each is in ASCII, and is one space from the next."""
    cdef const char* cursor = scanner.cursor
    cdef const char* window = cursor
    cdef const char* last_window = scanner.end - WINDOW - 1
    cdef const char* stop
    cdef Place* first = &scanner.places[scanner.n_places]
    cdef Place* place = first
    cdef int64_t position = scanner.position
    cdef uint64_t stops = 0
    while not stops and place < &scanner.places[BLOCK_SIZE - WINDOW // 2]:
        if window <= last_window:
            stops = unprintable_bits(window)
        elif last_window >= scanner.start and window - last_window < WINDOW:
            stops = unprintable_bits(last_window) >> window - last_window
        else:
            break
        while stops:
            stop = window + count_trailing_zeros(stops)
            if stop[0] != c" " or stop[1] <= c" ":  # `char` is signed
                break
            place.name.data, place.name.size, place.starts_line = cursor, stop - cursor, False
            place.start, place.end = position, position + (stop - cursor)
            position += stop - cursor + 1
            cursor, place, stops = stop + 1, place + 1, stops & (stops - 1)
        window += WINDOW
    if place > first:
        first.starts_line, scanner.n_breaks = scanner.n_breaks > 0, 0
    scanner.cursor, scanner.position, scanner.n_places = cursor, position, place - scanner.places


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
    place.name = Name(scanner.cursor, cursor - scanner.cursor, 0, 0, 0)
    place.start, place.end = scanner.position, scanner.position + length
    place.starts_line = scanner.n_breaks > 0
    scanner.cursor, scanner.position = cursor, place.end
    scanner.n_places += 1


cdef inline Py_ssize_t count_printable(const char* text) noexcept nogil:
    """Count how many of the next eight bytes in a row lie between the space and 0x80."""
    cdef uint64_t word
    memcpy(&word, text, 8)
    cdef uint64_t others = (word | word - 0x2121212121212121ULL) & 0x8080808080808080ULL
    return count_trailing_zeros(others >> 7 | 1ULL << 63) + 1 >> 3
