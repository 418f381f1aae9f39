"""Rules for where sentences end at quotes, brackets and end marks, in every language.

They hold even for marks that a treebank lacks. The weights decide what they leave open.
"""

from fasttag._segmenter.chunk_reader cimport is_letter
from fasttag._sparse.utf8 cimport read_character


cdef int marks_of(ChunkReader reader) noexcept nogil:
    """Return the flags of marks.pxd that describe the reader's chunk."""
    cdef const char* kinds = reader.kinds.data()
    cdef Py_ssize_t i = 1, n = reader.n_units
    cdef int marks = HAS_NO_WORD * (n > 0 and not reader.last_word_unit)
    while i <= n and is_trailing(reader, i):
        i += 1
    marks |= IS_TRAILING * (i > n > 0) | IS_OPENING * (n == 1 and kinds[1] == c"(")
    i = 1
    while kinds[i] in b"\"'()":
        i += 1
    marks |= STARTS_CAPITAL * (kinds[i] == c"X") | STARTS_SMALL * (kinds[i] == c"x")
    if kinds[i] == c"X" and reader.classified_words.size() and not reader.word_class:
        marks |= STARTS_NAME
    marks |= STARTS_CASELESS * (kinds[i] == c"o")
    marks |= OPENS_QUOTE * (kinds[1] in b"\"'" and not marks & HAS_NO_WORD)
    marks |= ENDS_IN_WORD * (kinds[n] in b"x,")
    i = n
    while kinds[i] in b"\"'()":  # German closes with “ and «
        i -= 1
    if kinds[i] in b".!?":
        marks |= HAS_END_MARK
        if kinds[n] in b'!?"' or reader.symbols[n] == c"\x7f" and i < n:
            marks |= ENDS_FIRMLY * (not reader.is_learned_mark[<int>kinds[n]])
    if kinds[n] == c"." and (kinds[n - 1] == c"." or reader.symbols[n] != c"."):
        marks |= ENDS_IN_ELLIPSIS * (not reader.is_learned_mark[<int>kinds[n]])
    elif kinds[n] == c"." and kinds[n - 1] == c"X" and kinds[n - 2] in b" .-(":
        marks |= ENDS_IN_INITIAL
    return marks


cdef Verdict judge_trailing(int left, int right, bint is_last, TrailingRun* trail) noexcept nogil:
    """Judge whether a sentence ends at a space, so that trailing marks stay with their sentence.

    `is_last` is true if the right chunk ends its paragraph.
    """
    cdef bint follows_end_mark = left & IS_TRAILING and trail.has_end_mark
    trail.has_end_mark = follows_end_mark or left & HAS_END_MARK
    cdef bint opens_two_quotes = left & HAS_NO_WORD and right & OPENS_QUOTE
    trail.is_whole_sentence &= left & IS_TRAILING != 0 or opens_two_quotes
    if right & IS_TRAILING or right & HAS_NO_WORD and is_last or trail.is_whole_sentence:
        return NO
    trail.has_end_mark = False
    if not follows_end_mark:
        return NO if left & IS_OPENING else UNDECIDED
    return NO if right & STARTS_SMALL else YES if right & STARTS_CAPITAL else UNDECIDED


cdef Verdict judge_marks(int left, int right) noexcept nogil:
    """Judge whether a sentence ends at a space, in a language other than English."""
    if left & ENDS_FIRMLY and right & (STARTS_CAPITAL | STARTS_CASELESS):
        return YES
    if left & (ENDS_IN_INITIAL | ENDS_IN_ELLIPSIS) and right & STARTS_SMALL:
        return NO
    if left & ENDS_IN_INITIAL and right & STARTS_NAME:
        return NO
    return NO if left & ENDS_IN_WORD and right & OPENS_QUOTE else UNDECIDED


cdef Verdict judge_inner_marks(ChunkReader reader, Py_ssize_t unit) noexcept nogil:
    """Judge whether a sentence ends before this unit of a chunk, as it may in Chinese."""
    cdef const char* kinds = reader.kinds.data()
    if unit > reader.last_word_unit or is_trailing(reader, unit):
        return NO
    if unit <= 4 and kinds[1] == kinds[unit - 1] == c"." and kinds[unit - 2] in b" .":  # "...But"
        return NO
    if kinds[unit] == c"-" and kinds[unit - 2] == c"X":  # "J.-P."
        return NO
    cdef Py_ssize_t mark = unit - 1
    while mark > 1 and reader.is_closing(mark):
        mark -= 1
    if not (reader.is_wide_end_mark(mark) and (is_letter(kinds[unit]) or kinds[unit] in b'("')):
        return UNDECIDED
    if mark == unit - 1:
        return UNDECIDED if reader.symbols[unit] == c'"' and not reader.is_wide(unit) else YES
    if kinds[unit] == c"g" and is_particle(reader, unit):
        return NO
    return YES if kinds[mark] == c"." else UNDECIDED  # a title may end in ？


cdef inline bint is_trailing(ChunkReader reader, Py_ssize_t unit) noexcept nogil:
    return reader.kinds[unit] in b".!?,;:" or reader.is_closing(unit)


cdef inline bint is_particle(ChunkReader reader, Py_ssize_t unit) noexcept nogil:
    """Return whether a Japanese sentence goes on after a quotation, as in 「はい。」と言った."""
    cdef const char* text = &reader.folded[reader.starts[unit].folded]
    return <Py_UCS4>read_character(&text, text + 3) in "とっのを"
