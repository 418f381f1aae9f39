"""Where English words are cut and its sentences end, and whether a sentence is English at all.

These are conventions, whatever a treebank's writers typed, and docs/raw-text.md lists them. The
segmenter's weights decide what they leave open. Saved segmenters depend on them: see
`FEATURE_SETS`.
"""

cimport cython
from libc.stdint cimport int16_t, int32_t, int8_t, uint32_t
from libc.string cimport memset, strstr

from fasttag._core.indexes cimport Name, NameIndex, name_at
from fasttag._core.platform cimport prefetch
from fasttag._core.utf8 cimport Py_UNICODE_TOLOWER, read_character, write_character
from fasttag._text.batch cimport HAS_LETTERS, IS_CAPITAL, IS_MARKUP, Lexeme
from fasttag._text.segmenter.chunk_reader cimport (
    ASK, BREAK, COMMON, CUT_AT_END, KEEP, LIKE_PREVIOUS, NO, SPLIT, STARTER, UNDECIDED, YES,
    match_emoticon
)
from fasttag._text.vocab cimport MAX_WEIGHED, LanguageTest


cdef ChunkReader new_reader(tables):
    """Return a reader for a segmenter's tables, which obeys these rules if those are English."""
    cdef ChunkReader reader = ChunkReader(tables)
    if reader.is_english:
        reader.mark_cuts = mark_english_cuts
    return reader


cdef void mark_english_cuts(ChunkReader reader) noexcept nogil:
    cdef const char* kinds = reader.kinds.data()
    cdef Py_ssize_t i, start = reader.first_word_end
    for i in range(start, reader.n_units + 2):
        if not is_alphanumeric(kinds[i]):
            if i - start > 1:
                mark_letters_and_digits(reader, start, i)
            start = i + 1
    for i in range(max(reader.first_word_end, 2), reader.n_units + 1):
        if not (is_alphanumeric(kinds[i]) and is_alphanumeric(kinds[i - 1])):
            mark_beside_punctuation(reader, i)
    for i in range(reader.first_word_end, reader.n_units + 1):
        if reader.symbols[i] == c".":
            mark_full_stop(reader, i)
        elif not is_alphanumeric(kinds[i]) and is_alphanumeric(kinds[i - 1]):
            mark_after_word(reader, i)
    i = 1 + (kinds[1] in b'"(')
    if kinds[i] == c"'" and reader.symbols[i + 1] == c"t":
        mark_old_it(reader, i + 2)
    i = footnote_start(reader)
    if i and kinds[i] == c"d":
        reader.rules[i - 1] = reader.rules[i] = BREAK


cdef void mark_old_it(ChunkReader reader, Py_ssize_t verb) noexcept nogil:
    """Cut "'tis" and the like before the verb, and leave the "'t" whole."""
    cdef char[8] word = [c" ", 0, 0, 0, 0, 0, 0, 0]
    cdef int n = 0
    while n < 6 and reader.kinds[verb + n] in b"Xx":
        n += 1
        word[n] = reader.symbols[verb + n - 1]
    if n < 6:
        word[n + 1] = c" "
    if strstr(b" is was were will would ", word):
        reader.rules[verb - 1], reader.rules[verb] = KEEP, BREAK


cdef void mark_letters_and_digits(
    ChunkReader reader, Py_ssize_t start, Py_ssize_t end
) noexcept nogil:
    """Keep a run of letters and digits whole, as "HbA1c", unless it is a number and a unit."""
    cdef const char* kinds = reader.kinds.data()
    cdef Py_ssize_t i, first_letter = start
    for i in range(start + 1, end):
        if kinds[i] != kinds[i - 1] and (kinds[i - 1] != c"X" or kinds[i] != c"x"):
            memset(&reader.rules[start + 1], KEEP, end - start - 1)
            break
    while kinds[first_letter] == c"d":
        first_letter += 1
    if start < first_letter < end and reader.classes_of(first_letter, end) & UNIT:
        # "5G" and "3M" are names, but "$3M" and "12V" are amounts.
        if end - first_letter > 1 or kinds[first_letter] == c"x" or (
            reader.symbols[first_letter] in b"vwlfc" or kinds[start - 1] in b"$."
        ):
            reader.rules[first_letter] = BREAK


