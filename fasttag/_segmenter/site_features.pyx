"""The features of a site, which is a place where text might be cut: a gap between two chunks, or a
boundary inside one. Saved weights depend on them: a change needs a new feature set.

A feature's name is its template's byte, then up to three pieces of folded text or of shape, with
tabs between them. Local features see one chunk alone, so their sums can be cached.
"""

from libc.string cimport memcpy

from fasttag._segmenter.chunk_reader cimport Cover, is_letter

# A gap, from the chunk before it
cdef const char GAP_BIAS = c"a"
cdef const char LEFT_CHUNK = c"b"
cdef const char LEFT_CHARACTER = c"c"
cdef const char LEFT_THREE_CHARACTERS = c"d"
cdef const char LEFT_KIND = c"e"
cdef const char LEFT_TWO_KINDS = c"f"
cdef const char LEFT_SHAPE = c"g"
cdef const char LEFT_WORD = c"x"
cdef const char LEFT_UNSPACED = c"{"
# A gap, from the chunk after it
cdef const char RIGHT_WORD = c"h"
cdef const char RIGHT_CHUNK = c"i"
cdef const char RIGHT_KIND = c"j"
cdef const char RIGHT_SHAPE = c"k"
cdef const char RIGHT_CLASS = c"y"
cdef const char RIGHT_UNSPACED = c"}"
# A gap, in its context
cdef const char BOTH_KINDS = c"l"
cdef const char KIND_AND_CLASS = c"z"
cdef const char BOTH_CLASSES = c"!"
cdef const char CLASS_AND_FAR_KIND = c"#"
cdef const char BOTH_SHAPES = c"m"
cdef const char LEFT_CHUNK_AND_KIND = c"n"
cdef const char KIND_AND_RIGHT_CHUNK = c"o"
cdef const char BOTH_CHUNKS = c"p"
cdef const char FAR_LEFT_CHUNK = c"q"
cdef const char FAR_LEFT_SHAPE = c"r"
cdef const char FAR_RIGHT_CHUNK = c"s"
cdef const char FAR_RIGHT_SHAPE = c"t"
cdef const char TWO_LEFT_CHUNKS = c"u"
cdef const char TWO_RIGHT_CHUNKS = c"v"
# A boundary inside a chunk. A run is letters, or units of one kind
cdef const char INNER_BIAS = c"A"
cdef const char NEXT_UNIT = c"B"
cdef const char TWO_UNITS_BEFORE = c"C"
cdef const char UNITS_AROUND = c"D"
cdef const char TWO_UNITS_AFTER = c"E"
cdef const char TWO_BEFORE_ONE_AFTER = c"F"
cdef const char ONE_BEFORE_TWO_AFTER = c"G"
cdef const char NEXT_KIND = c"H"
cdef const char KINDS_AROUND = c"I"
cdef const char FOUR_KINDS_AROUND = c"J"
cdef const char SEVEN_KINDS_AROUND = c"K"
cdef const char SHAPES_AROUND = c"L"
cdef const char RUN_AND_UNIT = c"M"
cdef const char UNIT_AND_RUN = c"N"
cdef const char TWO_RUNS_BEFORE = c"O"
cdef const char TWO_RUNS_AFTER = c"P"
cdef const char RUN_AND_TWO_RUNS = c"Q"
cdef const char TWO_RUNS_AND_RUN = c"R"
cdef const char RUNS_AROUND = c"S"
cdef const char THREE_UNITS_AND_RUN = c"T"
# The same, by the known words around it
cdef const char KNOWN_BEFORE = c"("
cdef const char KNOWN_AFTER = c")"
cdef const char KNOWN_ACROSS = c"-"
cdef const char KNOWN_AROUND = c"="
cdef const char KNOWN_REST = c">"
cdef const char WORD_BEFORE = c"["
cdef const char WORD_AFTER = c"]"

