"""Where English sentences end by convention. The weights decide what these rules leave open.

docs/raw-text.md lists the rules. Saved segmenters depend on them: see `FEATURE_SETS`.
"""

from fasttag._segmenter.english.cuts cimport (
    ABBREVIATION, AMBIGUOUS, CITATION, COMMON, FINAL, INTERJECTION, LABEL, MODIFIER, SPEECH,
    STARTER, TITLE, classes_before_stop, footnote_start, is_markup
)
from fasttag._segmenter.marks cimport NO, UNDECIDED, YES
from fasttag._segmenter.patterns cimport match_emoticon


cdef Edges edges_of(ChunkReader reader) noexcept nogil:
    cdef Edges edges = Edges(OTHER, OPEN, marker_of(reader), 0, 0, 0)
    cdef Py_ssize_t end = reader.n_units + 1
    if end > 1 and match_emoticon(reader.symbols.data(), 1, end) == end:
        return Edges(PICTURE, OPEN, NO_MARKER, HAS_EMOJI, 0, 0)
    describe_start(reader, &edges)
    describe_end(reader, &edges)
    return edges


cdef Verdict judge_end(Gap gap, SentenceState* sentence) noexcept nogil:
    """Judge whether a sentence ends at a space, and update what is known of the sentence."""
    cdef const Edges* left = gap.left
    cdef const Edges* right = gap.right
    if sentence.n_chunks == 0:
        sentence[0] = SentenceState(0, left.marker, OTHER, False)
    sentence.n_chunks += 1
    if sentence.start == OTHER and left.start in (CAPITAL, SMALL):
        sentence.start = left.start
    if gap.has_line_break and (right.marker or sentence.marker == HEADING):
        return YES
    if left.marker and (sentence.n_chunks == 1 or sentence.n_chunks == 2 and sentence.marker):
        return NO
    if gap.ends_short_line and not left.last_classes & TITLE and not (
        left.start == SMALL and left.end == OPEN and left.first_classes & STARTER
    ):
        return YES
    cdef bint is_new, has_mark = left.end in (FULL_STOP, EXCLAMATION)
    if right.start == PICTURE or left.flags & HAS_EMOJI:
        sentence.has_ended |= has_mark
        return judge_emoji(left, right, sentence)
    if right.marker == NUMBER and gap.after.start != DIGIT and not left.last_classes & ABBREVIATION:
        if left.end == COLON and gap.after.start == CAPITAL or sentence.marker == NUMBER and (
            has_mark or gap.after.start == CAPITAL and not gap.after.first_classes & STARTER
        ):
            return YES
    if left.end == FULL_STOP and left.flags == ENDS_IN_NAME and right.end == FULL_STOP and (
        right.last_classes & CITATION
    ):
        return NO  # "Fed. Reg."
    if left.end == FULL_STOP and left.last_classes & ABBREVIATION:
        return judge_abbreviation(gap, sentence)
    if left.end in (OPEN, COLON):
        return UNDECIDED
    if right.start == SMALL:
        return judge_small_letter(gap, sentence)
    if left.flags & IS_QUOTED and left.end != FULL_STOP and is_speech_tag(right, gap.after):
        return NO
    if left.end == ELLIPSIS:
        is_new = right.start == CAPITAL and right.first_classes & (STARTER | COMMON)
        return YES if is_new and not right.flags & IS_PRONOUN_I else UNDECIDED
    if right.start == OTHER:
        return YES if right.marker == BULLET and sentence.marker == BULLET else UNDECIDED
    # "Yahoo! Finance", and an abbreviation that is not listed
    if left.flags == ENDS_IN_NAME and not (left.last_classes | right.first_classes):
        return UNDECIDED
    return YES


