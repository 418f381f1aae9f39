# The features of a site, which is a place where text might be cut: a gap between two chunks, or
# a boundary inside one. Saved weights depend on them: a change needs a new FEATURE_SET.
#
# A feature's name is its template's letter, then up to three pieces of folded text or of shape,
# with tabs between them. Local features see one chunk alone, so their sums can be cached.

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from fasttag._segmenter.chunk_reader cimport MAX_SPAN, Offsets, ChunkReader, is_letter

# The yes-or-no questions about a site. Each feature has a weight for each.
cdef enum:
    IS_CUT  # inside a chunk: does a word end here? Of a fused form: is it several words?
    IS_CLITIC  # if a word ends: does its token go on?
    IS_STOP  # if a token ends: does its sentence end too?
    IS_JOIN  # at a gap: does the word go on?
    N_QUESTIONS

# What the answers make of a site.
cdef enum:
    NO_BOUNDARY
    WORD
    TOKEN
    SENTENCE

# The chunks that context features see.
cdef enum:
    BEFORE_PREVIOUS, PREVIOUS, CURRENT, NEXT, AFTER_NEXT, N_NEIGHBOURS

cdef enum:
    MAX_NAMES = 48

cdef struct Names:
    int count
    int ends[MAX_NAMES + 1]
    char text[MAX_NAMES * 4 * MAX_SPAN]

cdef struct Span:
    const char* start
    const char* end

# A chunk with a space at each end, or the part of that on one side of a site.
cdef struct View:
    Span text
    Span shape


cdef inline void left_features(Names* names, View left) noexcept nogil:
    add(names, c"a", last(left.shape, 0))
    add(names, c"b", last(left.text, MAX_SPAN))
    add(names, c"c", last(left.text, 1))
    add(names, c"d", last(left.text, 3))
    add(names, c"e", last(left.shape, 1))
    add(names, c"f", last(left.shape, 2))
    add(names, c"g", last(left.shape, 6))
    add(names, c"x", last_word(left.text))


cdef inline void right_features(Names* names, View right) noexcept nogil:
    add(names, c"h", first_word(right.text))
    add2(names, c"i", first(right.text, MAX_SPAN), first(right.shape, 1))
    add(names, c"j", first(right.shape, 1))
    add(names, c"k", first(right.shape, 5))


cdef inline void gap_context_features(Names* names, const View* chunks) noexcept nogil:
    """For the gap after the current chunk."""
    cdef View left = up_to_end(chunks[CURRENT]), right = from_start(chunks[NEXT])
    cdef View far_left = up_to_end(chunks[PREVIOUS]), far_right = from_start(chunks[AFTER_NEXT])
    cdef Span left_word = last(left.text, MAX_SPAN), right_word = first(right.text, MAX_SPAN)
    cdef Span left_end = last(left.shape, 1), right_start = first(right.shape, 1)
    add2(names, c"l", left_end, right_start)
    add2(names, c"m", last(left.shape, 6), first(right.shape, 5))
    add2(names, c"n", left_word, right_start)
    add3(names, c"o", left_end, right_word, right_start)
    add2(names, c"p", left_word, right_word)
    add2(names, c"q", last(far_left.text, MAX_SPAN), left_end)
    add3(names, c"r", last(far_left.shape, 4), last(left.shape, 4), right_start)
    add2(names, c"s", first(far_right.text, MAX_SPAN), right_start)
    add3(names, c"t", left_end, first(right.shape, 4), first(far_right.shape, 4))
    add2(names, c"u", last(far_left.text, MAX_SPAN), left_word)
    add2(names, c"v", right_word, first(far_right.text, MAX_SPAN))


