"""A word's letters and capitals, as the lemmatiser sees them."""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from fasttag._sparse.utf8 cimport read_character, read_text, write_character


cdef extern from "Python.h" nogil:  # lookups in constant tables
    bint Py_UNICODE_ISALPHA(Py_UCS4 code)
    Py_UCS4 Py_UNICODE_TOLOWER(Py_UCS4 code)
    Py_UCS4 Py_UNICODE_TOUPPER(Py_UCS4 code)


def describe(str text):
    """Return the text in lower case, its `Capitals` and whether it is a word; None if too long."""
    cdef Letters letters
    cdef bytes data = text.encode("utf-8", "surrogatepass")
    if not read_letters(&letters, data, len(data)):
        return None
    lower = read_text(letters.lower, letters.lower_starts[letters.n])
    return lower, <int>letters.capitals, letters.is_word


cdef bint read_letters(Letters* letters, const char* text, Py_ssize_t size) noexcept nogil:
    """Describe a text in `letters`, and return False if it is too long for that.

    An address, a path or a file's name does not count as a word.
    """
    cdef const char* cursor = text
    cdef char* out = letters.lower
    cdef uint32_t code, small
    cdef int n = 0, n_letters = 0, n_capitals = 0, n_after_stop = -MAX_LETTERS
    cdef bint is_code = False, starts_with_capital = False
    while cursor < text + size:
        if n == MAX_LETTERS:
            return False
        letters.starts[n], letters.lower_starts[n] = cursor - text, out - letters.lower
        code = read_character(&cursor, text + size)
        if code < 128:
            small = code | 32 * (c"A" <= code <= c"Z")
            n_letters += c"a" <= small <= c"z"
        else:
            small = Py_UNICODE_TOLOWER(code)
            n_letters += Py_UNICODE_ISALPHA(code)
        out = write_character(out, small)
        n_capitals += small != code
        starts_with_capital |= n == 0 and small != code
        n_after_stop = 0 if code == c"." else n_after_stop + 1
        is_code |= n_after_stop > 1 or code < 128 and <char>code in b"/\\@#_="
        n += 1
    letters.starts[n], letters.lower_starts[n] = size, out - letters.lower
    letters.text, letters.n, letters.is_word = text, n, n > 1 and n_letters and not is_code
    letters.capitals = (
        NONE if n_capitals == 0
        else FIRST if n_capitals == 1 and starts_with_capital
        else ALL if n_capitals >= n_letters
        else SOME
    )
    return True


cdef char* write_capitalised(char* out, const char* text, Py_ssize_t size) noexcept nogil:
    """Write the text with a capital, which adds at most three bytes, and return its end."""
    cdef const char* rest = text
    cdef uint32_t first = read_character(&rest, text + size)
    out = write_character(out, Py_UNICODE_TOUPPER(first))
    return <char*>memcpy(out, rest, text + size - rest) + (text + size - rest)


cdef char* write_changed(
    char* out, const Name* word, NameIndex changes, int32_t change
) noexcept nogil:
    """Write the word after a change, as `change_between` encodes one, and return its end."""
    cdef const char* text = &changes.text[changes.starts[change]]
    cdef Py_ssize_t n_added = changes.starts[change + 1] - changes.starts[change] - 1
    cdef Py_ssize_t n_kept = word.size, n_stripped = text[0]
    while n_kept and n_stripped:
        n_kept -= 1
        n_stripped -= word.data[n_kept] & 0xC0 != 0x80
    memcpy(out, word.data, n_kept)
    return <char*>memcpy(out + n_kept, text + 1, n_added) + n_added