cdef bint forbids_end(Gap gap) noexcept nogil:
    """Return whether to overrule the weights, where they would end a sentence with no end mark."""
    cdef const Edges* left = gap.left
    if left.end != OPEN:
        return False
    if left.flags & IS_CLOSED and gap.right.start == SMALL:
        return True
    # In a headline, capitals say nothing: "Are You More Of A Cat Person"
    if left.flags & IS_QUOTED and gap.before.start == gap.right.start == gap.after.start == CAPITAL:
        return True
    return left.first_classes & (STARTER | COMMON) and not left.flags and (
        gap.before.start == left.start == gap.right.start == CAPITAL and gap.after.start != SMALL
    )


cdef Verdict judge_inner_end(ChunkReader reader, Py_ssize_t unit) noexcept nogil:
    """Judge whether a sentence ends before this unit of a chunk, as in "Great!We"."""
    cdef const char* kinds = reader.kinds.data()
    cdef Py_ssize_t start, mark = unit - 1 - (kinds[unit - 1] in b'")')
    if kinds[unit] not in b"Xx" or mark < 2 or kinds[mark] not in b".!?":
        return NO
    if kinds[mark] != c".":
        return YES if kinds[unit] == c"X" else UNDECIDED
    if kinds[unit] == c"x":
        return NO
    if reader.symbols[mark] != c"." or kinds[mark - 1] == c".":
        return UNDECIDED
    return NO if classes_before_stop(reader, mark, &start) & (TITLE | MODIFIER) else YES


cdef inline Verdict judge_emoji(
    const Edges* left, const Edges* right, SentenceState* sentence
) noexcept nogil:
    """Judge a space beside an emoji, which stays with the words before it."""
    if right.start == PICTURE or sentence.start == OTHER:
        return NO
    if sentence.has_ended:
        sentence.has_ended = False
        return NO if right.start == SMALL and sentence.start == CAPITAL else YES
    return YES if right.start == CAPITAL and right.first_classes & STARTER else NO


cdef inline Verdict judge_abbreviation(Gap gap, SentenceState* sentence) noexcept nogil:
    """Judge whether an abbreviation's full stop also ends the sentence."""
    cdef const Edges* left = gap.left
    cdef const Edges* right = gap.right
    cdef int classes = left.last_classes
    cdef bint is_word, is_name
    if classes & TITLE and gap.before.start == DIGIT and not left.flags & ENDS_IN_NAME:
        classes = FINAL  # "5 ms."
    if classes & TITLE:
        return NO
    if right.start != CAPITAL:
        is_word = classes & AMBIGUOUS and right.start == SMALL and gap.before.start != DIGIT
        is_word = is_word and gap.after.start != DIGIT  # "id. at 4"
        return UNDECIDED if is_word and not left.flags & ENDS_IN_NAME else NO
    if right.first_classes & STARTER and not right.flags & IS_PRONOUN_I:
        return NO if sentence.n_chunks == 1 and classes & MODIFIER else YES
    if left.flags & IS_CLOSED or right.flags & IS_PRONOUN_I:
        return YES
    if not classes & MODIFIER:
        is_name = classes & FINAL and left.flags & ENDS_IN_NAME and not right.first_classes & COMMON
        return UNDECIDED if is_name else YES
    # "vitamin C. Oranges are", but not "the U.S. Army" or "John F. Baker"
    cdef const Edges* before = gap.before
    cdef bint is_letter = classes & AMBIGUOUS and before.end == OPEN and not before.flags
    if is_letter and before.first_classes & LABEL and not right.last_classes & ABBREVIATION:
        return YES
    if right.first_classes & COMMON and gap.after.start == SMALL:
        if before.start == DIGIT and not classes & CITATION or is_letter and (
            before.start == SMALL and not before.first_classes & (STARTER | SPEECH)
        ):
            return YES
    return NO