cdef void mark_beside_punctuation(ChunkReader reader, Py_ssize_t i) noexcept nogil:
    cdef const char* kinds = reader.kinds.data()
    cdef const char* symbols = reader.symbols.data()
    cdef bint has_word = is_alphanumeric(kinds[i - 1]) or is_alphanumeric(kinds[i])
    cdef Py_ssize_t mark = i if is_alphanumeric(kinds[i - 1]) else i - 1
    if is_markup(symbols[i - 1]) or is_markup(symbols[i]):
        if symbols[i - 1] == symbols[i]:
            reader.rules[i] = KEEP
        elif not (has_word and is_inside_word(reader, mark)):
            reader.rules[i] = BREAK
        elif symbols[mark] == c"_":
            reader.rules[i] = KEEP
    elif kinds[i - 1] in b'()"' or kinds[i] in b'()"':
        reader.rules[i] = BREAK
    elif has_word and (kinds[mark] in b"!?;,<>=" or is_ellipsis(reader, mark)):
        reader.rules[i] = BREAK
    elif has_word and kinds[mark] == c":" and c":" not in (kinds[mark - 1], kinds[mark + 1]):
        if kinds[mark + 1] not in b"\\/":
            reader.rules[i] = BREAK
    elif has_word and kinds[mark] == c"&" and kinds[mark - 1] == kinds[mark + 1] == c"X":
        reader.rules[i] = KEEP
    elif kinds[i - 1] in b".%" and kinds[i] in b"!?,;" and kinds[i - 2] in b"Xd":
        reader.rules[i] = BREAK
    elif kinds[i - 1] == c"X" and not is_alphanumeric(kinds[i - 2]):  # "C++" and "F#"
        if kinds[i] == c"#" or kinds[i] == kinds[i + 1] == c"+":
            reader.rules[i] = KEEP
    elif kinds[i - 1] == kinds[i] and kinds[i] in b"+#":
        reader.rules[i] = KEEP


cdef void mark_after_word(ChunkReader reader, Py_ssize_t i) noexcept nogil:
    """Keep a word with this mark in it whole, or cut it on both sides of the mark."""
    cdef const char* kinds = reader.kinds.data()
    cdef char* rules = reader.rules.data()
    if kinds[i] == c"$":  # "45€", but "US$5"
        rules[i] = BREAK if kinds[i - 1] == c"d" else rules[i]
    elif kinds[i] == c"*" and reader.is_wide(i):  # "a×b", and the degree sign in "20°C"
        rules[i] = BREAK
        if is_alphanumeric(kinds[i + 1]):
            rules[i + 1] = KEEP if reader.data[reader.starts[i].byte + 1] == c"\xb0" else BREAK
    elif not is_alphanumeric(kinds[i + 1]):
        rules[i] = BREAK if kinds[i] == c"-" else rules[i]
    elif kinds[i] == c"'":
        if not is_clitic(reader, i + 1):
            rules[i] = rules[i + 1] = KEEP
        elif reader.symbols[i - 1] == c"n" and reader.symbols[i + 1] == c"t":
            rules[i] = rules[i + 1] = KEEP
            rules[i - 1] = SPLIT if kinds[i - 2] in b"Xx" else rules[i - 1]
    elif kinds[i] == c"/" and not is_alphanumeric(kinds[i - 2]) and kinds[i - 1] != c"d":
        if not is_alphanumeric(kinds[i + 2]):  # "I/O", "b/c"
            rules[i] = rules[i + 1] = KEEP
        elif reader.symbols[i - 1] != c"w":  # "w/" is a word
            rules[i + 1] = LIKE_PREVIOUS
    elif rules[i + 1] == ASK:
        rules[i + 1] = LIKE_PREVIOUS


cdef inline bint is_clitic(ChunkReader reader, Py_ssize_t start) noexcept nogil:
    """Return whether the letters after an apostrophe are s, m, d, t, re, ve or ll."""
    cdef const char* text = &reader.symbols[start]
    if not is_alphanumeric(reader.kinds[start + 1]):
        return text[0] in b"smdt"
    return not is_alphanumeric(reader.kinds[start + 2]) and (
        text[0] in b"rv" and text[1] == c"e" or text[0] == text[1] == c"l"
    )


