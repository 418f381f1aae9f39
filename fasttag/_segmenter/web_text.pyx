"""Cut text from the web and from PDFs as its plain form is cut.

A paragraph with HTML tags, entities, ligatures, invisible characters or words broken at a line's
end is copied without them. The copy is cut, and its words are then put back in the terms of the
original, with each tag as a token. Other paragraphs cost only a search for a few bytes.
"""

import re

from fasttag._segmenter.hyphenation import is_broken_word
from fasttag._words.folding import BLOCK_TAGS, ENTITY, HTML_TAG, plain_characters

cimport cython
from libc.stdint cimport INT64_MAX, int32_t, uint8_t, uint32_t
from libc.string cimport memcmp

from fasttag._segmenter.scanner cimport count_characters, is_space, skip_space
from fasttag._segmenter.segmented cimport CONTINUES, IS_FUSED, MAY_DIFFER
from fasttag._sparse.name_index cimport NAME_PADDING, Name, name_at
from fasttag._sparse.utf8 cimport read_character, read_text

cdef enum:
    STRIDE = 64  # bytes that are searched at once
    MAX_CANDIDATES_SIZE = 1 << 18
    MAX_ENTITY_SIZE = 48
    MAX_HALF_SIZE = 80  # bytes of a broken word that are read on each side of the break

# The last three start the UTF-8 of every ligature and invisible character, and of rare line breaks.
cdef uint8_t[256] IS_SUSPECT
for byte in (*map(ord, "&<\n\r"), 0xC2, 0xE2, 0xEF):
    IS_SUSPECT[byte] = True