# The same, in its context
cdef const char REST_AT_END = c"U"
cdef const char REST_NOT_AT_END = c"V"
cdef const char HALVES_AT_END = c"W"
cdef const char HALVES_NOT_AT_END = c"X"
cdef const char REST_AND_NEXT_KIND = c"Y"
cdef const char REST_AND_NEXT_CHUNK = c"Z"
cdef const char REST_AND_PREVIOUS_CHUNK = c"w"
# A form that may stand for other words
cdef const char FUSION_BIAS = c"0"
cdef const char FORM = c"1"
cdef const char FORM_AFTER_CHUNK = c"2"
cdef const char FORM_AFTER_CHARACTER = c"3"
cdef const char FORM_AFTER_TWO_CHARACTERS = c"4"
cdef const char FORM_AFTER_THREE_CHARACTERS = c"5"
cdef const char FORM_AFTER_SHAPE = c"6"
cdef const char FORM_AFTER_FAR_CHUNK = c"7"
cdef const char FORM_BEFORE_WORD = c"8"
cdef const char FORM_BEFORE_SHAPE = c"9"
cdef const char AFFIX_AND_NEIGHBOURS = c"<"
cdef const char AFFIX_AND_REST = c"+"

# The templates of a gap that read some of one chunk's text.
GAP_TEXT_TEMPLATES = bytes(
    [LEFT_CHUNK, LEFT_CHARACTER, LEFT_THREE_CHARACTERS, LEFT_WORD, RIGHT_WORD, RIGHT_CHUNK]
).decode()


cdef void left_features(Names* names, View left) noexcept nogil:
    add(names, GAP_BIAS, last_kinds(left, 0))
    add(names, LEFT_CHUNK, last(left.text, MAX_SPAN))
    add(names, LEFT_CHARACTER, last(left.text, 1))
    add(names, LEFT_THREE_CHARACTERS, last(left.text, 3))
    add(names, LEFT_KIND, last_kinds(left, 1))
    add(names, LEFT_TWO_KINDS, last_kinds(left, 2))
    add(names, LEFT_SHAPE, last_kinds(left, 6))
    add(names, LEFT_WORD, last_word(left.text))
    if left.shape.end > left.shape.start and (left.shape.end - 1)[0] == c"t":
        unspaced_features(names, LEFT_UNSPACED, left.text)


cdef void end_mark_features(Names* names, View left) noexcept nogil:
    """Add only the left feature that sees a chunk's last mark and the kind before it."""
    add(names, LEFT_TWO_KINDS, last_kinds(left, 2))


cdef void right_features(Names* names, View right, char word_class) noexcept nogil:
    add2(names, RIGHT_CLASS, class_name(word_class), first_kinds(right, 2))
    add(names, RIGHT_WORD, first_word(right.text))
    add2(names, RIGHT_CHUNK, first(right.text, MAX_SPAN), first_kinds(right, 1))
    add(names, RIGHT_KIND, first_kinds(right, 1))
    add(names, RIGHT_SHAPE, first_kinds(right, 5))
    if right.shape.start[0] == c"t":
        unspaced_features(names, RIGHT_UNSPACED, right.text)


cdef inline Span class_name(char word_class) noexcept nogil:
    cdef const char* names = b"012                        "  # padded to MAX_SPAN
    return Span(names + word_class, names + word_class + 1)