cdef void mark_full_stop(ChunkReader reader, Py_ssize_t i) noexcept nogil:
    cdef const char* kinds = reader.kinds.data()
    cdef Py_ssize_t start
    if kinds[i - 1] == c"." or kinds[i + 1] == c".":
        return
    if not is_alphanumeric(kinds[i - 1]):
        # ".NET" and ".22"
        if is_alphanumeric(kinds[i + 1]) and (kinds[i - 1] in b" (/$-<>=" or i == 2):
            reader.rules[i + 1] = KEEP
        elif kinds[i - 1] not in b"!?" and not is_alphanumeric(kinds[i + 1]):
            reader.rules[i] = BREAK
        return
    cdef int classes = classes_before_stop(reader, i, &start)
    if is_alphanumeric(kinds[i + 1]):
        if kinds[i + 1] == c"X" and kinds[i + 2] == c"x" and classes & TITLE:
            reader.rules[i], reader.rules[i + 1] = KEEP, BREAK
        elif kinds[i + 1] == c"X" and starts_sentence(reader, start, i):
            reader.rules[i] = reader.rules[i + 1] = BREAK
        else:  # "Node.js" and "ASP.NET"
            reader.rules[i] = reader.rules[i + 1] = KEEP
    elif classes & (TITLE | MODIFIER | FINAL) and not classes & AMBIGUOUS:
        reader.rules[i] = KEEP
    elif kinds[i + 1] in b",;:" and kinds[i - 1] != c"d":
        reader.rules[i] = KEEP
    elif kinds[i - 1] == c"d" or not classes & AMBIGUOUS and (
        classes & (COMMON | STARTER) or i - start > MAX_ABBREVIATION
    ):
        reader.rules[i] = BREAK
    else:
        reader.rules[i] = CUT_AT_END if kinds[i + 1] == c" " else BREAK


cdef int classes_before_stop(ChunkReader reader, Py_ssize_t stop, Py_ssize_t* start) noexcept nogil:
    """Return the classes of the word that ends at this unit, and set `start` to its first unit.

    One initial counts as an ambiguous modifier, and several initials as a modifier.
    """
    cdef const char* kinds = reader.kinds.data()
    cdef Py_ssize_t i = stop
    cdef bint is_listed, are_initials = True
    while stop - i < 24 and (
        kinds[i - 1] in b"Xx" or kinds[i - 1] == c"." and i < stop and kinds[i - 2] in b"Xx"
    ):
        i -= 1
        are_initials &= (kinds[i] == c".") == ((stop - i) % 2 == 0)
    start[0] = i
    if i == stop or kinds[i - 1] == c"'" and is_alphanumeric(kinds[i - 2]):
        return COMMON * (i < stop)
    cdef int classes = reader.classes_of(i, stop)
    if stop - i == 1 and kinds[i] == c"X":
        return COMMON if kinds[i - 1] in b"d&*-" else MODIFIER | AMBIGUOUS
    if kinds[i - 1] == c"d":  # "9lbs." and "5p.m." are abbreviations, but not "3rd."
        is_listed = classes & (FINAL | MODIFIER) and (classes & UNIT or are_initials)
        return classes if is_listed else COMMON
    if classes & CITATION:
        if kinds[i] == kinds[i + 1]:
            return classes ^ CITATION
        return CITATION | MODIFIER | AMBIGUOUS * (classes & COMMON != 0)
    if classes & AMBIGUOUS and classes & (TITLE | MODIFIER):  # "Rev." is a title, and "rev" a noun
        return classes ^ AMBIGUOUS if kinds[i] == c"X" else MODIFIER | AMBIGUOUS
    return MODIFIER if are_initials and stop - i > 1 and not classes else classes


cdef Py_ssize_t footnote_start(ChunkReader reader) noexcept nogil:
    """Return where the footnote marks start in "end.12" or "end.[3][4]", or else 0."""
    cdef const char* kinds = reader.kinds.data()
    cdef Py_ssize_t start, i = reader.n_units + 1
    if reader.symbols[i - 1] == c"]":
        while reader.symbols[i - 1] == c"]":
            start = i - 1
            while start > 1 and i - start < 12 and reader.symbols[start] != c"[":
                start -= 1
            if reader.symbols[start] != c"[":
                return 0
            i = start
    else:
        while kinds[i - 1] == c"d" or kinds[i - 1] in b",-" and kinds[i] == kinds[i - 2] == c"d":
            i -= 1
    if i > reader.n_units or i < 3:
        return 0
    start = i - 1 - (kinds[i - 1] in b"\"')")
    if kinds[start] not in b".!?" or start < 2:
        return 0
    if kinds[i] != c"d" or reader.symbols[i] == c"\x7f" or not is_alphanumeric(kinds[start - 1]):
        return i
    cdef Py_ssize_t stop = start
    if kinds[stop - 1] == c"d" or classes_before_stop(reader, stop, &start) & ABBREVIATION:
        return 0
    return i if stop - start > 2 else 0


