cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint8_t
from libcpp.vector cimport vector

from fasttag._core.indexes cimport KeyIndex, Name, NameIndex, name_at
from fasttag._core.utf8 cimport read_character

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


cdef enum:
    MAX_SPAN = 24  # bytes of text in one part of a feature; buffers are padded by as many

# The classes of words that the model lists in every language.
cdef enum:
    STARTER = 1  # with a capital, it begins a sentence: "The", "Nobody"
    COMMON = 2  # is mostly written in lower case

cdef enum Rule:
    KEEP  # never cut here
    ASK  # the weights decide
    BREAK  # always cut here
    SPLIT  # always cut here, and the weights decide whether between words or tokens
    CUT_AT_END  # before a full stop: cut if the chunk ends its sentence
    LIKE_PREVIOUS  # after a mark inside a word: cut if there is a cut before the mark

# A position in a chunk, counted in each of its forms.
cdef struct Offsets:
    int32_t byte
    int32_t character
    int32_t folded
    int32_t shape

# How the dictionary's words cover a boundary. Lengths are in units.
cdef struct Cover:
    uint8_t ending, starting, spanning  # the longest words that end here, start here and span it
    uint8_t last  # the last word's length, in the cheapest cut of the text up to here
    int32_t cost  # of that cut
    bint fills_run  # the word that starts here reaches the last letter
    bint is_on_fewest  # the cheapest cut of the whole chunk, into the fewest words, cuts here


cdef struct Character:
    char kind
    char size
    char folded[14]