@cython.final
cdef class WebText:
    """Makes plain copies of paragraphs, for one thread. `words` are the folded common words."""

    def __init__(self, NameIndex words not None):
        self.words, self.candidates, self.plain_words = words, NameIndex(), Segmented(None)

    cdef bint find_paragraph(self, const char* text, const char* end, bint by_line) except -1 nogil:
        """Find the first paragraph that is not plain, and make its plain copy, if there is one."""
        if by_line != self.by_line or self.candidates.starts.back() > MAX_CANDIDATES_SIZE:
            self.candidates.reset(0)
            self.readings.clear()
        self.by_line, self.spaces.end = by_line, end
        self.start = self.cursor = text
        self.position = 0
        self.edits.clear()
        self.plain.clear()
        text = find_suspect(text, end)
        while text < end:
            if self._is_blank_line(text):
                if self.edits.size():
                    break
                text = self.start = self.cursor = self.spaces.cursor
            elif self.spaces.cursor > text:
                if self.spaces.n_breaks:
                    self._read_line_break(text, self.spaces.cursor)
                text = self.spaces.cursor
            else:
                text = self._read_markup(text)
            text = find_suspect(text, end)
        if self.edits.empty():
            return False
        self._replace(text, text, SPELLED, string())
        self.edits.push_back(Edit(SPELLED, 0, 0, INT64_MAX, INT64_MAX))  # which no loop passes
        self.end, self.length = text, self.position
        self.plain.append(<size_t>NAME_PADDING, <char>0)
        return True

    cdef bint _is_blank_line(self, const char* text) noexcept nogil:
        """Move `spaces` past any whitespace here, and return whether it ends a paragraph."""
        self.spaces.cursor = text
        self.spaces.n_breaks = skip_space(&self.spaces)
        return self.spaces.n_breaks >= 2 - self.by_line

    cdef const char* _read_markup(self, const char* text) except NULL nogil:
        """Replace what starts here, if it is not plain, and return where to go on."""
        cdef const char* end = self._candidate_end(text)
        cdef Name name = name_at(text, end - text)
        cdef int32_t index = self.candidates.find(&name)
        if index < 0:
            with gil:
                self.readings.push_back(reading_of(read_text(text, end - text), self.by_line))
            index = self.candidates.intern(&name)
        cdef const Reading* reading = &self.readings[index]
        # U+200C and U+200D may belong to a script or an emoji, unless they follow ASCII.
        if not reading.size or name.head | 0x10000 == 0x8D80E2 and (
            text > self.start and (text - 1)[0] < 0
        ):
            return text + 1
        self._replace(text, text + reading.size, reading.kind, reading.plain)
        return text + reading.size

    cdef const char* _candidate_end(self, const char* text) noexcept nogil:
        """Return where a tag or an entity that starts here could end, or else one character."""
        cdef const char* end = self.spaces.end
        cdef const char* after = text
        cdef char quote = 0
        cdef bint is_escaped = starts_with(text, end, b"&lt;")
        read_character(&after, end)
        cdef const char* cursor = after
        cdef const char* name = text + (4 if is_escaped else 1)
        cdef bint may_be_tag = (text[0] == c"<" or is_escaped) and name < end and (
            c"a" <= name[0] | 32 <= c"z" or name[0] in b"/!"
        )
        while may_be_tag and cursor < end and cursor[0] != c"<":
            if is_escaped and starts_with(cursor, end, b"&gt;"):
                return cursor + 4
            if cursor[0] == c">" and not (quote or is_escaped):
                return cursor + 1
            if is_escaped and starts_with(cursor, end, b"&lt;") or self._is_blank_line(cursor):
                break
            if cursor[0] == quote or not quote and cursor[0] in b"\"'" and (cursor - 1)[0] == c"=":
                quote ^= cursor[0]
            read_character(&cursor, end)
            cursor = max(cursor, self.spaces.cursor)
        cursor = after
        while text[0] == c"&" and cursor < min(end, text + MAX_ENTITY_SIZE) and (
            c"a" <= cursor[0] | 32 <= c"z" or cursor[0] in b"#0123456789;"
        ):
            cursor += 1
            if (cursor - 1)[0] == c";":
                after = cursor
        return after

    cdef int _read_line_break(self, const char* start, const char* end) except -1 nogil:
        """Join a word that is broken here, and keep a line of tags from becoming a blank line."""
        while start > self.cursor and (start - 1)[0] in b" \t":
            start -= 1
        cdef size_t size = self.plain.size()
        if start == self.cursor and self.edits.size() and self.edits.back().kind >= OPENING_TAG:
            while size and self.plain[size - 1] in b" \t":
                size -= 1
            if size and self.plain[size - 1] in b"\r\n":
                self._replace(start, end, SPELLED, string(b" "))
            return 0
        cdef const char* first = start - min(start - self.start, MAX_HALF_SIZE)
        # These are the last bytes of "-", U+2010 and the soft hyphen.
        if start - first < 2 or <uint8_t>(start - 1)[0] not in (0x2D, 0x90, 0xAD):
            return 0
        cdef Py_ssize_t n_after = min(self.spaces.end - end, MAX_HALF_SIZE)
        cdef bint is_broken
        with gil:
            before = first[:start - first].decode("utf-8", "ignore")
            is_broken = is_broken_word(before, end[:n_after].decode("utf-8", "ignore"), self.words)
        if is_broken:
            start -= min(1 if (start - 1)[0] == c"-" else 3, start - self.cursor)
            self._replace(start, end, HIDDEN, string())
        return 0

    cdef int _replace(
        self, const char* start, const char* end, EditKind kind, const string& plain
    ) except -1 nogil:
        """Copy the text up to `start`, write `plain` for the text up to `end`, and note that."""
        cdef int64_t n_kept = count_characters(self.cursor, start)
        cdef int64_t first = self.position + n_kept
        cdef int64_t at = n_kept + (self.edits.back().plain_end if self.edits.size() else 0)
        cdef int64_t length = count_characters(plain.data(), plain.data() + plain.size())
        self.plain.append(self.cursor, start - self.cursor)
        self.plain.append(plain)
        if not n_kept and self.edits.size() and kind == self.edits.back().kind == HIDDEN:
            first = self.edits.back().start
            self.edits.pop_back()
        self.position += n_kept + count_characters(start, end)
        self.cursor = end
        self.edits.push_back(Edit(kind, first, self.position, at, at + length))
        return 0

    cdef int restore(self, Segmented out, int64_t origin) except -1 nogil:
        """Add `plain_words` and the tags to `out`. The paragraph starts at `origin` in its text."""
        cdef Py_ssize_t sentence, i
        cdef const int64_t* starts = self.plain_words.batch.sentence_starts.data()
        self.cursor, self.position, self.origin = self.start, 0, origin
        self.edit, self.shift = self.edits.data(), 0
        for sentence in range(self.plain_words.batch.count_sentences()):
            self.has_ended = sentence > 0
            for i in range(starts[sentence], starts[sentence + 1]):
                self._restore_word(out, i)
        self.has_ended = False
        while self.edit.plain_end < INT64_MAX:
            self._pass_edit(out)
        return end_sentence(out)

    cdef int _restore_word(self, Segmented out, Py_ssize_t index) except -1 nogil:
        """Add a word of the plain copy to `out`, with its original text and offsets."""
        cdef int64_t start = self.plain_words.word_starts[index]
        cdef int64_t end = self.plain_words.word_ends[index]
        cdef int flags = self.plain_words.flags[index]
        cdef int64_t first, last
        while self.edit.plain_end < start + (self.edit.kind != HIDDEN):
            self._pass_edit(out)
        if self.has_ended:
            end_sentence(out)
            self.has_ended = False
        first = start + self.shift
        cdef bint is_edited = self.edit.plain_start <= end or first < self.position
        if flags & IS_FUSED and index and start == self.plain_words.word_starts[index - 1]:
            first, last = out.word_starts.back() - self.origin, out.word_ends.back() - self.origin
        else:
            while self.edit.plain_start < end + (self.edit.kind == HIDDEN):
                if self.edit.kind >= OPENING_TAG:  # inside the word, which it cuts in two
                    if self.edit.plain_start > start:
                        self._write(out, first, self.edit.start, flags & CONTINUES)
                    first, start, flags = self.edit.end, self.edit.plain_end, 0
                self._pass_edit(out)
            last = end + self.shift
            # A cut inside a ligature or an entity moves to its end.
            last = max(last, (self.edit - 1).end) if self.edit > self.edits.data() else last
        if is_edited and not flags & IS_FUSED:
            return self._write(out, first, last, flags)
        out.batch.add_token(
            self.plain_words.batch.token(index), self.plain_words.batch.token_size(index)
        )
        return out.add_span(self.origin + first, self.origin + last, flags | MAY_DIFFER)

    cdef int _pass_edit(self, Segmented out) except -1 nogil:
        """Move past the next edit, and add it to `out` as a token if it is a tag."""
        if self.has_ended and self.edit.kind == OPENING_TAG:
            end_sentence(out)
            self.has_ended = False
        if self.edit.kind >= OPENING_TAG:
            self._write(out, self.edit.start, self.edit.end, 0)
        self.shift = self.edit.end - self.edit.plain_end
        self.edit += 1
        return 0

    cdef int _write(self, Segmented out, int64_t start, int64_t end, int flags) except -1 nogil:
        """Add what is not yet written of this stretch of the paragraph, without outer spaces."""
        cdef const char* word = NULL
        cdef const char* word_end = NULL
        cdef const char* here
        cdef uint32_t code
        cdef int64_t first = 0, last = 0
        while self.position < end:
            here = self.cursor
            code = read_character(&self.cursor, self.end)
            self.position += 1
            if self.position > start and not is_space(code):
                if not word:
                    word, first = here, self.position - 1
                word_end, last = self.cursor, self.position
        if not word:
            return 0
        out.batch.add_token(word, word_end - word)
        return out.add_span(self.origin + first, self.origin + last, flags | MAY_DIFFER)


