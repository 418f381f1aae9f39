"""Apply a segmenter's weights to text.

The answer to a question is yes if local score + context score > 0. A chunk's local scores are
summed when it is first met, in chunk_cache.pyx, and the context is scored only where the
local score lies within `sure` of 0. So most chunks cost one lookup and one addition.
"""

import re

from fasttag._text.folding import BLOCK_TAGS, ENTITY, HTML_TAG, plain_characters
from fasttag._text.segmenter.hyphenation import is_broken_word

cimport cython
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint32_t, uint8_t
from libc.stdlib cimport abs
from libc.string cimport memchr, memcmp, memcpy, memset, strchr

from fasttag._core.indexes cimport NAME_PADDING, Name, copy_short, name_at
from fasttag._core.platform cimport MANY_TOKENS, TOKEN_WORK, count_work
from fasttag._core.utf8 cimport (
    Py_UNICODE_ISALPHA, max_utf8_size, read_character, read_text, write_text
)
from fasttag._text.batch cimport IS_MARKUP, Lexeme, TokenBatch
from fasttag._text.english cimport rules as english
from fasttag._text.segmenter cimport sites as features
from fasttag._text.segmenter.chunk_cache cimport (
    AFTER_CUT, AT_END, CERTAIN, MAX_MARKS, UNSURE, Chunk, ChunkCache, CutWord, Frame, GapBounds,
    Mark, Scores, Site, inner_boundary
)
from fasttag._text.segmenter.chunk_reader cimport (
    BLOCK_SIZE, MARGIN, MAX_SPAN, NO, STARTS_CAPITAL, UNDECIDED, YES, Offsets, Place, Scanner,
    TrailingRun, Verdict, count_characters, follows_short_line, is_space, judge_marks,
    judge_trailing, scan_block, skip_space, start_scan
)
from fasttag._text.segmenter.segmented cimport (
    CONTINUES, IS_FUSED, MAY_DIFFER, Segmented, new_segmented
)
from fasttag._text.segmenter.sites cimport (
    CURRENT, N_NEIGHBOURS, NO_BOUNDARY, SENTENCE, TOKEN, WORD, Bytes, Names, View
)
from fasttag._text.vocab cimport Vocab

cdef enum:
    STRIDE = 64  # bytes that are searched at once
    MAX_CANDIDATES_SIZE = 1 << 18
    MAX_ENTITY_SIZE = 48
    MAX_HALF_SIZE = 80  # bytes of a broken word that are read on each side of the break
    MAX_PARTICLE = 3  # letters of a name's word that has no capital, such as "van"
    MAX_HEADER = 32  # bytes of a message's time, and of its speaker

# The last three start the UTF-8 of every ligature and invisible character, and of rare line breaks.
cdef uint8_t[256] IS_SUSPECT
for byte in (*map(ord, "&<*_~\t\n\r"), 0xC2, 0xE2, 0xEF):
    IS_SUSPECT[byte] = True


