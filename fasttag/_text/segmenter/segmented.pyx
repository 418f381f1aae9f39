"""What segmenting gives: a batch of words, and their offsets in arrays."""

import numpy as np

from fasttag._text.layers import PHRASE_LABELS

cimport cython
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memmove
from libcpp.algorithm cimport lower_bound

from fasttag._core.arrays cimport to_array
from fasttag._core.indexes cimport copy_short
from fasttag._core.platform cimport LOW_BYTES, prefetch
from fasttag._core.utf8 cimport (
    is_short_word, max_utf8_size, read_character, read_word, write_short_word, write_text
)
from fasttag._text.batch cimport IS_MARKUP, Column, Spans

cdef extern from "Python.h":
    bint Py_UNICODE_ISALNUM(Py_UCS4 code)

# A place in a text, in its UTF-8 and in code points.
cdef struct Cursor:
    const char* byte
    int64_t position

cdef enum:
    MIN_ROOM = 256
    MAX_SPARE_ROOM = 4096  # words

# The last result that was dropped is emptied and kept, since a new one allocates a dozen arrays.
cdef Segmented spare = None


@cython.final
cdef class Segmented:
    """The sentences of one or more texts. Offsets count code points from the start of each."""

    def __cinit__(self, source):
        self.source = source
        self.batch = TokenBatch.__new__(TokenBatch)
        self.batch.is_raw_text = True

    @property
    def starts(self):
        return to_array(self.word_starts.data(), self.word_starts.size(), np.int64)

    @property
    def ends(self):
        return to_array(self.word_ends.data(), self.word_ends.size(), np.int64)

    @property
    def continues(self):
        """For each word, whether it belongs to the same multiword token as the word before.

        Such a token is the text from its first word's start to its last word's end.
        """
        cdef bytes flags = (<char*>self.flags.data())[:self.flags.size()]
        return np.frombuffer(flags, np.uint8) & CONTINUES != 0

    @property
    def text_offsets(self):
        """Text i is the sentences from text_offsets[i] to text_offsets[i + 1]."""
        return to_array(self.batch.text_starts.data(), self.batch.text_starts.size(), np.int64)

    def span_texts(self, Spans spans not None):
        """Return a batch of the spans' texts, by sentence. The source must be a batch."""
        cdef TokenBatch texts = <TokenBatch?>self.source, result = TokenBatch()
        cdef Cursor start, end
        cdef Py_ssize_t text, span
        if spans.sentence_starts.size() != self.batch.sentence_starts.size():
            raise ValueError("these spans are another batch's")
        with nogil:
            for text in range(texts.count_tokens()):
                start = Cursor(texts.token(text), 0)
                for span in range(
                    spans.sentence_starts[self.batch.text_starts[text]],
                    spans.sentence_starts[self.batch.text_starts[text + 1]],
                ):
                    advance(&start, self.word_starts[spans.first_tokens[span]], texts, text)
                    end = start
                    advance(&end, self.word_ends[spans.stop_tokens[span] - 1], texts, text)
                    result.add_token(start.byte, end.byte - start.byte)
        result.sentence_starts = spans.sentence_starts
        return result

    def set_offsets(self, const int64_t[::1] starts not None, const int64_t[::1] ends not None):
        """Give offsets to words that no segmenter cut."""
        cdef Py_ssize_t n = self.batch.count_tokens()
        if starts.shape[0] != n or ends.shape[0] != n:
            raise ValueError("there must be a start and an end for each word")
        self.word_starts.assign(<int64_t*>&starts[0], <int64_t*>&starts[0] + n)
        self.word_ends.assign(<int64_t*>&ends[0], <int64_t*>&ends[0] + n)

    def spell(
        self, Spans spans not None, Column tags, bint is_text, Column upos=None, list names=None
    ):
        """Return a batch, by sentence, of each span's tags or, with None, its words.

        A space stands between tokens. If `is_text`, it stands only where the text has one, or where
        changed words would run together. A proper noun beside other tokens stays as it is written,
        and so does each span of `names` that is not a phrase and lies wholly inside. Marks of
        emphasis inside a span are left out.
        """
        cdef TokenBatch batch = self.batch, items = TokenBatch()
        cdef Py_ssize_t i, token, first, stop, size, kept_until, n_tokens = batch.count_tokens()
        if tags is not None and tags.size != n_tokens or upos is not None and upos.size != n_tokens:
            raise ValueError("there must be a tag for each word")
        cdef bint has_offsets = is_text and <Py_ssize_t>self.word_starts.size() == n_tokens
        cdef bint hides_marks = is_text and batch.is_raw_text and batch.has_markup
        cdef bint is_changed = False, was_changed, is_joined
        cdef char* out
        cdef char* start
        cdef char* end
        cdef const char* word
        cdef Py_ssize_t word_size
        names = [x for x in names or () if not PHRASE_LABELS.issuperset(filter(None, x.kinds.tags))]
        items.token_starts.reserve(spans.first_tokens.size() + 1)
        for i in range(<Py_ssize_t>spans.first_tokens.size()):
            first, stop, size, kept_until = spans.first_tokens[i], spans.stop_tokens[i], 0, 0
            if stop > n_tokens:
                raise ValueError("these spans are another batch's")
            is_joined = True
            for token in range(first, stop):
                if token > first and has_offsets:
                    is_joined &= self.word_ends[token - 1] == self.word_starts[token]
                if hides_marks and first < token < stop - 1 and (
                    batch.lexemes[token].flags & IS_MARKUP
                ):
                    continue
                if names:
                    kept_until = max(kept_until, end_of_name(names, token, stop))
                word, word_size = batch.token(token), batch.token_size(token)
                tag = None if tags is None or token < kept_until else str(tags.at(token))
                out = items.room(size + 1 + word_size + (0 if tag is None else max_utf8_size(tag)))
                out[size], was_changed, is_changed = c" ", is_changed, tag is not None
                start = end = out + size + (token > first)
                if is_changed:
                    end = (
                        write_short_word(start, tag) if is_short_word(<PyObject*>tag)
                        else write_text(start, tag)
                    )
                if is_changed and is_text and stop - first > 1:
                    is_changed = end - start != word_size or differ(start, word, word_size)
                    if is_changed and upos is not None and upos.at(token) == "PROPN":
                        is_changed, tag = False, None
                if tag is None:
                    copy_short(start, word, word_size)
                    end = start + word_size
                size = end - out
                if token > first and has_offsets and is_joined and not (
                    (was_changed or is_changed) and would_merge(out, start, end)
                ):
                    memmove(start - 1, start, end - start)
                    size -= 1
                is_joined = True
            items.end_token(items.room(size) + size)
        items.sentence_starts = spans.sentence_starts
        return items

    cdef Segmented one_text(self, Py_ssize_t index, str text):
        """Copy what belongs to one of the texts, so that it keeps none of the others alive."""
        cdef Segmented part = Segmented.__new__(Segmented, text)
        cdef Py_ssize_t first = self.batch.text_starts[index]
        cdef Py_ssize_t stop = self.batch.text_starts[index + 1]
        part.batch, part.ready = self.batch.slice(first, stop), self.ready
        first, stop = self.batch.sentence_starts[first], self.batch.sentence_starts[stop]
        part.word_starts.assign(self.word_starts.data() + first, self.word_starts.data() + stop)
        part.word_ends.assign(self.word_ends.data() + first, self.word_ends.data() + stop)
        part.flags.assign(self.flags.data() + first, self.flags.data() + stop)
        return part

    cdef PyObject** list_strings(self) except NULL:
        """Return the batch's `strings`. The rare ones are listed with no branch, and made last."""
        cdef TokenBatch batch = self.batch
        cdef Py_ssize_t i, n_rare = 0, n = batch.count_tokens()
        batch.strings.resize(2 * n + 1)
        cdef PyObject** strings = batch.strings.data()
        cdef PyObject** shared = PySequence_Fast_ITEMS(self.ready.strings)
        cdef Py_ssize_t* rare = <Py_ssize_t*>strings + n  # in the spare half
        cdef const int32_t* ids = batch.word_ids.data()
        cdef const uint8_t* flags = self.flags.data()
        cdef uint32_t word, may_differ, n_shared = len(self.ready.strings) - 1
        for i in range(n):
            word, may_differ = ids[i], flags[i] & MAY_DIFFER != 0
            strings[i], rare[n_rare] = shared[min(word | -may_differ, n_shared)], i
            n_rare += word & may_differ - 1 >= n_shared
            prefetch(strings[i])
        cdef list made = PyList_New(n_rare)
        for i in range(n_rare):
            text = read_word(batch.token(rare[i]), batch.token_size(rare[i]))
            Py_INCREF(text)
            PyList_SET_ITEM(made, i, text)
            strings[rare[i]] = <PyObject*>text
        batch.rare_strings = made
        return strings