cdef inline void inner_features(Names* names, ChunkReader reader, Py_ssize_t unit) noexcept nogil:
    """The local features of the boundary before this unit."""
    cdef View chunk = view_of(reader)
    cdef View left = before(chunk, reader.starts[unit])
    cdef View right = behind(chunk, reader.starts[unit])
    cdef Span previous = units(reader, unit - 1, unit), next = units(reader, unit, unit + 1)
    cdef Py_ssize_t start = run_start(reader, unit), end = run_end(reader, unit)
    cdef Span left_run = units(reader, start, unit), right_run = units(reader, unit, end)
    cdef Span left_runs = units(reader, run_start(reader, start), unit)
    cdef Span right_runs = units(reader, unit, run_end(reader, end))
    add(names, c"c", last(left.text, 1))
    add(names, c"e", last(left.shape, 1))
    add(names, c"A", last(left.shape, 0))
    add(names, c"B", next)
    add(names, c"C", units(reader, unit - 2, unit))
    add(names, c"D", units(reader, unit - 1, unit + 1))
    add(names, c"E", units(reader, unit, unit + 2))
    add(names, c"F", units(reader, unit - 2, unit + 1))
    add(names, c"G", units(reader, unit - 1, unit + 2))
    add(names, c"H", kinds(reader, unit, unit + 1))
    add(names, c"I", kinds(reader, unit - 1, unit + 1))
    add(names, c"J", kinds(reader, unit - 2, unit + 2))
    add2(names, c"K", kinds(reader, unit - 5, unit), kinds(reader, unit, unit + 2))
    add2(names, c"L", last(left.shape, 6), first(right.shape, 6))
    add2(names, c"M", left_run, next)
    add2(names, c"N", previous, right_run)
    add(names, c"O", left_runs)
    add(names, c"P", right_runs)
    add2(names, c"Q", left_run, right_runs)
    add2(names, c"R", left_runs, right_run)
    add2(names, c"S", left_run, right_run)
    add2(names, c"T", units(reader, unit - 3, unit), right_run)


cdef inline void inner_context_features(
    Names* names, const View* chunks, Offsets site, bint ends_sentence
) noexcept nogil:
    cdef View left = before(chunks[CURRENT], site), right = behind(chunks[CURRENT], site)
    cdef View previous = up_to_end(chunks[PREVIOUS]), next = from_start(chunks[NEXT])
    cdef Span left_text = last(left.text, 12), right_text = first(right.text, 12)
    cdef Span next_start = first(next.shape, 1)
    add2(names, c"U" if ends_sentence else c"V", last(left.shape, 1), right_text)
    add2(names, c"W" if ends_sentence else c"X", left_text, right_text)
    add3(names, c"Y", last(left.shape, 4), right_text, next_start)
    add2(names, c"Z", right_text, first(next.text, MAX_SPAN))
    add2(names, c"w", right_text, last(previous.text, MAX_SPAN))


cdef inline void fusion_features(Names* names, const View* chunks, Span form) noexcept nogil:
    cdef View previous = up_to_end(chunks[PREVIOUS]), next = from_start(chunks[NEXT])
    cdef Span previous_word = last(previous.text, MAX_SPAN)
    form = first(form, MAX_SPAN)
    add(names, c"0", last(form, 0))
    add(names, c"1", form)
    add2(names, c"2", form, previous_word)
    add2(names, c"3", form, last(previous.text, 1))
    add2(names, c"4", form, last(previous.text, 2))
    add2(names, c"5", form, last(previous.text, 3))
    add2(names, c"6", form, last(previous.shape, 4))
    add2(names, c"7", form, last(up_to_end(chunks[BEFORE_PREVIOUS]).text, MAX_SPAN))
    add2(names, c"8", form, first_word(next.text))
    add2(names, c"9", form, first(next.shape, 2))


cdef inline void clear(Names* names) noexcept nogil:
    names.count = names.ends[0] = 0


cdef inline void add(Names* names, char template, Span span) noexcept nogil:
    names.count += 1
    names.ends[names.count] = names.ends[names.count - 1]
    extend(names, template, span)