@cython.final
cdef class WebText:
    """Lets text from the web and from PDFs be cut as its plain form is. Each thread needs one.

    A paragraph with HTML tags, marks of emphasis or of quoted mail, entities, ligatures, invisible
    characters or words broken at a line's end is copied without them, and with a blank line between
    a table's rows or a chat's messages. The copy is cut, and its words then get their original text
    and offsets, with each tag and mark as a token. Other paragraphs cost only a search for a few
    bytes. `words` are the language's common words, folded, and `exceptions` a user's own strings.
    """

    def __init__(self, NameIndex words not None, exceptions):
        self.emphasis_marks = "".join({*"*_~"} - {text[0] for text in exceptions}).encode()
        self.words, self.candidates, self.plain_words = words, NameIndex(), Segmented(None)

    cdef bint find_paragraph(self, const char* text, const char* end, bint by_line) except -1 nogil:
        """Find the first paragraph that is not plain, and make its plain copy, if there is one."""
        if by_line != self.by_line or self.candidates.starts.back() > MAX_CANDIDATES_SIZE:
            self.candidates.reset(0)
            self.readings.clear()
        self.by_line, self.spaces.end = by_line, end
        self.position = 0
        self.edits.clear()
        self.plain.clear()
        text = find_suspect(self._start_paragraph(text), end)
        while text < end:
            if self._is_blank_line(text):
                if self.edits.size():
                    break
                text = self._start_paragraph(self.spaces.cursor)
            elif self.spaces.n_breaks:
                if is_listed(text - 1, self.start - 1, -1) and is_listed(
                    self.spaces.cursor, end, 1
                ):
                    self.breaks.push_back(self.spaces.cursor)
                text = self._read_line(text, self.spaces.cursor)
            elif self.spaces.cursor > text:
                if text[0] == c"\t":
                    self.breaks.push_back(self.spaces.cursor)
                text = self.spaces.cursor
            elif text[0] in b"*_~":
                text = self._read_emphasis(text)
            else:
                text = self._read_markup(text)
            text = find_suspect(text, end)
        if self.edits.empty():
            return False
        self._replace(text, text, SPELLED, string())
        self.edits.push_back(Replacement(SPELLED, 0, 0, INT64_MAX, INT64_MAX))  # never passed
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

    cdef inline const char* _start_paragraph(self, const char* text) except NULL nogil:
        self.start = self.cursor = self.spaces.cursor = text
        self.layout = LineState(0, False, False, False, False)
        memset(self.emphases, 0, sizeof(self.emphases))
        skip_space(&self.spaces)
        return self._read_line(NULL, self.spaces.cursor)

    cdef const char* _read_emphasis(self, const char* text) except NULL nogil:
        """Hide a run of marks if it opens or closes emphasis, and return its end."""
        cdef const char* end = self.spaces.end
        cdef const char* after = skip_run(text, end)
        cdef const char* cursor = after
        cdef Emphasis* emphasis = &self.emphases[(text[0] == c"_") + 2 * (text[0] == c"~")]
        if emphasis.n_open > 0 and may_close(self.start, text, after, end):
            emphasis.n_open = max(emphasis.n_open - (after - text), 0)
            self._replace(text, after, CLOSING_MARK, string())
        elif may_open(self.start, text, after, end) and memchr(
            self.emphasis_marks.data(), text[0], self.emphasis_marks.size()
        ):
            while emphasis.searched < after:
                cursor = find_suspect(cursor, end)
                emphasis.is_closed = cursor < end and cursor[0] == text[0] and may_close(
                    self.start, cursor, skip_run(cursor, end), end
                )
                if emphasis.is_closed or cursor == end or self._is_blank_line(cursor):
                    emphasis.searched = cursor
                else:
                    cursor = max(skip_run(cursor, end), self.spaces.cursor)
            if emphasis.is_closed:
                emphasis.n_open += after - text
                self._replace(text, after, OPENING_MARK, string())
        return after

    cdef const char* _read_line(self, const char* space, const char* text) except NULL nogil:
        """Read a line's start and the break at `space`, if any, and return where to go on."""
        cdef const char* end = self.spaces.end
        cdef const char* body = text
        cdef LineState last = self.layout
        cdef LineState* line = &self.layout
        line.depth = 0
        while body < end and body[0] == c">" and (last.depth or not is_sign(body, end)):
            line.depth += 1
            body = skip_any(body + 1, end, b" \t")
        cdef bint is_new = last.has_row or line.depth != last.depth and (
            line.depth or not c"a" <= text[0] <= c"z"  # a wrapped line may have lost its mark
        )
        line.is_table &= body < end and body[0] > c" "
        line.has_row = line.has_speaker = False
        if line.is_table or may_have_layout(body, end):
            line.is_table |= is_table_rule(body, end)
            line.has_row = count_bars(body, end) > (body[0] == c"|") and (
                line.is_table or body[0] == c"|"
            ) or line.is_table and body[0] == c"+"
            line.has_speaker = starts_with_speaker(body, end)
            line.is_dialogue |= line.has_speaker and (last.has_speaker or not space)
            is_new |= line.has_row or line.has_speaker and line.is_dialogue
            is_new |= starts_with_time(body, end)
        if space and is_new:
            self._replace(space, text, SPELLED, string(b"\n\n"))
        elif space and self._read_line_break(space, body):
            return body
        cdef const char* after
        while text < body:
            after = skip_any(skip_run(text, body), body, b" \t")
            self._replace(text, after, OPENING_MARK, string())
            text = after
        return body

    cdef bint _read_line_break(self, const char* start, const char* end) except -1 nogil:
        """Join a word that is broken here, and keep a line of tags from becoming a blank line.

        Return whether the text up to `end` has been replaced.
        """
        while start > self.cursor and (start - 1)[0] in b" \t":
            start -= 1
        cdef size_t size = self.plain.size()
        if start == self.cursor and self.edits.size() and (
            self.edits.back().kind in (OPENING_TAG, CLOSING_TAG)
        ):
            while size and self.plain[size - 1] in b" \t":
                size -= 1
            if size and self.plain[size - 1] in b"\r\n":
                self._replace(start, self.spaces.cursor, SPELLED, string(b" "))
            return False
        cdef const char* first = start - min(start - self.start, MAX_HALF_SIZE)
        # These are the last bytes of "-", U+2010 and the soft hyphen.
        if start - first < 2 or <uint8_t>(start - 1)[0] not in (0x2D, 0x90, 0xAD):
            return False
        cdef Py_ssize_t n_after = min(self.spaces.end - end, MAX_HALF_SIZE)
        cdef bint is_broken
        with gil:
            before = first[:start - first].decode("utf-8", "ignore")
            is_broken = is_broken_word(before, end[:n_after].decode("utf-8", "ignore"), self.words)
        if is_broken:
            start -= min(1 if (start - 1)[0] == c"-" else 3, start - self.cursor)
            self._replace(start, end, HIDDEN, string())
        return is_broken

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
        self.edits.push_back(Replacement(kind, first, self.position, at, at + length))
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
        if self.has_ended and self.edit.kind in (OPENING_TAG, OPENING_MARK):
            end_sentence(out)
            self.has_ended = False
        cdef Py_ssize_t token = out.batch.count_tokens()
        if self.edit.kind >= OPENING_TAG:
            self._write(out, self.edit.start, self.edit.end, 0)
        if self.edit.kind >= OPENING_MARK and token < out.batch.count_tokens():
            self.marks.push_back(token)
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
    for i in range(STRIDE):  # `char` is signed, so the first test takes all from "~" up too
        found |= (<char>(text[i] + 2) < c" " + 2) | (text[i] == c"&") | (text[i] == c"<")
        found |= (text[i] == c"*") | (text[i] == c"_")
    return found