cdef inline bint starts_sentence(
    ChunkReader reader, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Return whether a space was lost after this stop: "ended.Then", not "System.Console"."""
    cdef const char* kinds = reader.kinds.data()
    cdef Py_ssize_t end = stop + 2
    while kinds[end] == c"x" and end - stop < 24:
        end += 1
    if kinds[end] in b"Xd_" or reader.symbols[end] == c"(" or stop - start == 1:
        return False
    if reader.classes_of(stop + 1, end) & STARTER:
        return end - stop > 2 or kinds[end] != c"."
    return end - stop > 2 and kinds[start] == c"x" and reader.classes_of(start, stop) & COMMON


cdef inline bint is_inside_word(ChunkReader reader, Py_ssize_t unit) noexcept nogil:
    """Return whether this unit's run of marks has letters or digits on both sides."""
    cdef Py_ssize_t start = unit, end = unit + 1
    while reader.symbols[start - 1] == reader.symbols[unit] and unit - start < 8:
        start -= 1
    while reader.symbols[end] == reader.symbols[unit] and end - unit < 8:
        end += 1
    return is_alphanumeric(reader.kinds[start - 1]) and is_alphanumeric(reader.kinds[end])


cdef inline bint is_ellipsis(ChunkReader reader, Py_ssize_t unit) noexcept nogil:
    return reader.kinds[unit] == c"." and (
        reader.symbols[unit] != c"." or c"." in (reader.kinds[unit - 1], reader.kinds[unit + 1])
    )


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
    if left.end == FULL_STOP and not left.flags & ~ENDS_IN_NAME and is_reference(gap):
        return NO
    if sentence.n_chunks < 4 and left.end == OPEN and not gap.has_line_break and (
        is_time(left) or is_time(gap.before) and left.first_classes & UNIT
    ) and (left.flags == IS_CLOSED or right.marker == BULLET):
        return NO  # "[9:15 AM] Ana", "9:15 - Ana"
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
    if left.flags == ENDS_IN_NAME and not (left.last_classes | right.first_classes) & ~NUMERAL:
        return UNDECIDED
    return YES


cdef inline bint is_time(const Edges* edges) noexcept nogil:
    return edges.start == DIGIT and edges.first_classes & NUMERAL


cdef inline bint is_reference(Gap gap) noexcept nogil:
    """Return whether a full stop is inside a reference, such as "Fed. R. Evid." or "Art. IV"."""
    cdef const Edges* right = gap.right
    cdef int classes = gap.left.last_classes
    cdef bint has_capital = gap.left.flags & ENDS_IN_NAME
    if has_capital and right.end == FULL_STOP:
        if right.last_classes & CITATION:
            return True
        if classes & AMBIGUOUS and right.last_classes & MODIFIER:
            if gap.after.end == FULL_STOP or not gap.before.first_classes & LINK:
                return True
    if not right.first_classes & NUMERAL:
        return False
    if right.start == DIGIT:  # "Matt. 5:9", but not "5:30 pm"
        return has_capital and not gap.has_line_break and (
            gap.after.first_classes & (UNIT | LINK) != UNIT
        )
    if right.end != OPEN or right.flags & (ENDS_IN_COMMA | IS_CLOSED) or (
        gap.after.first_classes & LINK
    ):
        return classes & AMBIGUOUS or has_capital and classes & ABBREVIATION and (
            not right.flags & IS_PRONOUN_I
        )
    return has_capital and classes & ABBREVIATION and not right.first_classes & STARTER


cdef bint is_acronym(const Place* place, Py_ssize_t cut, Edges previous) noexcept nogil:
    """Return whether capitals only look like a contraction, as in "give it IM" and "the CANT"."""
    cdef const char* text = place.name.data
    cdef Py_ssize_t i, n_capitals = 0
    for i in range(place.name.size):
        n_capitals += c"A" <= text[i] <= c"Z"
    if cut + 1 < place.name.size and (text[cut + 1] == c"'" or text[cut + 1] < 0):
        return False
    return (
        c"A" <= text[cut - 1] <= c"Z" and (n_capitals < 4 or previous.first_classes & SIGNAL)
        and (has_small_letter(place - 1) or has_small_letter(place + 1))
    )


cdef inline bint has_small_letter(const Place* place) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(place.name.size):
        if c"a" <= place.name.data[i] <= c"z":
            return True
    return False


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
    cdef bint is_letter = classes & (AMBIGUOUS | CITATION) == AMBIGUOUS
    if is_letter and not left.flags & ENDS_IN_NAME:  # "one last rev. Smoke rose"
        return YES if right.first_classes & COMMON else NO
    is_letter = is_letter and before.end == OPEN and not before.flags
    if is_letter and right.first_classes & NO_NAME and before.start == gap.after.start == SMALL:
        return YES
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
        end = i
        while kinds[end] == c"d":
            end += 1
        edges.first_classes = NUMERAL * (end > i and kinds[end] == c":" and kinds[end + 1] == c"d")
        return
    end = i + 1
    while kinds[end] in b"Xx":
        end += 1
    edges.start = CAPITAL if kinds[i] == c"X" or kinds[i + 1] == c"X" else SMALL  # "iPhone"
    if kinds[end] != c"." or end - i > 1:
        edges.first_classes = reader.classes_of(i, end)
        # No rule asks for the other, and chunks that differ in less share more outlines.
        edges.first_classes &= ~(LINK if edges.start == CAPITAL else NO_NAME)
    if end - i == 1 and reader.symbols[i] == c"i" and kinds[end] != c".":
        edges.flags |= IS_PRONOUN_I
    cdef Py_ssize_t roman = i
    while kinds[roman] == c"X" and reader.symbols[roman] in b"ivxl":
        roman += 1
    if kinds[i] == c"X" and (end == i + 1 or end == roman) and kinds[end] not in b"'-":
        edges.first_classes |= NUMERAL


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
    edges.last_classes = classes_before_stop(reader, i, &start) & ~(LINK | NO_NAME)
    edges.flags |= ENDS_IN_NAME * (start < i and kinds[start] == c"X")
    if reader.ends_in_exception:
        edges.end, edges.last_classes = FULL_STOP, MODIFIER


cdef enum Script:  # a word has the last that any of its characters has
    ASCII, LATIN, CODE, OTHER_SCRIPT, N_SCRIPTS

cdef enum:
    MAX_LETTERS = 24  # that are read
    N_LENGTHS = 16
    N_KINDS = 2 * N_SCRIPTS * N_LENGTHS
    N_LETTERS = 26
    WORD_BOUNDARY = N_LETTERS
    ACCENTED = N_LETTERS + 1
    N_SYMBOLS = N_LETTERS + 2
    MAX_WEIGHT = 1000
    JARGON_WEIGHT = -32
    SIGN_WEIGHT = -64  # of a sign that code has and prose lacks, such as "="

N_FEATURES = N_KINDS + N_SYMBOLS * N_SYMBOLS

cdef struct WordFeatures:
    char lower[4 * MAX_LETTERS + 8]
    int size
    int n_features
    int features[MAX_LETTERS + 2]


@cython.final
cdef class LinearLanguageTest(LanguageTest):
    """Tells a sentence in another language from an English one, by one weight for each word.

    A word that the model's lexicons list has a weight of its own, with a capital and without. Any
    other word weighs the sum of its features: its case, script and length, and its pairs of
    letters. Saved weights depend on these features.

    `listed[i]` has the weights of `words[i]`, or zeros if it has none. Of the other words, those
    in `jargon` count for English, however they are spelled.
    """

    cdef NameIndex words, jargon
    cdef const int8_t[:, ::1] listed
    cdef const int16_t[::1] weights

    def __init__(
        self, NameIndex words not None, listed, weights, int threshold, jargon=(), comma_weight=0
    ):
        if listed.shape != (len(words), 2) or len(weights) != N_FEATURES:
            raise ValueError("the weights of the test of language do not fit its words")
        self.words, self.listed, self.weights, self.threshold = words, listed, weights, threshold
        self.jargon, self.comma_weight = NameIndex(jargon), comma_weight

    cdef void weigh(self, const Name* words, Lexeme* lexemes, int n) noexcept nogil:
        """Write each word's `foreignness`, in several sweeps so that cache misses overlap."""
        cdef WordFeatures[MAX_WEIGHED] described
        cdef Name[MAX_WEIGHED] lowers
        cdef int32_t[MAX_WEIGHED] indexes
        cdef int i
        cdef bint is_capital
        for i in range(n):
            is_capital = lexemes[i].flags & IS_CAPITAL != 0
            find_features(&described[i], words[i].data, words[i].size, is_capital)
            lowers[i] = name_at(described[i].lower, described[i].size)
            self.words.prefetch_slot(&lowers[i])
        for i in range(n):
            indexes[i] = self.words.find(&lowers[i])
            prefetch(&self.listed[max(indexes[i], 0), 0])
        for i in range(n):
            if lexemes[i].flags & (HAS_LETTERS | IS_MARKUP) == HAS_LETTERS:
                lexemes[i].foreignness = self._weight(
                    &described[i], &lowers[i], indexes[i], lexemes[i].flags & IS_CAPITAL != 0
                )
            elif not lexemes[i].flags & IS_MARKUP and is_code_sign(words[i].data, words[i].size):
                lexemes[i].foreignness = SIGN_WEIGHT

    cdef int _weight(
        self, const WordFeatures* word, const Name* lower, int32_t index, bint is_capital
    ) noexcept nogil:
        if index >= 0 and self.listed[index, 0] | self.listed[index, 1]:
            return self.listed[index, is_capital]
        cdef int i, total = 0
        for i in range(word.n_features):
            total += self.weights[word.features[i]]
        if total > JARGON_WEIGHT and self.jargon.find(lower) >= 0:
            return JARGON_WEIGHT
        return min(max(total, -MAX_WEIGHT), MAX_WEIGHT)


cdef inline bint is_code_sign(const char* text, Py_ssize_t size) noexcept nogil:
    return size and (text[0] in b"={}\\" or size == 2 and text[1] in b"=>&:")


def word_features(str word):
    """Return a word in lower case and the numbers of its features, for training.

    The first is its kind, `(2 * script + has_capital) * 16 + length`. The rest are letter pairs.
    """
    cdef WordFeatures found
    cdef bytes data = word.encode("utf-8", "surrogatepass")
    find_features(&found, data, len(data), word[:1].isupper())
    lower = found.lower[:found.size].decode("utf-8", "surrogatepass")
    return lower, [found.features[i] for i in range(found.n_features)]


cdef void find_features(
    WordFeatures* word, const char* text, Py_ssize_t size, bint has_capital
) noexcept nogil:
    cdef const char* end = text + size
    cdef char* out = word.lower
    cdef int n = 0, n_repeats = 0, symbol, last = WORD_BOUNDARY, script = ASCII
    cdef int n_symbols = 0
    cdef uint32_t code
    while text < end and n < MAX_LETTERS:
        code = read_character(&text, end)
        if code < 128:
            script = max(script, CODE * is_code(code, n > 0 and not has_capital))
            code |= 32 * (c"A" <= code <= c"Z")
        else:
            code = c"'" if code == 0x2019 else <uint32_t>Py_UNICODE_TOLOWER(code)
            n_symbols += is_symbol(code)
            script = max(script, CODE if is_symbol(code) and n_symbols == 1 else script_of(code))
        out = write_character(out, code)
        symbol = WORD_BOUNDARY if code < 128 else ACCENTED
        symbol = code - c"a" if c"a" <= code <= c"z" else symbol
        n_repeats = n_repeats + 1 if symbol == last < WORD_BOUNDARY else 0
        script = max(script, CODE * (n_repeats == 2))  # "sooo" is in no language
        n += 1
        word.features[n], last = N_KINDS + last * N_SYMBOLS + symbol, symbol
    word.features[n + 1] = N_KINDS + last * N_SYMBOLS + WORD_BOUNDARY
    word.features[0] = (2 * script + has_capital) * N_LENGTHS + min(n, N_LENGTHS - 1)
    word.size = out - word.lower
    # A name's letters say nothing of the sentence's language.
    word.n_features = n + 2 if script <= LATIN and not has_capital else 1


cdef inline bint is_code(uint32_t code, bint follows_small_letter) noexcept nogil:
    if c"A" <= code <= c"Z":
        return follows_small_letter
    return not (c"a" <= code <= c"z" or code == c"'" or code == c"-")


cdef inline bint is_symbol(uint32_t code) noexcept nogil:
    """Return whether a letter is Greek or mathematical. Just one makes a symbol: "α", "Δx"."""
    return 0x3B1 <= code <= 0x3F5 or 0x1D400 <= code < 0x1D800


cdef inline int script_of(uint32_t code) noexcept nogil:
    if code < 128 or 0x2000 <= code < 0x2C00:  # marks and symbols
        return ASCII
    return LATIN if code < 0x370 or 0x1E00 <= code < 0x1F00 else OTHER_SCRIPT