cdef inline void add2(Names* names, char template, Span one, Span two) noexcept nogil:
    add(names, template, one)
    extend(names, c"\t", two)


cdef inline void add3(Names* names, char template, Span one, Span two, Span three) noexcept nogil:
    add2(names, template, one, two)
    extend(names, c"\t", three)


cdef inline void extend(Names* names, char mark, Span span) noexcept nogil:
    cdef char* out = &names.text[names.ends[names.count]]
    out[0] = mark
    memcpy(out + 1, span.start, MAX_SPAN)  # a copy of fixed size needs no call and no branch
    names.ends[names.count] += 1 + span.end - span.start


cdef inline Span first(Span span, Py_ssize_t length) noexcept nogil:
    """So many code points, or as many as fit in MAX_SPAN bytes."""
    cdef const char* end = span.start
    cdef const char* limit = min(span.end, span.start + MAX_SPAN)
    if length >= MAX_SPAN:
        end = limit
    while length and end < limit:
        end += 1
        length -= not is_trailing(end[0])
    while span.start < end < span.end and is_trailing(end[0]):
        end -= 1
    return Span(span.start, end)


cdef inline Span last(Span span, Py_ssize_t length) noexcept nogil:
    cdef const char* start = span.end
    cdef const char* limit = span.end - min(span.end - span.start, MAX_SPAN)
    if length >= MAX_SPAN:
        start = limit
    while length and start > limit:
        start -= 1
        length -= not is_trailing(start[0])
    while start < span.end and is_trailing(start[0]):
        start += 1
    return Span(start, span.end)


cdef inline bint is_trailing(char byte) noexcept nogil:
    return byte & 0xC0 == 0x80


cdef inline Span first_word(Span text) noexcept nogil:
    """Up to the first ASCII character, after the very first, that is no letter."""
    text = first(text, MAX_SPAN)
    cdef const char* end = min(text.start + 1, text.end)
    while end < text.end and <unsigned char>end[0] >= c"a":
        end += 1
    return Span(text.start, end)


cdef inline Span last_word(Span text) noexcept nogil:
    """The last character, and the letters that lead up to it: `fig.` in `(fig.`."""
    text = last(text, MAX_SPAN)
    cdef const char* start = max(text.end - 1, text.start)
    while start > text.start and <unsigned char>(start - 1)[0] >= c"a":
        start -= 1
    return Span(start, text.end)


cdef inline Span units(ChunkReader reader, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef const char* text = reader.folded.data()
    start, end = max(start, 0), min(end, reader.n_units + 2)
    return first(
        Span(text + reader.starts[start].folded, text + reader.starts[end].folded), MAX_SPAN
    )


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
    """A run is letters, or units of one kind. Without spaces, each letter is a run."""
    cdef char previous = reader.kinds[unit - 1], kind = reader.kinds[unit]
    if reader.is_unspaced[<int>kind]:
        return False
    return kind == previous or is_letter(kind) and is_letter(previous)


cdef inline View view_of(ChunkReader reader) noexcept nogil:
    cdef Offsets end = reader.starts[reader.n_units + 2]
    return view_at(reader.folded.data(), end.folded, reader.shape.data(), end.shape)


cdef inline View view_at(
    const char* text, int32_t text_size, const char* shape, int32_t shape_size
) noexcept nogil:
    return View(Span(text, text + text_size), Span(shape, shape + shape_size))


cdef inline View before(View chunk, Offsets site) noexcept nogil:
    return view_at(chunk.text.start, site.folded, chunk.shape.start, site.shape)


cdef inline View behind(View chunk, Offsets site) noexcept nogil:
    chunk.text.start += site.folded
    chunk.shape.start += site.shape
    return chunk


cdef inline View up_to_end(View chunk) noexcept nogil:
    chunk.text.end -= 1
    chunk.shape.end -= 1
    return chunk


cdef inline View from_start(View chunk) noexcept nogil:
    return behind(chunk, Offsets(0, 0, 1, 1))