cdef inline const char* skip_run(const char* text, const char* end) noexcept nogil:
    cdef const char* cursor = text + 1
    while cursor < end and cursor[0] == text[0]:
        cursor += 1
    return cursor


cdef inline const char* skip_any(const char* text, const char* end, const char* of) noexcept nogil:
    while text < end and text[0] and strchr(of, text[0]):
        text += 1
    return text


cdef inline uint32_t character_at(const char* text, const char* end) noexcept nogil:
    return read_character(&text, end) if text < end else c" "


cdef inline uint32_t character_before(const char* start, const char* text) noexcept nogil:
    cdef const char* cursor = text - (text > start)
    while cursor > start and cursor[0] & 0xC0 == 0x80:
        cursor -= 1
    return character_at(cursor, text)


cdef inline bint is_in_word(uint32_t code) noexcept nogil:
    return c"0" <= code <= c"9" or Py_UNICODE_ISALPHA(code)


cdef bint may_open(
    const char* start, const char* run, const char* after, const char* end
) noexcept nogil:
    """Return whether a run of marks stands before a word, unlike those of "2*3" and "*.txt"."""
    cdef uint32_t before = character_before(start, run)
    if after - run > 3 or run[0] == c"~" and after - run != 2 or is_in_word(before):
        return False
    if before == c"\\" or run[0] == c"_" and before < 128 and <char>before in b"/.=@#:?&-":
        return False  # it is escaped, or in an address
    after = skip_any(after, min(after + 8, end), b"*_~`\"'([$#@")
    cdef uint32_t first = character_at(after, end)
    return is_in_word(first) or first >= 128 and not is_space(first)


cdef bint may_close(
    const char* start, const char* run, const char* after, const char* end
) noexcept nogil:
    cdef uint32_t before = character_before(start, run), next = character_at(after, end)
    if after - run > 3 or is_space(before) or before == c"\\" or is_in_word(next):
        return False
    cdef bint is_in_address = next in (c".", c"/") and is_in_word(character_at(after + 1, end))
    return not (run[0] == c"_" and is_in_address)


cdef inline bint is_sign(const char* text, const char* end) noexcept nogil:
    """Return whether a line's ">" starts a comparison or an emoticon, and quotes nothing."""
    return text + 1 < end and text[1] in b"=:;.<0123456789" or starts_with(text, end, b">_< ")


cdef inline bint may_have_layout(const char* text, const char* end) noexcept nogil:
    """Return False for most lines that start no row and no message."""
    cdef char found = text[0] in b"|-+<"
    cdef int i
    if end - text < MAX_HEADER:
        return text < end and (found or memchr(text, c":", end - text))
    for i in range(MAX_HEADER):
        found |= text[i] == c":"
    return found


cdef bint is_listed(const char* text, const char* limit, int step) noexcept nogil:
    """Return whether the rest of a line, in one direction, has no long word in small letters."""
    cdef Py_ssize_t n_letters = 0
    cdef char first = 0
    while text != limit and text[0] not in b"\r\n":
        if c"a" <= text[0] | 32 <= c"z" or text[0] < 0:
            first = text[0] if step < 0 or not n_letters else first
            n_letters += 1
        elif n_letters > MAX_PARTICLE and first >= c"a":
            return False
        else:
            n_letters = 0
        text += step
    return not (n_letters > MAX_PARTICLE and first >= c"a")


cdef int count_bars(const char* text, const char* end) noexcept nogil:
    cdef int n_bars = 0
    while text < end and text[0] not in b"\r\n" and n_bars < 2:
        n_bars += text[0] == c"|"
        text += 1
    return n_bars


cdef bint is_table_rule(const char* text, const char* end) noexcept nogil:
    """Return whether a line is like "--- | ---" or "+---+"."""
    cdef const char* stop = skip_any(text, end, b"|-+:= \t")
    return (stop == end or stop[0] in b"\r\n") and memchr(text, c"-", stop - text) and (
        text[0] == c"+" or memchr(text, c"|", stop - text)
    )


