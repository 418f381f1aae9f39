"""Keep numbers, initials, URLs, addresses, hashtags and emoticons whole, whatever the treebank.

`text` has one lower-case ASCII symbol for each unit of a chunk, from 1 to `end`, and a space on
either side. A matcher returns where its match from `start` ends, or `start` if there is none.
"""

from libc.string cimport memcmp, memset, strlen

from fasttag._segmenter.chunk_reader cimport BREAK, KEEP


cdef void protect_patterns(const char* text, Py_ssize_t end, char* rules) noexcept nogil:
    cdef Py_ssize_t start = 1, stop = 1
    while is_alphabetic(text[stop]) or (
        text[stop] in b"-'" and is_alphabetic(text[stop + 1]) and stop > 1
    ):
        stop += 1
    if stop > 1 and (stop == end or stop + 1 == end and text[stop] in b".,;:!?)\"'"):
        return  # as most chunks are words, with at most a mark after them
    while start < end:
        if is_digit(text[start - 1]):
            if is_digit(text[start]):
                rules[start] = KEEP
            elif text[start] in b".,:/" and is_digit(text[start + 1]):
                rules[start] = rules[start + 1] = KEEP
        elif is_between_initials(text, start):
            rules[start] = rules[start + 1] = KEEP
        stop = start
        if not is_alphanumeric(text[start]):
            stop = match_emoticon(text, start, end)
            if stop == start:
                stop = match_handle(text, start)
        elif not is_alphanumeric(text[start - 1]):
            stop = match_url(text, start, end)
            if stop == start:
                stop = match_address(text, start)
            if stop == start:
                stop = match_emoticon(text, start, end)
        if stop > start:
            memset(rules + start, KEEP, stop - start)
            rules[start] = rules[stop] = BREAK
        start = max(stop, start + 1)


cdef inline bint is_between_initials(const char* text, Py_ssize_t dot) noexcept nogil:
    return (
        text[dot] == c"." and is_alphabetic(text[dot - 1]) and not is_alphanumeric(text[dot - 2])
        and is_alphabetic(text[dot + 1]) and text[dot + 2] == c"."
    )


cdef inline Py_ssize_t match_url(const char* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t body = start, depth = 0, stop = start, i
    while is_alphabetic(text[body]):
        body += 1
    if not (
        body > start and has_prefix(text, body, end, b"://")
        or has_prefix(text, start, end, b"www.")
        or has_prefix(text, start, end, b"mailto:")
        or starts_host_and_path(text, start)
    ):
        return start
    for i in range(body + 1, end):
        depth += (text[i] in b"([") - (text[i] in b")]")
        if depth < 0 or text[i] in b'<>"\x7f':
            break
        if text[i] not in b".,;:!?'*([":
            stop = i + 1
    return stop


cdef inline bint starts_host_and_path(const char* text, Py_ssize_t start) noexcept nogil:
    """Return whether a host and a path start here: `example.com/a`, but not `U.S./Mexico`."""
    cdef Py_ssize_t i = start, dot = start
    while i - start < 64 and (is_alphanumeric(text[i]) or text[i] in b".-"):
        if text[i] == c".":
            dot = i
        i += 1
    return (
        text[i] == c"/" and dot > start and 3 <= i - dot <= 4
        and is_alphabetic(text[dot + 1]) and is_alphabetic(text[i - 1])
    )


cdef inline Py_ssize_t match_handle(const char* text, Py_ssize_t start) noexcept nogil:
    """Match a hashtag or a user's name."""
    cdef Py_ssize_t i = start + 1
    if text[start] not in b"#@" or text[start - 1] not in b" (\"'" or not is_alphabetic(text[i]):
        return start
    while is_alphanumeric(text[i]) or text[i] == c"_" or (
        text[i] == c"." and is_alphanumeric(text[i + 1])
    ):
        i += 1
    return i


cdef inline Py_ssize_t match_address(const char* text, Py_ssize_t start) noexcept nogil:
    cdef Py_ssize_t i = start
    # The standard's limit on the part before the @ also keeps the search linear.
    while i - start < 64 and (
        is_alphanumeric(text[i]) or text[i] in b"._%+-'" and text[i + 1] != text[i]
    ):
        i += 1
    if text[i] == text[i + 1] == c"." and text[i + 2] == c".":  # as archives shorten addresses
        i += 3
    if text[i] != c"@" or not is_alphanumeric(text[i + 1]):
        return start
    i += 1
    while is_alphanumeric(text[i]) or text[i] in b".-_" and is_alphanumeric(text[i + 1]):
        i += 1
    return i


cdef Py_ssize_t match_emoticon(const char* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t i = start + 1
    cdef char first = text[start]
    cdef char other_eye = c"<" if first == c">" else first
    if first in b":;=":
        i += text[i] == c"'"
        i += text[i] in b"-^"
        if text[i] not in b")(][dpo/\\|*":
            return start
        i += 1
        while text[i] == text[i - 1] and i - start < 16:
            i += 1
    elif first == c"<" and text[i] == c"3" and not is_digit(text[start - 1]):
        i += 1
    elif first in b"^->ot" and text[i] == c"_" and text[i + 1] == other_eye:
        i += 2
    else:
        return start
    cdef bint is_last = i == end or text[i] in b".,!?)\"" and not is_alphanumeric(text[i + 1])
    return i if is_last else start


cdef inline bint has_prefix(
    const char* text, Py_ssize_t start, Py_ssize_t end, const char* prefix
) noexcept nogil:
    cdef Py_ssize_t size = strlen(prefix)
    return end - start >= size and memcmp(text + start, prefix, size) == 0


cdef inline bint is_digit(char symbol) noexcept nogil:
    return c"0" <= symbol <= c"9"


cdef inline bint is_alphabetic(char symbol) noexcept nogil:
    return c"a" <= symbol <= c"z"


cdef inline bint is_alphanumeric(char symbol) noexcept nogil:
    return is_alphabetic(symbol) or is_digit(symbol)