cdef inline Verdict judge_small_letter(Gap gap, SentenceState* sentence) noexcept nogil:
    """Judge an end mark before a small letter. Some writers omit capitals, so most stay open."""
    cdef const Edges* left = gap.left
    if left.end == EXCLAMATION and left.last_classes & INTERJECTION:
        return NO
    if sentence.start != CAPITAL:
        return UNDECIDED
    if left.flags & IS_CLOSED or left.end == ELLIPSIS:
        return NO
    if left.end == EXCLAMATION and (left.flags & ENDS_IN_NAME or gap.before.flags & ENDS_IN_COMMA):
        return NO
    return UNDECIDED


cdef inline bint is_speech_tag(const Edges* first, const Edges* second) noexcept nogil:
    """Return whether two chunks name a speaker, as "Nora asked", "I said" and "Mr. Vale" do."""
    if first.start != CAPITAL or first.first_classes & STARTER and not first.flags & IS_PRONOUN_I:
        return False
    if second.start == SMALL:
        return second.first_classes & SPEECH
    return second.start == CAPITAL and not first.flags & IS_PRONOUN_I


cdef inline Marker marker_of(ChunkReader reader) noexcept nogil:
    cdef const char* kinds = reader.kinds.data()
    cdef Py_ssize_t start, i = 1, n = reader.n_units
    if n == 1 and (kinds[1] == c"*" or reader.symbols[1] in b"-+>"):
        return BULLET
    while kinds[i] == c"#" and i < 7:
        i += 1
    if i > n > 0:
        return HEADING
    i = start = 1 + (reader.symbols[1] == c"(")
    while kinds[i] == c"d" and i < start + 2:
        i += 1
    i += i == start and kinds[i] in b"Xx" and reader.symbols[n] == c")"
    return NUMBER if start < i == n and reader.symbols[n] in b".)" else NO_MARKER


cdef inline void describe_start(ChunkReader reader, Edges* edges) noexcept nogil:
    cdef const char* kinds = reader.kinds.data()
    cdef Py_ssize_t end, i = 1
    while i <= reader.n_units and (kinds[i] in b"\"'($#@" or is_markup(reader.symbols[i])):
        i += 1
    i += kinds[i] == c"." and kinds[i + 1] == c"X"
    if kinds[i] not in b"Xx":
        edges.start = DIGIT if kinds[i] == c"d" else PICTURE if kinds[1] == c"e" else OTHER
        return
    end = i + 1
    while kinds[end] in b"Xx":
        end += 1
    edges.start = CAPITAL if kinds[i] == c"X" or kinds[i + 1] == c"X" else SMALL  # "iPhone"
    if kinds[end] != c"." or end - i > 1:
        edges.first_classes = reader.classes_of(i, end)
    if end - i == 1 and reader.symbols[i] == c"i" and kinds[end] != c".":
        edges.flags |= IS_PRONOUN_I


cdef inline void describe_end(ChunkReader reader, Edges* edges) noexcept nogil:
    cdef const char* kinds = reader.kinds.data()
    cdef bint is_single
    cdef Py_ssize_t start, i = footnote_start(reader) - 1
    edges.flags |= HAS_FOOTNOTE * (i >= 0)
    i = i if i >= 0 else reader.n_units
    edges.flags |= HAS_EMOJI * (kinds[i] == c"e")
    while i > 0 and (kinds[i] in b"\"')e" or is_markup(reader.symbols[i])):
        edges.flags |= IS_CLOSED * (kinds[i] in b"\"')") | IS_QUOTED * (kinds[i] in b"\"'")
        i -= 1
    if kinds[i] == c".":
        is_single = reader.symbols[i] == c"." and kinds[i - 1] != c"."
        edges.end = FULL_STOP if is_single else ELLIPSIS
    elif kinds[i] in b"!?:":
        edges.end = COLON if kinds[i] == c":" else EXCLAMATION
    else:
        edges.flags |= ENDS_IN_COMMA * (kinds[i] == c",")
        return
    edges.last_classes = classes_before_stop(reader, i, &start)
    edges.flags |= ENDS_IN_NAME * (start < i and kinds[start] == c"X")
    if reader.ends_in_exception:
        edges.end, edges.last_classes = FULL_STOP, MODIFIER