cdef bint starts_with_speaker(const char* text, const char* end) noexcept nogil:
    """Return whether a text starts like "ana: ", "Ana Ruiz: " or "<ana> "."""
    cdef const char* cursor = text + 1
    cdef char last = c">" if text[0] == c"<" else c":"
    end = min(end, text + MAX_HEADER)
    while cursor + 1 < end and cursor[0] != last:
        if cursor[0] in b"\r\n,;/<\"" or cursor[0] == c" " and (
            last == c">" or c"a" <= text[0] <= c"z" or c"a" <= cursor[1] <= c"z"
        ):
            return False
        cursor += 1
    return cursor + 1 < end and cursor[1] in b" \t"


cdef bint starts_with_time(const char* text, const char* end) noexcept nogil:
    """Return whether a line starts with a time and a speaker, or with a time in brackets."""
    cdef const char* limit = min(end, text + MAX_HEADER)
    cdef const char* colon = skip_any(text, limit, b"[(0123456789/.,-T ")
    if not (text < colon < limit - 2 and colon[0] == c":" and c"0" <= colon[1] <= c"9"):
        return False
    cdef const char* cursor = skip_any(colon, limit, b"0123456789:.,+Z")
    # Some phones write a narrow space before "PM".
    cdef const char* half = skip_any(cursor, limit, b" \xe2\x80\xaf")
    if half + 1 < end and half[0] in b"APap" and half[1] in b"Mm" and not is_in_word(
        character_at(half + 2, end)
    ):
        cursor = half + 2
    if cursor < end and text[0] == c"[" and cursor[0] == c"]":
        return True
    cdef const char* name = skip_any(cursor, end, b") \t-|")
    # After a date, a dash is enough: "1/2/24, 09:15 - Ana left".
    return name < end and (
        starts_with_speaker(name, end) or colon - text > 7 and memchr(cursor, c"-", name - cursor)
    )


cdef inline bint starts_with(const char* text, const char* end, const char* entity) noexcept nogil:
    return end - text >= 4 and memcmp(text, entity, 4) == 0


cdef enum:
    MAX_BUFFER_BYTES = 1 << 22
    TOKEN_BYTES = 5  # about, with a space
    GROUP = 64  # new words whose cache misses overlap

# The ends of a result's arrays, where words are written with no check for room.
cdef struct Pen:
    Py_ssize_t n_words, size
    char* text
    int64_t* text_ends
    int64_t* starts
    int64_t* ends
    int32_t* ids
    uint8_t* flags


