"""The attributes that come from a word's characters: version 1 of each.

Saved models depend on these exact values. To improve one, add a version beside it.
"""

from fasttag._words.composition import normal_form

cimport cython
from libc.string cimport memcpy

from fasttag._sparse.name_index cimport NAME_PADDING
from fasttag._sparse.utf8 cimport read_character, read_text, write_character

cdef extern from "Python.h" nogil:  # lookups in constant tables
    bint Py_UNICODE_ISUPPER(Py_UCS4 code)
    bint Py_UNICODE_ISLOWER(Py_UCS4 code)
    bint Py_UNICODE_ISDECIMAL(Py_UCS4 code)
    bint Py_UNICODE_ISALPHA(Py_UCS4 code)
    Py_UCS4 Py_UNICODE_TOLOWER(Py_UCS4 code)

KINDS = {
    "word": WORD, "lower": LOWER, "shape": SHAPE, "length": LENGTH, "first_part": FIRST_PART,
    "last_part": LAST_PART, "prefix": PREFIX, "suffix": SUFFIX,
}

cdef char ASCII_LOWER[128]
cdef char ASCII_SHAPE[128]
for _code in range(128):
    ASCII_LOWER[_code], ASCII_SHAPE[_code] = lower_of(_code), shape_of(_code)


def normalise(str text):
    """Return the attribute `word`: Unicode's composed form, with one kind of apostrophe."""
    if text.isascii():
        return text
    cdef Spelling spelling = Spelling()
    data = text.encode("utf-8", "surrogatepass")
    spelling.read(data, len(data))
    return read_text(spelling.word.data(), spelling.word_size)


@cython.final
cdef class Spelling:
    """Holds one word at a time, and gives its attributes."""

    cdef int read(self, const char* data, Py_ssize_t size) except -1 nogil:
        return self._compose(data, size) if self._scan(data, size) else 0

    cdef int _compose(self, const char* data, Py_ssize_t size) except -1 with gil:
        composed = normal_form("NFC", read_text(data, size)).encode("utf-8", "surrogatepass")
        self._scan(composed, len(composed))
        return 0

    cdef int _scan(self, const char* data, Py_ssize_t size) except -1 nogil:
        """Read a word as it stands, and return whether it may have another composed form."""
        if <Py_ssize_t>self.starts.size() <= size:
            self.word.resize(4 * size + NAME_PADDING)
            self.lower.resize(4 * size + NAME_PADDING)
            self.starts.resize(size + 1)
        cdef const char* end = data + size
        cdef char* word = self.word.data()
        cdef char* lower = self.lower.data()
        cdef int32_t* starts = self.starts.data()
        cdef Py_ssize_t n = 0, first_break = -1, last_break = -1
        cdef int shape_size = 0
        cdef uint32_t code
        cdef char symbol, last_symbol = -1
        cdef bint may_compose = False
        cdef const char* first_lower = lower
        cdef char[MAX_SHAPE + 1] shape
        while data < end:
            starts[n] = lower - first_lower
            code = read_character(&data, end)
            if code < 128:
                word[0], lower[0], symbol = code, ASCII_LOWER[code], ASCII_SHAPE[code]
                word += 1
                lower += 1
            else:
                may_compose |= not is_surely_composed(code)
                if code in (0x2018, 0x2019, 0x02BC):
                    code = ord("'")
                word = write_character(word, code)
                if code in (0x201C, 0x201D, 0x201E):
                    code = ord('"')
                lower = write_character(lower, lower_of(code))
                symbol = shape_of(code)
            shape[shape_size] = symbol
            shape_size += (symbol != last_symbol) & (shape_size < MAX_SHAPE)
            last_symbol = symbol
            if code == ord("-") or code == ord(" "):
                last_break = n
                first_break = n if first_break < 0 else first_break
            n += 1
        starts[n] = lower - self.lower.data()
        self.n_characters = n
        self.word_size = word - self.word.data()
        self.shape_size = shape_size
        memcpy(self.shape, shape, MAX_SHAPE)
        self.first_part_end = max(first_break, 0)
        self.last_part_start = n if last_break < 0 else last_break + 1
        return may_compose


cdef inline uint32_t lower_of(uint32_t code) noexcept nogil:
    return ord("0") if Py_UNICODE_ISDECIMAL(code) else <uint32_t>Py_UNICODE_TOLOWER(code)


cdef char shape_of(uint32_t code) noexcept nogil:
    """Return X or x by case, d for a digit, c for a caseless letter, e for a picture, or p."""
    if Py_UNICODE_ISUPPER(code):
        return ord("X")
    if Py_UNICODE_ISLOWER(code):
        return ord("x")
    if Py_UNICODE_ISDECIMAL(code):
        return ord("d")
    if code < 128:
        return code
    if Py_UNICODE_ISALPHA(code) or 0x300 <= code < 0x2000:
        return ord("c")
    return ord("e") if code >= 0x1F000 or 0x2600 <= code < 0x27C0 else ord("p")


cdef inline bint is_surely_composed(uint32_t code) noexcept nogil:
    """Return whether the character is in a range where none combines or decomposes."""
    return (
        code < 0x300 or 0x388 <= code < 0x483 or 0x1E00 <= code < 0x1F00
        or 0x2002 <= code < 0x20D0 or 0x4E00 <= code < 0xA000 or 0xAC00 <= code < 0xD7A4
    )