cdef Segmented new_segmented(source, Py_ssize_t n_words):
    """Return an empty result with room for so many words, and for not many more."""
    global spare
    cdef Segmented words = spare
    if words is None or <Py_ssize_t>words.word_starts.capacity() > 4 * n_words + MIN_ROOM:
        words = Segmented.__new__(Segmented, source)
    words.source, spare = source, None
    words.batch.word_ids.reserve(n_words)
    words.batch.token_starts.reserve(n_words)
    words.word_starts.reserve(n_words)
    words.word_ends.reserve(n_words)
    words.flags.reserve(n_words)
    return words


cdef void recycle(Segmented words) noexcept:
    """Keep a small result for `new_segmented`, if nothing else refers to its parts."""
    global spare
    if (
        is_unshared(<PyObject*>words.batch) and is_unshared(<PyObject*>words.batch.columns)
        and max(words.word_starts.capacity(), words.batch.text.capacity() // 8) <= MAX_SPARE_ROOM
    ):
        words.source = words.ready = words.batch.spans = words.batch.rare_strings = None
        words.batch.columns.clear()
        words.batch.clear()
        words.batch.word_ids.clear()
        words.word_starts.clear()
        words.word_ends.clear()
        words.flags.clear()
        words.batch.is_raw_text, words.batch.turn, spare = True, None, words


cdef inline void advance(
    Cursor* cursor, int64_t position, TokenBatch texts, Py_ssize_t text
) noexcept nogil:
    while cursor.position < position:
        read_character(&cursor.byte, texts.token(text + 1))
        cursor.position += 1


cdef Py_ssize_t end_of_name(list layers, int64_t token, int64_t limit) except -1:
    """Return where a name that starts at this token ends, or 0 if none does by the limit."""
    cdef Spans spans
    cdef int64_t* firsts
    cdef size_t i
    cdef Py_ssize_t end = 0
    for spans in layers:
        firsts = spans.first_tokens.data()
        i = lower_bound(firsts, firsts + spans.first_tokens.size(), token) - firsts
        if i < spans.first_tokens.size() and firsts[i] == token and spans.stop_tokens[i] <= limit:
            end = end if spans.kinds.at(i) in PHRASE_LABELS else max(end, spans.stop_tokens[i])
    return end


cdef inline bint differ(const char* one, const char* other, Py_ssize_t size) noexcept:
    """Compare padded texts. Most need no call."""
    cdef uint64_t[2] heads
    if size > 8:
        return memcmp(one, other, size) != 0
    memcpy(&heads[0], one, 8)
    memcpy(&heads[1], other, 8)
    return (heads[0] ^ heads[1]) & LOW_BYTES[size] != 0


cdef bint would_merge(const char* begin, const char* start, const char* end) noexcept:
    """Return whether there is a letter or digit on each side of the space before `start`."""
    cdef const char* last = start - 2
    if last < begin or start == end:
        return False
    while last > begin and last[0] & 0xC0 == 0x80:
        last -= 1
    return Py_UNICODE_ISALNUM(read_character(&last, end)) and (
        Py_UNICODE_ISALNUM(read_character(&start, end))
    )