@cython.final
cdef class Cutter:
    """Cuts texts into sentences and words. Each thread needs one."""

    def __init__(self, model, Vocab vocab not None, ready=None):
        self.cache, self.vocab = ChunkCache(model, vocab, ready), vocab
        self.fused_words, self.sure = model.fused_words, model.sure
        self.has_joins, self.has_affixes = model.has_joins, model.has_affixes
        self.is_english = model.tables.is_english
        self.web_text = WebText(model.tables.classes.words, model.tables.exceptions.words)

    cdef bint is_oversized(self) noexcept:
        """Return whether some huge chunk or paragraph has left buffers not worth keeping."""
        size = max(64 * self.cache.reader.starts.size(), self.web_text.plain.capacity())
        return size > MAX_BUFFER_BYTES

    cpdef Segmented cut(self, source, bint by_line=False):
        """Cut a string, or a batch in which each token is a text.

        With `by_line`, each line that is not blank is exactly one sentence.
        """
        cdef TokenBatch texts
        cdef Py_ssize_t i, size
        if isinstance(source, str):
            if <Py_ssize_t>self.utf8.size() < max_utf8_size(source) + NAME_PADDING:
                self.utf8.resize(max_utf8_size(source) + NAME_PADDING)
            size = write_text(self.utf8.data(), source) - self.utf8.data()
            self.start(source, size, by_line)
            if size < MANY_TOKENS * TOKEN_BYTES:
                self.cut_string(size)
            else:
                with nogil:
                    self.cut_string(size)
            if self.utf8.size() > MAX_BUFFER_BYTES:
                self.utf8.clear()
                self.utf8.shrink_to_fit()
        else:
            texts = source
            self.start(texts, texts.token_starts.back(), by_line)
            with nogil:
                for i in range(texts.count_tokens()):
                    self.cut_text(texts.token(i), texts.token_size(i))
                self.finish()
        result, self.out = self.out, None
        return result

    cdef int start(self, source, Py_ssize_t size, bint by_line) except -1:
        # Enough for most text, so that nothing is moved.
        cdef Py_ssize_t n_words = size // 4 + 2 * min(size // 4, BLOCK_SIZE) + 8
        self.by_line = by_line
        self.web_text.marks.clear()
        self.out = new_segmented(source, n_words)
        self.out.batch.epoch, self.out.ready = self.vocab.epoch, self.vocab.ready
        self.out.batch.text.resize(size + 2 * NAME_PADDING)
        return 0

    cdef int cut_string(self, Py_ssize_t size) except -1 nogil:
        self.cut_text(self.utf8.data(), size)
        return self.finish()

    cdef int finish(self) except -1 nogil:
        if self.out.batch.epoch != self.vocab.epoch:  # it was emptied on the way
            self.vocab.read(self.out.batch)
        else:
            self.vocab.describe(self.out.batch)
        cdef Lexeme* lexemes = self.out.batch.lexemes.data()
        cdef size_t i
        for i in range(self.web_text.marks.size()):  # only their place makes them markup
            lexemes[self.web_text.marks[i]].flags |= IS_MARKUP
            self.out.batch.has_markup = True
        return 0

    cdef int cut_text(self, const char* text, Py_ssize_t size) except -1 nogil:
        cdef const char* end = text + size
        cdef const char* start = text
        cdef int64_t position = 0, first_token = self.out.batch.count_tokens()
        self.web_text.breaks.clear()
        while self.web_text.find_paragraph(text, end, self.by_line):
            position = self.cut_plain(text, self.web_text.start - text, position)
            self.cut_plain_copy()
            self.web_text.restore(self.out, position)
            while <Py_ssize_t>self.out.batch.word_ids.size() < self.out.batch.count_tokens():
                self.add_id(NULL, 0)
            self.number_words()
            text, position = self.web_text.end, position + self.web_text.length
        self.cut_plain(text, end - text, position)
        self.out.batch.text_starts.push_back(self.out.batch.count_sentences())
        return self.list_breaks(start, first_token) if self.web_text.breaks.size() else 0

    cdef int list_breaks(self, const char* text, Py_ssize_t first_token) except -1 nogil:
        """Turn the places of a text's breaks into the tokens that follow them."""
        cdef Py_ssize_t token = first_token, n_tokens = self.out.batch.count_tokens()
        cdef int64_t position = 0
        cdef const char* place
        for place in self.web_text.breaks:
            position, text = position + count_characters(text, place), place
            while token < n_tokens and self.out.word_starts[token] < position:
                token += 1
            self.out.batch.breaks.push_back(token)
        return 0

    cdef int cut_plain_copy(self) except -1 nogil:
        """Cut the plain copy of a paragraph into `web_text.plain_words`."""
        resize(self.web_text.plain_words, 0)
        self.web_text.plain_words.batch.sentence_starts.resize(1)
        swap_words(self.out, self.web_text.plain_words)
        self.cut_plain(self.web_text.plain.data(), self.web_text.plain.size() - NAME_PADDING, 0)
        swap_words(self.out, self.web_text.plain_words)
        return 0

    cdef int64_t cut_plain(self, const char* text, Py_ssize_t size, int64_t start) except -1 nogil:
        """Cut whole paragraphs that start at this offset, and return the offset of their end."""
        cdef Scanner scanner
        cdef int32_t[BLOCK_SIZE + 2 * MARGIN] ids
        cdef const int* other
        cdef Py_ssize_t i, stop
        self.scanner, self.boundary = &scanner, SENTENCE
        self.start_sentence()
        start_scan(&scanner, text, size, start, self.by_line)
        while scan_block(&scanner):
            count_work(&self.work, scanner.n_places * TOKEN_WORK)
            self.cache.look_up(scanner.places, scanner.n_places, ids)
            self.chunks = self.cache.chunks.data()
            i, stop, other = MARGIN, scanner.n_places - MARGIN, self.cache.others
            while i < stop:
                while other[0] < i:
                    other += 1
                if other[0] > i:
                    i += self.write_plain(&scanner.places[i], &ids[i], min(other[0], stop) - i)
                    continue
                if scanner.places[i].name.size:
                    self.write_chunk(&scanner.places[i], &ids[i])
                i += 1
            self.number_words()
        return scanner.position

    cdef inline void start_sentence(self) noexcept nogil:
        self.sentence.n_chunks, self.trail, self.needs_rules = 0, TrailingRun(False, True), True

    # Deciding in context. `ids` points to a chunk's number, among those of its neighbours.

    cdef inline int gap_boundary(self, const Place* place, const int32_t* ids) except -1 nogil:
        cdef const Chunk* left = &self.chunks[ids[0]]
        cdef const Chunk* right = &self.chunks[ids[1]]
        cdef Verdict verdict
        self.is_ending = False
        if not place[1].name.size:
            return SENTENCE
        if left.has_rule_after | right.has_rule_before | place[1].starts_line | self.needs_rules:
            verdict = self.judge_gap(place, ids)
            if verdict != UNDECIDED:
                return SENTENCE if verdict == YES else TOKEN
        cdef int32_t stop = -CERTAIN if self.by_line else left.stop_after + right.stop_before
        cdef int32_t join = left.join_after + right.join_before if self.has_joins else -CERTAIN
        return TOKEN if max(stop, join) <= -self.sure else self.weigh_gap(place, ids, stop, join)

    cdef int weigh_gap(
        self, const Place* place, const int32_t* ids, int32_t stop, int32_t join
    ) except -1 nogil:
        """Decide a gap from its local scores, with its context if they are not sure."""
        cdef const View* views = NULL
        cdef Names names
        cdef Scores context
        if min(ids[0], ids[1]) < self.cache.n_outlines:
            views = self.neighbours(place, ids)
            stop = self.cache.exact_stop(views, ids)
        if abs(stop) < self.sure or abs(join) < self.sure:
            features.clear(&names)
            features.gap_context_features(
                &names, views if views else self.neighbours(place, ids),
                self.chunks[ids[0]].word_class, self.chunks[ids[1]].word_class,
            )
            context = self.cache.score(&names)
            stop += context.stop
            join += context.join
        if stop > 0 and self.is_english and english.forbids_end(self.gap_at(ids)):
            return TOKEN
        return NO_BOUNDARY if join > 0 else SENTENCE if stop > 0 else TOKEN

    cdef inline english.Gap gap_at(self, const int32_t* ids) noexcept nogil:
        return english.Gap(
            &self.chunks[(ids - 1)[0]].edges, &self.chunks[ids[0]].edges,
            &self.chunks[ids[1]].edges, &self.chunks[ids[2]].edges, False, False
        )

    cdef Verdict judge_gap(self, const Place* place, const int32_t* ids) noexcept nogil:
        """Apply the rules to the gap after a chunk."""
        cdef const Chunk* left = &self.chunks[ids[0]]
        cdef const Chunk* right = &self.chunks[ids[1]]
        cdef bint is_joined
        self.needs_rules = False
        if self.by_line:
            return UNDECIDED
        cdef Verdict trailing = judge_trailing(
            left.marks, right.marks, not place[2].name.size, &self.trail
        )
        cdef bint ends_short_line = place[1].starts_line and right.marks & STARTS_CAPITAL and (
            not self.trail.is_whole_sentence and follows_short_line(self.scanner, &place[1])
        )
        self.is_ending = self.trail.has_end_mark
        if not self.is_english:
            is_joined = left.join_after + right.join_before > 0
            if ends_short_line and not is_joined and left.stop_after != -CERTAIN:
                return YES
            return judge_marks(left.marks, right.marks) if trailing == UNDECIDED else trailing
        cdef english.Gap gap = self.gap_at(ids)
        gap.has_line_break, gap.ends_short_line = place[1].starts_line, ends_short_line
        cdef Verdict verdict = english.judge_end(gap, &self.sentence)
        self.needs_rules = english.is_starting(self.sentence)
        self.is_ending |= self.sentence.has_ended
        return trailing if trailing == NO or verdict == UNDECIDED else verdict

    cdef int site_boundary(
        self, const Place* place, const int32_t* ids, const Site* site, bint is_last
    ) except -1 nogil:
        cdef Names names
        features.clear(&names)
        features.inner_context_features(&names, self.neighbours(place, ids), site.at, is_last)
        cdef Scores context = self.cache.score(&names)
        return inner_boundary(
            site.cut + context.cut, site.clitic + context.clitic, site.stop + context.stop
        )

    cdef Py_ssize_t expansion(
        self, const Place* place, const int32_t* ids, Offsets start, Offsets end, int after
    ) except -2 nogil:
        """Return the sentence of `fused_words` that this part of the chunk stands for, or -1."""
        cdef View chunk = self.cache.view(ids[0])
        cdef Bytes piece = Bytes(chunk.text.start + start.folded, chunk.text.start + end.folded)
        cdef char room[2 * MAX_SPAN]
        cdef Bytes form = features.fused_form(room, piece, self.boundary, after)
        cdef int32_t index = self.cache.find_fused(form)
        if index < 0 or WORD in (self.boundary, after) and form.start == piece.start:
            return -1
        cdef Names names
        features.clear(&names)
        features.fusion_features(&names, self.neighbours(place, ids), form, piece)
        if self.cache.score(&names).cut <= 0:
            return -1
        cdef const char* shape = chunk.shape.start + start.shape
        return 3 * index + (0 if shape[0] != c"X" else 2 if shape[1] == c"X" else 1)

    cdef const View* neighbours(self, const Place* place, const int32_t* ids) except NULL nogil:
        cdef int i
        for i in range(N_NEIGHBOURS):
            if ids[i - CURRENT] < self.cache.n_outlines:
                self.cache.read_view(place + i - CURRENT, &self.views[i], self.rooms[i])
            else:
                self.views[i] = self.cache.view(ids[i - CURRENT])
        return self.views

    # Writing words

    cdef int write_plain(self, const Place* place, const int32_t* ids, int n) except -1 nogil:
        """Write the words of n plain chunks, and return n."""
        cdef const Place* last = place + n - 1
        cdef Py_ssize_t i = 0, size = last.name.data + last.name.size - place.name.data
        cdef Pen pen
        open_pen(&pen, self.out, n * (1 + MAX_MARKS), size)
        while i < n:
            i += write_until_doubt(
                &pen, place + i, place + i if self.needs_rules else last, ids + i,
                self.cache.plain.frames.data(), self.cache.bounds.data(), self.sure
            )
            self.boundary = self.gap_boundary(place + i - 1, ids + i - 1)
            if self.boundary == SENTENCE:
                self.out.batch.sentence_starts.push_back(pen.n_words)
                self.start_sentence()
        resize(self.out, pen.n_words)
        return n

    cdef int write_chunk(self, const Place* place, const int32_t* ids) except -1 nogil:
        cdef Chunk* chunk = &self.chunks[ids[0]]
        cdef int boundary, after = self.gap_boundary(place, ids)
        if not (chunk.n_sites | chunk.may_be_fused) and self.boundary == after == TOKEN:
            self.write_word(place.name.data, place.name.size)  # as most chunks are
            self.add_id(&chunk.last_piece, 0)
            return self.out.add_span(place.start, place.end, chunk.flags)
        cdef bint is_last = after == SENTENCE or self.is_ending
        cdef Offsets start = Offsets(0, 0, 1, 1)
        cdef Site* site
        cdef int64_t i
        for i in range(chunk.first_site, chunk.first_site + chunk.n_sites):
            site = &self.cache.sites[i]
            boundary = site.boundary
            if boundary == UNSURE:
                boundary = self.site_boundary(place, ids, site, is_last)
            elif boundary == AT_END:
                boundary = TOKEN if is_last else NO_BOUNDARY
            elif boundary == AFTER_CUT:
                boundary = TOKEN if site.at.character == start.character + 1 else NO_BOUNDARY
            if boundary == SENTENCE and self.by_line:
                boundary = TOKEN
            elif boundary == WORD and self.is_english:
                if english.is_whole_word(self.chunks[(ids - 1)[0]].edges, chunk.edges) or (
                    c"A" <= place.name.data[site.at.byte] <= c"Z"
                    and english.is_acronym(place, site.at.byte, self.chunks[(ids - 1)[0]].edges)
                ):
                    boundary = NO_BOUNDARY
            if boundary != NO_BOUNDARY:
                self.write_piece(place, ids, start, site.at, boundary, &site.piece)
                start = site.at
        cdef Offsets end = Offsets(place.name.size, place.end - place.start, chunk.text_size - 1, 0)
        return self.write_piece(place, ids, start, end, after, &chunk.last_piece)

    cdef inline int write_piece(
        self, const Place* place, const int32_t* ids, Offsets start, Offsets end, int after,
        CutWord* piece
    ) except -1 nogil:
        cdef const char* data = place.name.data + start.byte
        cdef Py_ssize_t size = end.byte - start.byte, expansion = -1
        cdef int64_t first = place.start + start.character, last = place.start + end.character
        cdef uint8_t flags
        if (
            self.chunks[ids[0]].may_be_fused
            and min(self.boundary, after) >= TOKEN - self.has_affixes
        ):
            expansion = self.expansion(place, ids, start, end, after)
        if expansion >= 0:
            self.write_fused(expansion, first, last)
        elif self.boundary == NO_BOUNDARY:
            # Whatever whitespace the text has inside a word, the tagger sees one space.
            self.extend_word(b" ", 1)
            self.extend_word(data, size)
            self.out.word_ends[self.out.word_ends.size() - 1] = last
        else:
            self.write_word(data, size)
            self.add_id(piece, start.byte)
            flags = self.chunks[ids[0]].flags | CONTINUES * (self.boundary == WORD)
            self.out.add_span(first, last, flags)
        if after == SENTENCE:
            self.out.batch.end_sentence()
            self.start_sentence()
        self.boundary = after
        return 0

    cdef inline int write_word(self, const char* data, Py_ssize_t size) except -1 nogil:
        cdef char* out = self.out.batch.room(size)
        copy_short(out, data, size)
        return self.out.batch.end_token(out + size)

    cdef int extend_word(self, const char* data, Py_ssize_t size) except -1 nogil:
        cdef char* out = <char*>memcpy(self.out.batch.room(size), data, size)
        self.out.batch.token_starts.pop_back()
        self.out.batch.word_ids.pop_back()
        if self.unnumbered.size() and self.unnumbered.back().token == self.out.batch.count_tokens():
            self.unnumbered.pop_back()
        self.add_id(NULL, 0)
        return self.out.batch.end_token(out + size)

    cdef inline int add_id(self, CutWord* piece, int32_t start) except -1 nogil:
        """Give the next token its word's id, at once if the piece has been cut so before."""
        if piece and piece.start == start:
            self.out.batch.word_ids.push_back(piece.word)
        else:
            self.unnumbered.push_back(Unnumbered(self.out.batch.word_ids.size(), piece, start))
            self.out.batch.word_ids.push_back(0)
        return 0

    cdef int number_words(self) except -1 nogil:
        cdef Name[GROUP] names
        cdef const Unnumbered* group = self.unnumbered.data()
        cdef const Unnumbered* end = group + self.unnumbered.size()
        cdef Py_ssize_t i, n, token
        while group < end:
            n = min(end - group, GROUP)
            for i in range(n):
                token = group[i].token
                names[i] = name_at(self.out.batch.token(token), self.out.batch.token_size(token))
                self.vocab.words.prefetch_slot(&names[i])
            for i in range(n):
                word_id = self.vocab.intern(&names[i])
                self.out.batch.word_ids[group[i].token] = word_id
                if group[i].piece:
                    group[i].piece[0] = CutWord(group[i].start, word_id)
            group += n
        self.unnumbered.clear()
        return 0

    cdef int write_fused(self, Py_ssize_t expansion, int64_t start, int64_t end) except -1 nogil:
        cdef Py_ssize_t i, first = self.fused_words.sentence_starts[expansion]
        cdef bint continues = self.boundary == WORD
        cdef const char* word
        for i in range(first, self.fused_words.sentence_starts[expansion + 1]):
            word = self.fused_words.token(i)
            if continues and word[0] == c"\t":  # the end of the stem
                self.extend_word(word + 1, self.fused_words.token_size(i) - 1)
                (&self.out.flags.back())[0] |= IS_FUSED
            else:
                self.write_word(word, self.fused_words.token_size(i))
                self.add_id(NULL, 0)
                self.out.add_span(start, end, MAY_DIFFER | IS_FUSED | CONTINUES * continues)
            continues = True
        return 0


