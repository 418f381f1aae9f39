"""Where English words are cut by convention, whatever a treebank's writers happened to type.

docs/raw-text.md lists the rules. Saved segmenters depend on them: see `FEATURE_SETS`.
"""

from libc.string cimport memset

from fasttag._segmenter.chunk_reader cimport ASK, BREAK, CUT_AT_END, KEEP, LIKE_PREVIOUS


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
    i = footnote_start(reader)
    if i and kinds[i] == c"d":
        reader.rules[i - 1] = reader.rules[i] = BREAK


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
        return CITATION | MODIFIER if kinds[i] != kinds[i + 1] else classes ^ CITATION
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