@cython.final
cdef class ChunkReader:
    # The units are numbered from 1. Units 0 and n_units + 1 are the spaces around the chunk.
    cdef const char* data
    cdef Py_ssize_t n_units
    cdef Py_ssize_t last_word_unit  # the last letter, digit or emoji, or 0
    # The unit after the plain word that most chunks start with, or else 1. Few rules apply in it.
    cdef Py_ssize_t first_word_end
    cdef char word_class  # of its first letters: 2 for a starter, 1 for a common word, or else 0
    cdef vector[Offsets] starts
    cdef vector[char] kinds
    cdef vector[char] symbols  # one ASCII character for each unit, for matching patterns
    cdef vector[char] rules  # for the boundary before each unit
    cdef vector[char] folded
    cdef vector[char] shape  # the kinds, with at most two of a kind in a row

    cdef vector[Cover] covers  # empty without a dictionary
    cdef bint has_exception, ends_in_exception

    cdef bint is_first_version, is_english
    cdef void (*mark_cuts)(ChunkReader) noexcept nogil  # a language's own rules, or NULL
    cdef NameIndex endings, dictionary, classified_words, exceptions
    cdef vector[uint16_t] word_classes
    cdef vector[int32_t] exception_sizes
    cdef vector[vector[int32_t]] exception_ends
    cdef uint32_t ending_sizes[256]  # by first byte, a bit for each size: this spares most lookups
    cdef bint is_unspaced[128]
    cdef bint has_unspaced_script
    cdef bint is_learned_mark[128]  # by kind, as in `Tables.learned_marks`
    cdef KeyIndex codes
    cdef vector[Character] characters

    cdef int read(self, const char* data, Py_ssize_t size) except -1 nogil
    cdef int read_characters(self, const char* data, Py_ssize_t size) except -1 nogil
    cdef int _find_units(self, const char* data, Py_ssize_t size) except -1 nogil
    cdef void _find_shape(self) noexcept nogil
    cdef void _find_first_word(self) noexcept nogil
    cdef void _find_word_class(self) noexcept nogil
    cdef void _set_rules(self) noexcept nogil
    cdef void _set_first_word_rules(self) noexcept nogil
    cdef bint _may_start_ending(self, Py_ssize_t unit, Py_ssize_t word_end) noexcept nogil
    cdef bint _stands_alone(self, Py_ssize_t unit) noexcept nogil
    cdef void _open_listed_words(self) noexcept nogil
    cdef int _find_covers(self) except -1 nogil
    cdef void _obey_exceptions(self, const char* data, Py_ssize_t size) noexcept nogil
    cdef Py_ssize_t _obey_exception(
        self, const char* data, Py_ssize_t start, int32_t size
    ) noexcept nogil
    cdef bint _is_inside_word(self, Py_ssize_t unit) noexcept nogil
    cdef int classes_of(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef int32_t _find(self, NameIndex words, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef bint _is_dash(self, Py_ssize_t unit, int step) noexcept nogil
    cdef bint _is_ending(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef const Character* _character(self, uint32_t code) except NULL nogil

    cdef inline bint is_ending(self, const char* text, Py_ssize_t size) noexcept nogil:
        if not self.ending_sizes[<uint8_t>text[0]] >> size % 32 & 1:
            return False
        cdef Name ending = name_at(text, size)
        return self.endings.find(&ending) >= 0

    cdef inline bint is_wide(self, Py_ssize_t unit) noexcept nogil:
        """Return whether a unit is outside ASCII."""
        return 1 <= unit <= self.n_units and self.data[self.starts[unit].byte] < 0

    cdef inline bint is_closing(self, Py_ssize_t unit) noexcept nogil:
        """Return whether a unit is a closing bracket or quote."""
        if self.kinds[unit] not in b"\"'" or not self.is_wide(unit):
            return self.kinds[unit] == c")"
        return <uint8_t>self.data[self.starts[unit].byte + 2] in (0x9D, 0x99)  # ” and ’

    cdef inline bint is_wide_end_mark(self, Py_ssize_t unit) noexcept nogil:
        """Return whether a unit is a mark such as 。, ？ or ।, which only ever ends a sentence."""
        if self.kinds[unit] in b"!?":
            return self.is_wide(unit) or self.kinds[unit - 1] in b"hgk"
        return self.kinds[unit] == c"." and self.is_wide(unit) and not (
            self.folded[self.starts[unit].folded] == c"."  # an ellipsis
            or self.kinds[unit + 1] in b"dXx" and self.kinds[unit - 1] in b"dXx"  # "３．５"
        )


cdef inline bint is_letter(char kind) noexcept nogil:
    return kind in b"Xxohgkt"


cdef void protect_patterns(const char* text, Py_ssize_t end, char* rules) noexcept nogil
cdef Py_ssize_t match_emoticon(const char* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil


cdef enum Verdict:
    NO, YES, UNDECIDED

cdef enum:  # what the rules see of a chunk
    STARTS_CAPITAL = 1  # after any opening marks
    STARTS_SMALL = 2
    OPENS_QUOTE = 4
    ENDS_IN_WORD = 8  # or in a comma
    HAS_END_MARK = 16  # last, but for closing marks
    ENDS_FIRMLY = 32  # in ? or !, or in an end mark and a closing quote, unlike any abbreviation
    IS_TRAILING = 64  # it has only closing marks, end marks and the like
    HAS_NO_WORD = 128
    STARTS_CASELESS = 256
    STARTS_NAME = 512  # with a capital, and it is no common word
    ENDS_IN_INITIAL = 1024
    ENDS_IN_ELLIPSIS = 2048
    IS_OPENING = 4096  # it is one opening bracket or quote

    # Unless a chunk has one of these, no rule applies to the space before it, or after it.
    RULES_BEFORE = HAS_NO_WORD | OPENS_QUOTE
    RULES_AFTER = HAS_NO_WORD | ENDS_FIRMLY | ENDS_IN_INITIAL | ENDS_IN_ELLIPSIS

# What is known of the run of trailing chunks that the sentence has reached.
cdef struct TrailingRun:
    bint has_end_mark  # in the run or just before it
    bint is_whole_sentence  # the sentence has nothing else so far


cdef int marks_of(ChunkReader reader) noexcept nogil
cdef Verdict judge_trailing(int left, int right, bint is_last, TrailingRun* trail) noexcept nogil
cdef Verdict judge_marks(int left, int right) noexcept nogil
cdef Verdict judge_inner_marks(ChunkReader reader, Py_ssize_t unit) noexcept nogil