cdef Reading reading_of(str text, bint by_line) except *:
    """Return the plain form of the tag, entity or character that a string starts with."""
    cdef EditKind kind
    spelled = text if text[0] == "<" else plain_characters(text)
    tag = spelled[:1] == "<" and re.fullmatch(HTML_TAG, spelled)
    if tag:
        name = (tag["name"] or "").lower()
        kind = CLOSING_TAG if tag[0][1] == "/" or name in ("br", "hr") else OPENING_TAG
        plain = "\n\n" if name in BLOCK_TAGS else ""
    else:
        entity = re.match(ENTITY, text)
        text = entity[0] if entity else text[0]
        plain = plain_characters(text)
        kind = SPELLED if plain else HIDDEN
    if plain == text:
        return Reading(kind, 0, b"")
    plain = " " if by_line and plain.isspace() else plain
    return Reading(kind, len(text.encode("utf-8", "surrogatepass")), plain.encode())


cdef inline int end_sentence(Segmented out) except -1 nogil:
    if out.batch.count_tokens() > out.batch.sentence_starts.back():
        out.batch.end_sentence()
    return 0


cdef inline const char* find_suspect(const char* text, const char* end) noexcept nogil:
    """Return the next byte that may start markup, a special character or a line break."""
    cdef const uint8_t* at = <const uint8_t*>text
    cdef const uint8_t* stop
    while <const char*>at < end:
        while end - <const char*>at >= STRIDE and not may_have_suspect(<const char*>at):
            at += STRIDE
        stop = min(at + STRIDE, <const uint8_t*>end)
        while at < stop:  # the padding lets it read past the end
            if not (IS_SUSPECT[at[0]] | IS_SUSPECT[at[1]] | IS_SUSPECT[at[2]] | IS_SUSPECT[at[3]]):
                at += 4
            elif not IS_SUSPECT[at[0]] or at[0] == 0xE2 and at[1] == 0x80 and at[2] >> 4 == 9:
                at += 1  # curly quotes and dashes are plain
            else:
                return <const char*>at
    return end


cdef inline bint may_have_suspect(const char* text) noexcept nogil:
    cdef char found = 0
    cdef int i
    for i in range(STRIDE):  # `char` is signed, so the first test takes all but ASCII too
        found |= (text[i] < c" ") | (text[i] == c"&") | (text[i] == c"<")
    return found


cdef inline bint starts_with(const char* text, const char* end, const char* entity) noexcept nogil:
    return end - text >= 4 and memcmp(text, entity, 4) == 0
