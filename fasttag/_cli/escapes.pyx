"""Keep users' text as text in the formats that would otherwise read something into it."""

from libc.string cimport memcpy, strlen

from fasttag._text.batch cimport TokenBatch


def for_spreadsheets(TokenBatch texts not None, char separator):
    """Cells of CSV, in quotes where they need them. One that looks like a formula, or like a
    guarded one, gets an apostrophe before it."""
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
            out = quote(cells.room(2 * size + 3), is_quoted)
            k = 0
            while k < size and text[k] == c"'":
                k += 1
            if k < size and text[k] in b"=+-@\t\r":
                out = put(out, "'")
            for k in range(size):
                out[0] = out[1] = text[k]
                out += 1 + (text[k] == c'"')
            cells.end_token(quote(out, is_quoted))
    return cells


def for_xml(TokenBatch texts not None, bint is_attribute=False):
    """A tab or line break becomes a space, and a character that XML forbids becomes U+FFFD."""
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


cdef inline bint is_non_character(const unsigned char* text) noexcept nogil:
    """U+FFFE, U+FFFF or a surrogate."""
    cdef bint is_surrogate = text[0] == 0xED and text[1] > 0x9F
    return is_surrogate or text[0] == 0xEF and text[1] == 0xBF and text[2] > 0xBD


cdef inline char* put(char* out, const char* literal) noexcept nogil:
    return <char*>memcpy(out, literal, strlen(literal)) + strlen(literal)


cdef inline char* quote(char* out, bint is_wanted) noexcept nogil:
    out[0] = c'"'
    return out + is_wanted