cdef inline void unspaced_features(Names* names, char template, Span text) noexcept nogil:
    """Add a chunk's size and the letters at its edge, as in Thai a chunk is a whole phrase."""
    cdef const char* sizes = b"0123456789++++++++++++++++++++++++"
    cdef Py_ssize_t n, size = min((text.end - text.start) // 20, 9)
    add2(names, template, first(text, 0), Span(sizes + size, sizes + size + 1))
    for n in range(2, 7):
        add(names, template, last(text, n) if template == LEFT_UNSPACED else first(text, n))


cdef void gap_context_features(
    Names* names, const View* chunks, char left_class, char right_class
) noexcept nogil:
    """Add the features of the gap after the current chunk."""
    cdef View left = up_to_end(chunks[CURRENT]), right = from_start(chunks[NEXT])
    cdef View far_left = up_to_end(chunks[PREVIOUS]), far_right = from_start(chunks[AFTER_NEXT])
    cdef Span left_word = last(left.text, MAX_SPAN), right_word = first(right.text, MAX_SPAN)
    cdef Span left_end = last_kinds(left, 1), right_start = first_kinds(right, 1)
    cdef Span left_name = class_name(left_class), right_name = class_name(right_class)
    add3(names, KIND_AND_CLASS, left_end, right_name, first_kinds(right, 2))
    add3(names, BOTH_CLASSES, last_kinds(left, 4), left_name, right_name)
    extend(names, c"\t", first_kinds(right, 2))
    add3(names, CLASS_AND_FAR_KIND, right_name, right_start, first_kinds(far_right, 1))
    add2(names, BOTH_KINDS, left_end, right_start)
    add2(names, BOTH_SHAPES, last_kinds(left, 6), first_kinds(right, 5))
    add2(names, LEFT_CHUNK_AND_KIND, left_word, right_start)
    add3(names, KIND_AND_RIGHT_CHUNK, left_end, right_word, right_start)
    add2(names, BOTH_CHUNKS, left_word, right_word)
    add2(names, FAR_LEFT_CHUNK, last(far_left.text, MAX_SPAN), left_end)
    add3(names, FAR_LEFT_SHAPE, last_kinds(far_left, 4), last_kinds(left, 4), right_start)
    add2(names, FAR_RIGHT_CHUNK, first(far_right.text, MAX_SPAN), right_start)
    add3(names, FAR_RIGHT_SHAPE, left_end, first_kinds(right, 4), first_kinds(far_right, 4))
    add2(names, TWO_LEFT_CHUNKS, last(far_left.text, MAX_SPAN), left_word)
    add2(names, TWO_RIGHT_CHUNKS, right_word, first(far_right.text, MAX_SPAN))


cdef void inner_features(Names* names, ChunkReader reader, Py_ssize_t unit) noexcept nogil:
    """Add the local features of the boundary before this unit."""
    cdef View chunk = view_of(reader)
    cdef View left = before(chunk, reader.starts[unit])
    cdef View right = behind(chunk, reader.starts[unit])
    cdef Span previous = units(reader, unit - 1, unit), next = units(reader, unit, unit + 1)
    cdef Py_ssize_t start = run_start(reader, unit), end = run_end(reader, unit)
    cdef Span left_run = units(reader, start, unit), right_run = units(reader, unit, end)
    cdef Span left_runs = units(reader, run_start(reader, start), unit)
    cdef Span right_runs = units(reader, unit, run_end(reader, end))
    add(names, LEFT_CHARACTER, last(left.text, 1))
    add(names, LEFT_KIND, last_kinds(left, 1))
    add(names, INNER_BIAS, last_kinds(left, 0))
    add(names, NEXT_UNIT, next)
    add(names, TWO_UNITS_BEFORE, units(reader, unit - 2, unit))
    add(names, UNITS_AROUND, units(reader, unit - 1, unit + 1))
    add(names, TWO_UNITS_AFTER, units(reader, unit, unit + 2))
    add(names, TWO_BEFORE_ONE_AFTER, units(reader, unit - 2, unit + 1))
    add(names, ONE_BEFORE_TWO_AFTER, units(reader, unit - 1, unit + 2))
    add(names, NEXT_KIND, kinds(reader, unit, unit + 1))
    add(names, KINDS_AROUND, kinds(reader, unit - 1, unit + 1))
    add(names, FOUR_KINDS_AROUND, kinds(reader, unit - 2, unit + 2))
    add2(names, SEVEN_KINDS_AROUND, kinds(reader, unit - 5, unit), kinds(reader, unit, unit + 2))
    add2(names, SHAPES_AROUND, last_kinds(left, 6), first_kinds(right, 6))
    add2(names, RUN_AND_UNIT, left_run, next)
    add2(names, UNIT_AND_RUN, previous, right_run)
    add(names, TWO_RUNS_BEFORE, left_runs)
    add(names, TWO_RUNS_AFTER, right_runs)
    add2(names, RUN_AND_TWO_RUNS, left_run, right_runs)
    add2(names, TWO_RUNS_AND_RUN, left_runs, right_run)
    add2(names, RUNS_AROUND, left_run, right_run)
    add2(names, THREE_UNITS_AND_RUN, units(reader, unit - 3, unit), right_run)
    if not reader.covers.empty():
        cover_features(names, reader, unit, left_run)


cdef inline void cover_features(
    Names* names, ChunkReader reader, Py_ssize_t unit, Span left_run
) noexcept nogil:
    cdef Cover cover = reader.covers[unit]
    cdef Span around = kinds(reader, unit - 1, unit + 1)
    cdef char room[5 + MAX_SPAN]
    cdef char* digits = room
    digits[0], digits[1] = c"0" + min(cover.ending, 4), c"0" + min(cover.spanning, 4)
    digits[2], digits[3] = c"0" + min(cover.starting, 4), c"0" + cover.fills_run
    digits[4] = c"0" + cover.is_on_fewest
    cdef Span verdict = Span(digits + 4, digits + 5)
    add3(names, KNOWN_BEFORE, Span(digits, digits + 1), around, verdict)
    add3(names, KNOWN_ACROSS, Span(digits + 1, digits + 2), around, verdict)
    add2(names, KNOWN_AFTER, Span(digits + 2, digits + 5), around)
    add(names, KNOWN_AROUND, Span(digits, digits + 5))
    add2(names, KNOWN_AROUND, Span(digits, digits + 3), around)
    add2(names, KNOWN_REST, Span(digits + 1, digits + 4), left_run)
    add2(names, WORD_BEFORE, units(reader, unit - cover.ending, unit), verdict)
    add2(names, WORD_AFTER, units(reader, unit, unit + cover.starting), verdict)


cdef void inner_context_features(
    Names* names, const View* chunks, Offsets site, bint ends_sentence
) noexcept nogil:
    cdef View left = before(chunks[CURRENT], site), right = behind(chunks[CURRENT], site)
    cdef View previous = up_to_end(chunks[PREVIOUS]), next = from_start(chunks[NEXT])
    cdef Span left_text = last(left.text, 12), right_text = first(right.text, 12)
    cdef Span next_start = first_kinds(next, 1)
    add2(names, REST_AT_END if ends_sentence else REST_NOT_AT_END, last_kinds(left, 1), right_text)
    add2(names, HALVES_AT_END if ends_sentence else HALVES_NOT_AT_END, left_text, right_text)
    add3(names, REST_AND_NEXT_KIND, last_kinds(left, 4), right_text, next_start)
    add2(names, REST_AND_NEXT_CHUNK, right_text, first(next.text, MAX_SPAN))
    add2(names, REST_AND_PREVIOUS_CHUNK, right_text, last(previous.text, MAX_SPAN))


cdef Span fused_form(char* out, Span piece, int before, int after) noexcept nogil:
    """Return a piece with a tab on each side where its token goes on, as fused forms are listed.

    `out` must have room for 2 · MAX_SPAN bytes.
    """
    if before != WORD and after != WORD or piece.end - piece.start > MAX_SPAN - 2:
        return piece
    cdef char* end = out + (before == WORD) + (piece.end - piece.start)
    out[0] = c"\t"
    memcpy(out + (before == WORD), piece.start, piece.end - piece.start)
    end[0] = c"\t"
    return Span(out, end + (after == WORD))


cdef void fusion_features(Names* names, const View* chunks, Span form, Span piece) noexcept nogil:
    """Add the features of a form that may be fused. It lies at `piece` in the current chunk."""
    cdef Span left = Span(chunks[CURRENT].text.start, piece.start)
    cdef Span right = Span(piece.end, chunks[CURRENT].text.end)
    cdef View previous = up_to_end(chunks[PREVIOUS]), next = from_start(chunks[NEXT])
    cdef Span previous_word = last(previous.text, MAX_SPAN)
    form = first(form, MAX_SPAN)
    add(names, FUSION_BIAS, last(form, 0))
    add(names, FORM, form)
    add2(names, FORM_AFTER_CHUNK, form, previous_word)
    add2(names, FORM_AFTER_CHARACTER, form, last(previous.text, 1))
    add2(names, FORM_AFTER_TWO_CHARACTERS, form, last(previous.text, 2))
    add2(names, FORM_AFTER_THREE_CHARACTERS, form, last(previous.text, 3))
    add2(names, FORM_AFTER_SHAPE, form, last_kinds(previous, 4))
    add2(names, FORM_AFTER_FAR_CHUNK, form, last(up_to_end(chunks[BEFORE_PREVIOUS]).text, MAX_SPAN))
    add2(names, FORM_BEFORE_WORD, form, first_word(next.text))
    add2(names, FORM_BEFORE_SHAPE, form, first_kinds(next, 2))
    if form.start != piece.start:
        add3(names, AFFIX_AND_NEIGHBOURS, form, last(left, 1), first(right, 1))
        add3(names, AFFIX_AND_REST, form, last(left, 8), first_word(right))
        add2(names, AFFIX_AND_NEIGHBOURS, form, last(first_word(right), 1))
        add2(names, AFFIX_AND_REST, form, last(first_word(right), 2))
        add2(names, AFFIX_AND_REST, form, first(next.text, 1))


cdef inline void add(Names* names, char template, Span span) noexcept nogil:
    names.count += 1
    names.ends[names.count] = names.ends[names.count - 1]
    extend(names, template, span)


cdef inline void add2(Names* names, char template, Span one, Span two) noexcept nogil:
    add(names, template, one)
    extend(names, c"\t", two)


cdef inline void add3(
    Names* names, char template, Span one, Span two, Span three
) noexcept nogil:
    add2(names, template, one, two)
    extend(names, c"\t", three)


cdef inline void extend(Names* names, char mark, Span span) noexcept nogil:
    cdef char* out = &names.text[names.ends[names.count]]
    out[0] = mark
    memcpy(out + 1, span.start, MAX_SPAN)  # a copy of fixed size needs no call and no branch
    names.ends[names.count] += 1 + span.end - span.start


cdef inline Span first(Span span, Py_ssize_t length) noexcept nogil:
    """Return the first `length` code points, or as many as fit in MAX_SPAN bytes."""
    cdef const char* end = span.start
    cdef const char* limit = min(span.end, span.start + MAX_SPAN)
    if length >= MAX_SPAN:
        end = limit
    while length and end < limit:
        end += 1
        length -= not is_continuation(end[0])
    while span.start < end < span.end and is_continuation(end[0]):
        end -= 1
    return Span(span.start, end)


cdef inline Span last(Span span, Py_ssize_t length) noexcept nogil:
    cdef const char* start = span.end
    cdef const char* limit = span.end - min(span.end - span.start, MAX_SPAN)
    if length >= MAX_SPAN:
        start = limit
    while length and start > limit:
        start -= 1
        length -= not is_continuation(start[0])
    while start < span.end and is_continuation(start[0]):
        start += 1
    return Span(start, span.end)


cdef inline Span first_kinds(View view, Py_ssize_t length) noexcept nogil:
    return Span(view.shape.start, view.shape.start + min(length, view.shape.end - view.shape.start))


cdef inline Span last_kinds(View view, Py_ssize_t length) noexcept nogil:
    return Span(view.shape.end - min(length, view.shape.end - view.shape.start), view.shape.end)


cdef inline bint is_continuation(char byte) noexcept nogil:
    return byte & 0xC0 == 0x80


cdef inline Span first_word(Span text) noexcept nogil:
    """Return the first character, and the letters that follow it."""
    text = first(text, MAX_SPAN)
    cdef const char* end = min(text.start + 1, text.end)
    while end < text.end and <unsigned char>end[0] >= c"a":
        end += 1
    return Span(text.start, end)


cdef inline Span last_word(Span text) noexcept nogil:
    """Return the last character, and the letters that lead up to it: `fig.` in `(fig.`."""
    text = last(text, MAX_SPAN)
    cdef const char* start = max(text.end - 1, text.start)
    while start > text.start and <unsigned char>(start - 1)[0] >= c"a":
        start -= 1
    return Span(start, text.end)


cdef inline Span units(ChunkReader reader, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef const char* text = reader.folded.data()
    start, end = max(start, 0), min(end, reader.n_units + 2)
    cdef Span span = Span(text + reader.starts[start].folded, text + reader.starts[end].folded)
    return span if span.end - span.start <= MAX_SPAN else first(span, MAX_SPAN)


cdef inline Span kinds(ChunkReader reader, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    return Span(&reader.kinds[max(start, 0)], &reader.kinds[min(end, reader.n_units + 2)])


cdef inline Py_ssize_t run_start(ChunkReader reader, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t start = max(end - 1, 0)
    while start > 0 and end - start < 12 and continues_run(reader, start):
        start -= 1
    return start


cdef inline Py_ssize_t run_end(ChunkReader reader, Py_ssize_t start) noexcept nogil:
    cdef Py_ssize_t end = start + 1
    while end <= reader.n_units and end - start < 12 and continues_run(reader, end):
        end += 1
    return end


cdef inline bint continues_run(ChunkReader reader, Py_ssize_t unit) noexcept nogil:
    """Return whether a unit continues a run of letters, or of units of one kind.

    In a script without spaces, each letter is a run.
    """
    cdef char previous = reader.kinds[unit - 1], kind = reader.kinds[unit]
    if reader.is_unspaced[<int>kind]:
        return False
    return kind == previous or is_letter(kind) and is_letter(previous)
