"""Escape users' text for CSV, TSV and XML, so that none of it is read as a formula or markup."""

import re

from libc.string cimport memcpy, strlen

from fasttag._batches.batch cimport TokenBatch
from fasttag._sparse.utf8 cimport PyUnicode_IS_ASCII, max_utf8_size, write_text

cdef object _FORMULA = re.compile(r'(?![+-][\d.,]+(e[+-]?\d+)?%?\Z)\s*[=+\-@]\W*[\w"]')


def for_spreadsheets(TokenBatch texts not None, char separator):
    """Return the texts as cells of CSV, with an apostrophe before each formula."""
    cdef TokenBatch cells = TokenBatch()
    cdef Py_ssize_t i, k, size
    cdef const char* text
    cdef char* out
    cdef bint is_quoted
    with nogil:
        cells.sentence_starts = texts.sentence_starts
        for i in range(texts.count_tokens()):
            text, size, is_quoted = texts.token(i), texts.token_size(i), False
            for k in range(size):
                is_quoted |= text[k] == separator or text[k] in b'"\r\n'
                # A spreadsheet may split at another separator than ours, and run what follows.
                is_quoted |= text[k] == c";" and separator == c","
                is_quoted |= k > 0 and text[k - 1] in b",;\t" and text[k] in b"=+-@"
            out = quote(cells.room(2 * size + 3), is_quoted)
            if needs_guard(text, text + size):
                out = put(out, "'")
            for k in range(size):
                out[0] = out[1] = text[k]
                out += 1 + (text[k] == c'"')
            cells.end_token(quote(out, is_quoted))
    return cells


def delimited_lines(rows, char separator, as_text):
    """Return the rows as lines of CSV or TSV in UTF-8, with cells as `for_spreadsheets` gives.

    `as_text` converts each value that is neither an integer nor an ASCII string.
    """
    cdef TokenBatch cells = TokenBatch(), lines = TokenBatch()
    for row in rows:
        for value in row:
            if type(value) is int:
                value = str(value)
            elif type(value) is not str or not PyUnicode_IS_ASCII(value):
                value = as_text(value)
            cells.end_token(write_text(cells.room(max_utf8_size(value)), value))
        cells.end_sentence()
    cells = for_spreadsheets(cells, separator)

    cdef Py_ssize_t line, i
    for line in range(cells.count_sentences()):
        for i in range(cells.sentence_starts[line], cells.sentence_starts[line + 1]):
            if i > cells.sentence_starts[line]:
                lines.add_token(&separator, 1)
            lines.add_token(cells.token(i), cells.token_size(i))
        lines.add_token("\n", 1)
    return lines.text.data()[:lines.token_starts.back()]


def for_xml(TokenBatch texts not None, bint is_attribute=False):
    """Escape the texts. A tab or line break becomes a space, and what XML forbids, U+FFFD."""
    cdef TokenBatch escaped = TokenBatch()
    cdef Py_ssize_t i
    cdef const char* text
    cdef const char* end
    cdef char* out
    with nogil:
        escaped.sentence_starts = texts.sentence_starts
        for i in range(texts.count_tokens()):
            text, end = texts.token(i), texts.token(i + 1)
            out = escaped.room(6 * (end - text))
            while text < end:
                if text[0] == c"&":
                    out = put(out, "&amp;")
                elif text[0] == c"<":
                    out = put(out, "&lt;")
                elif text[0] == c">":
                    out = put(out, "&gt;")
                elif text[0] == c'"' and is_attribute:
                    out = put(out, "&quot;")
                elif text[0] in b"\t\r\n":
                    out = put(out, " ")
                elif <unsigned char>text[0] < 0x20:
                    out = put(out, b"\xef\xbf\xbd")
                elif end - text > 2 and is_non_character(<const unsigned char*>text):
                    out = put(out, b"\xef\xbf\xbd")
                    text += 2
                else:
                    out[0] = text[0]
                    out += 1
                text += 1
            escaped.end_token(out)
    return escaped


cdef inline bint needs_guard(const char* text, const char* end) noexcept nogil:
    """Return True if a cell needs a leading apostrophe to stop a spreadsheet from running it.

    A formula is a sign and then an operand, so punctuation alone or a signed number needs none. A
    cell that already looks guarded gets another, since readers take one off.
    """
    cdef const char* sign = text
    while sign < end and sign[0] == c"'":
        sign += 1
    if sign == end or sign[0] not in b"=+-@\t\r":
        return False
    if sign > text or end - sign == 1:
        return sign > text
    with gil:
        return _FORMULA.match(text[:end - text].decode()) is not None


cdef inline bint is_non_character(const unsigned char* text) noexcept nogil:
    """Return whether the character is U+FFFE, U+FFFF or a surrogate."""
    cdef bint is_surrogate = text[0] == 0xED and text[1] > 0x9F
    return is_surrogate or text[0] == 0xEF and text[1] == 0xBF and text[2] > 0xBD


cdef inline char* put(char* out, const char* literal) noexcept nogil:
    return <char*>memcpy(out, literal, strlen(literal)) + strlen(literal)


cdef inline char* quote(char* out, bint is_wanted) noexcept nogil:
    out[0] = c'"'
    return out + is_wanted