cdef Py_ssize_t write_until_doubt(
    Pen* shared, const Place* place, const Place* last, const int32_t* ids, const Frame* frames,
    const GapBounds* bounds, int32_t sure
) noexcept nogil:
    """Write plain chunks up to `last`, or to a gap that may end a sentence. Return their number."""
    cdef const Place* first = place
    cdef Pen pen = shared[0]  # which can stay in registers
    while True:
        copy_short(pen.text + pen.size, place.name.data, place.name.size)
        if place.frame:
            add_framed(&pen, place, frames + place.frame)
        else:
            add_word(&pen, place.name.size, place.word, place.start, place.end)
        if place == last or bounds[ids[0]].after + bounds[ids[1]].before > -sure or (
            place[1].starts_line
        ):
            shared.size, shared.n_words = pen.size, pen.n_words
            return place + 1 - first
        place, ids = place + 1, ids + 1


cdef inline void add_framed(Pen* pen, const Place* place, const Frame* frame) noexcept nogil:
    """Add a word and its marks."""
    cdef int64_t k, start = place.start, end = place.end - frame.length_after
    cdef Mark mark
    if frame.n_before:
        add_word(pen, frame.n_before, frame.opening.word, start, start + 1)
        start += 1
    add_word(pen, place.name.size - frame.n_before - frame.n_after, place.word, start, end)
    for k in range(frame.n_marks_after):
        mark = frame.closing[k]
        pen.flags[pen.n_words] = mark.flags
        add_word(pen, mark.size, mark.word, end, end + mark.length)
        end += mark.length


cdef inline int open_pen(
    Pen* pen, Segmented words, Py_ssize_t n_words, Py_ssize_t size
) except -1 nogil:
    """Make room for so many more words and bytes. Afterwards, `resize` to the pen's number."""
    words.batch.room(size)
    pen.n_words, pen.size = words.batch.count_tokens(), words.batch.token_starts.back()
    resize(words, pen.n_words + n_words)
    pen.text, pen.text_ends = words.batch.text.data(), words.batch.token_starts.data() + 1
    pen.starts, pen.ends = words.word_starts.data(), words.word_ends.data()
    pen.ids, pen.flags = words.batch.word_ids.data(), words.flags.data()
    return 0


cdef inline void add_word(
    Pen* pen, Py_ssize_t size, int32_t word, int64_t start, int64_t end
) noexcept nogil:
    """Add a word whose text has been written."""
    cdef Py_ssize_t i = pen.n_words
    pen.size, pen.n_words = pen.size + size, i + 1
    pen.text_ends[i], pen.ids[i], pen.starts[i], pen.ends[i] = pen.size, word, start, end


cdef inline int resize(Segmented words, Py_ssize_t n_words) except -1 nogil:
    words.batch.token_starts.resize(n_words + 1)
    words.batch.word_ids.resize(n_words)
    words.word_starts.resize(n_words)
    words.word_ends.resize(n_words)
    words.flags.resize(n_words)
    return 0


cdef inline void swap_words(Segmented one, Segmented other) noexcept nogil:
    """Exchange the contents, since exchanging the objects would need the GIL."""
    one.batch.text.swap(other.batch.text)
    one.batch.token_starts.swap(other.batch.token_starts)
    one.batch.sentence_starts.swap(other.batch.sentence_starts)
    one.batch.word_ids.swap(other.batch.word_ids)
    one.word_starts.swap(other.word_starts)
    one.word_ends.swap(other.word_ends)
    one.flags.swap(other.flags)
