"""A thread's vocabulary, which gives each distinct word an id.

A word is hashed and folded here, once. The segmenter and every stage keep what they know of it by
its id, and all of that counts against one budget. When the budget is spent the vocabulary is
emptied, and its new epoch tells each cache to start again.

A model may bring words ready, with what each stage knows of them. They have the first ids in every
thread, and are never emptied.
"""

from itertools import count

import numpy as np

from fasttag._core.model_file import get_array, require
from fasttag._text.batch import zipped
from fasttag._text.folding import fold, is_html_tag, normal_form

cimport cython
from libc.stdint cimport UINT16_MAX, uint32_t, uint64_t
from libc.string cimport memcpy

from fasttag._core.indexes cimport NAME_PADDING, NameSlot, Probe, has_found, name_at, start_probe
from fasttag._core.platform cimport (
    HUGE_PAGE, MANY_TOKENS, TOKEN_WORK, count_work, prefer_huge_pages, prefetch, round_up
)
from fasttag._core.utf8 cimport (
    Py_UNICODE_ISALPHA, Py_UNICODE_ISDECIMAL, Py_UNICODE_ISLOWER, Py_UNICODE_ISUPPER,
    Py_UNICODE_TOLOWER, read_character, read_text, write_character
)
from fasttag._text.batch cimport (
    HAS_LETTERS, IS_BRACKET, IS_CAPITAL, IS_HANDLE, IS_MARKUP, IS_SMALL, SentenceInfo
)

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
    """Holds one word at a time, and gives the attributes that come from its characters.

    Saved models depend on these exact values. To improve one, add a version beside it.
    """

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


BUDGET = 128 << 20  # bytes

# Saved models depend on these: they are version 1 of the attribute `casing`.
CASINGS = [
    f"{first}, then {rest}"
    for first in ("small", "capital")
    for rest in ("no words", "no capitals", "some capitals", "mostly capitals")
]

cdef enum:
    WORD_BYTES = 112  # a word's share of the tables, which have room to grow
    # A rarer word's string would have left the cache, and is quicker to make again.
    N_STRINGS = 8192

ESCAPED_BRACKETS = ["-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"]
cdef NameIndex BRACKETS = NameIndex([*"()[]{}（）【】", *ESCAPED_BRACKETS])
cdef object epochs = count(1)


cdef class LanguageTest:
    """Tells a sentence in another language by the sum of one weight for each word."""

    cdef void weigh(self, const Name* words, Lexeme* lexemes, int n) noexcept nogil:
        """Write each word's `foreignness`."""


@cython.final
cdef class ReadyWords:
    """The words that a model brings ready. Threads share them.

    Later stages have pairs of a word and a label ready. Word i is in n_labels[i] pairs in a row,
    with its usual label first. Pair k has the tag `tags[layer][labels[k]]`.
    """

    def __init__(self, section, n_labels, labels, dict tags not None):
        """`section` is that of a `NameIndex` of the words, which each vocabulary opens."""
        self.section, self.size = section, len(n_labels)
        self.n_labels, self.labels, self.tags = n_labels, labels, tags
        sizes = get_array(section, "sizes", np.int32, shape=(self.size,), narrow=True)[:N_STRINGS]
        text = get_array(section, "text", np.uint8)[:sizes.sum()]
        self.strings = [*NameIndex.from_section({"text": text, "sizes": sizes}), None]

    def __len__(self):
        return self.size


@cython.final
cdef class Vocab:
    """Numbers words. With a budget of None it is never emptied, and has no room for records."""

    def __init__(
        self, budget=BUDGET, LanguageTest language_test=None, ReadyWords ready=None, foreignness=()
    ):
        """`foreignness` has the test's weights of the ready words, or of the first few."""
        self.words, self.variants = NameIndex(), NameIndex()
        self.language_test, self.ready = language_test, ready
        if ready is not None:
            self._add_ready_words(np.asarray(foreignness, np.int16)[:len(ready)])
        self.epoch = next(epochs)
        self.budget = 1ULL << 62 if budget is None else budget
        if budget is not None:
            self.lexemes.reserve(MANY_WORDS)  # room that costs nothing until it is used
            self.words.starts.reserve(MANY_WORDS)
            self.memory = np.empty(budget + 2 * HUGE_PAGE, np.int8)  # only what is used is resident
            self.records = <char*>round_up(self.memory.ctypes.data, HUGE_PAGE)
            prefer_huge_pages(self.records, budget)

    def __len__(self):
        return self.words.size()

    cpdef bint is_oversized(self) noexcept:
        """Return whether some huge word has left a buffer that is not worth keeping."""
        return max(self.words.text.capacity(), self.variants.text.capacity()) > 1 << 25

    def number(self, TokenBatch batch not None):
        """Read a batch, and return the id of each token and the casing of each sentence."""
        self.read(batch)
        casings = np.array([info.casing for info in batch.sentence_info], np.int32)
        return batch.word_numbers(), casings

    def foreignness(self):
        """Return each word's weight in the test of language."""
        self._weigh_new_words()
        return np.array([lexeme.foreignness for lexeme in self.lexemes], np.int16)

    cdef int make_room(self, Py_ssize_t n_bytes) except -1 nogil:
        """Empty the vocabulary, unless the budget has room for so many bytes more."""
        if self.n_bytes + n_bytes > self.budget:
            self.empty()
            if n_bytes > self.budget:
                with gil:
                    raise MemoryError("the model's records are too large for the vocabulary")
        return 0

    cdef int empty(self) except -1 nogil:
        self.words.truncate(self.n_ready)
        self.variants.reset(0)
        self.lexemes.resize(self.n_ready)
        self.variant_ids.clear()
        self.n_bytes = self.records_size = 0
        self.n_weighed = min(self.n_weighed, self.n_ready)
        with gil:
            self.epoch = next(epochs)
        return 0

    cdef _add_ready_words(self, const int16_t[::1] foreignness):
        self.words = NameIndex.from_section(self.ready.section)
        self.n_ready, self.n_weighed = self.words.size(), foreignness.shape[0]
        self.lexemes.reserve(2 * self.n_ready)
        cdef Name word
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.n_ready):
                word = self.word(i)
                self.lexemes.push_back(lexeme_of(&word, False))
        for i in range(self.n_weighed):
            self.lexemes[i].foreignness = foreignness[i]

    cdef int read_once(self, TokenBatch batch) except -1:
        """Read a batch, unless some vocabulary has."""
        if batch.has_lexemes():
            return 0
        if batch.count_tokens() < MANY_TOKENS:
            return self.read(batch)
        with nogil:
            return self.read(batch)

    cdef int read(self, TokenBatch batch) except -1 nogil:
        """Write the batch's ids, lexemes and sentence info."""
        cdef Py_ssize_t n, start = 0, n_tokens = batch.count_tokens()
        batch.sentence_info.clear()
        batch.word_ids.resize(n_tokens)
        batch.lexemes.resize(n_tokens)
        batch.epoch = self.epoch
        while start < n_tokens:
            n = min(n_tokens - start, MAX_BLOCK)
            count_work(&self.work, n * TOKEN_WORK)
            self.make_room(0)
            self._look_up(batch, start, n, &batch.word_ids[start])
            self._weigh_new_words()
            self._copy_lexemes(batch, start, start + n)
            start += n
        return self._describe_sentences(batch)

    cdef int describe(self, TokenBatch batch) except -1 nogil:
        """Write the lexemes and sentence info of a batch that has this vocabulary's ids."""
        self._weigh_new_words()
        batch.lexemes.resize(batch.count_tokens())
        self._copy_lexemes(batch, 0, batch.count_tokens())
        return self._describe_sentences(batch)

    cdef inline void _copy_lexemes(
        self, TokenBatch batch, Py_ssize_t start, Py_ssize_t stop
    ) noexcept nogil:
        cdef const Lexeme* known = self.lexemes.data()
        cdef const int32_t* ids = batch.word_ids.data()
        cdef Lexeme* lexemes = batch.lexemes.data()
        cdef Py_ssize_t i
        for i in range(start, stop):
            lexemes[i] = known[ids[i]]

    cdef void _weigh_new_words(self) noexcept nogil:
        cdef Name[MAX_WEIGHED] words
        cdef int i, n
        while self.language_test is not None and self.n_weighed < self.words.size():
            n = min(self.words.size() - self.n_weighed, MAX_WEIGHED)
            for i in range(n):
                words[i] = self.word(self.n_weighed + i)
            self.language_test.weigh(words, &self.lexemes[self.n_weighed], n)
            self.n_weighed += n

    cdef int _describe_sentences(self, TokenBatch batch) except -1 nogil:
        """Write the batch's `sentence_info`, from its lexemes."""
        cdef const int64_t* starts = batch.sentence_starts.data()
        cdef const Lexeme* lexemes = batch.lexemes.data()
        cdef Py_ssize_t sentence, i, n_cased, n_small, n_capitals, foreignness
        cdef int flags, sentence_flags, all_flags = 0
        cdef SentenceInfo* info
        batch.sentence_info.resize(batch.count_sentences())
        batch.has_foreign = False
        for sentence in range(batch.count_sentences()):
            n_small = n_capitals = foreignness = sentence_flags = 0
            for i in range(starts[sentence], starts[sentence + 1]):
                flags = lexemes[i].flags
                sentence_flags |= flags
                n_small += flags & IS_SMALL
                n_capitals += flags & IS_CAPITAL
                foreignness += lexemes[i].foreignness
            n_capitals //= IS_CAPITAL
            i, n_cased = starts[sentence], n_small + n_capitals
            while n_cased and not lexemes[i].flags & (IS_SMALL | IS_CAPITAL):
                i += 1
            info = &batch.sentence_info[sentence]
            info.flags = sentence_flags
            all_flags |= sentence_flags
            info.casing = casing_of(
                n_cased and lexemes[i].flags & IS_CAPITAL != 0, n_cased, n_capitals
            )
            info.is_foreign = (
                self.language_test is not None and foreignness > self.language_test.threshold
                and foreignness + weight_as_list(batch, sentence, self.language_test.comma_weight)
                > self.language_test.threshold
            )
            batch.has_foreign |= info.is_foreign
        batch.has_markup = all_flags & IS_MARKUP != 0
        return 0

    cdef const int32_t* ids_of(
        self, TokenBatch batch, Py_ssize_t start, int n, int32_t* scratch
    ) except NULL nogil:
        """Return the ids of some tokens, which are looked up again if the batch's are stale."""
        if batch.epoch == self.epoch:
            return &batch.word_ids[start]
        self._look_up(batch, start, n, scratch)
        return scratch

    cdef int32_t add(self, const Name* word) except -1 nogil:
        """Return the id of a word that is not among the folded ones."""
        if not may_fold(word.data, word.size):
            return self._add_folded(word, False)
        cdef int32_t index = self.variants.find(word)
        if index >= 0:
            return self.variant_ids[index]
        with gil:
            return self._add_variant(word)

    cdef int _look_up(
        self, TokenBatch batch, Py_ssize_t start, int n, int32_t* ids
    ) except -1 nogil:
        """Write the ids of n tokens, in sweeps so that the cache misses overlap."""
        cdef Probe[MAX_BLOCK] probes
        cdef int[MAX_BLOCK + 1] misses
        cdef const NameSlot* slots = self.words.slots.data()
        cdef const char* text = batch.text.data()
        cdef const int64_t* starts = batch.token_starts.data() + start
        cdef int shift = self.words.shift
        cdef Py_ssize_t i, n_misses = 0
        cdef Name name
        for i in range(n):
            name = name_at(text + starts[i], starts[i + 1] - starts[i])
            probes[i] = start_probe(slots, shift, name)
        for i in range(n):
            ids[i], misses[n_misses] = probes[i].slot.index, i
            n_misses += (not has_found(probes[i])) | (ids[i] < 0)
        for i in misses[:n_misses]:
            name = name_at(text + starts[i], starts[i + 1] - starts[i])
            ids[i] = self.intern(&name)
        return 0

    cdef int32_t _add_folded(self, const Name* word, bint is_markup) except -1 nogil:
        cdef Lexeme lexeme = lexeme_of(word, is_markup)
        cdef int32_t index = self.words.intern(word)
        if index == <Py_ssize_t>self.lexemes.size():
            self.lexemes.push_back(lexeme)
            self.charge(WORD_BYTES + 2 * word.size)
        return index

    cdef int32_t _add_variant(self, const Name* word) except -1:
        text = read_text(word.data, word.size)
        is_markup = is_html_tag(text)
        folded = text if is_markup else fold(text)
        if folded == text:
            return self._add_folded(word, is_markup)
        # It must not take the id of a word that would be read otherwise if it came first.
        if is_html_tag(folded) or fold(folded) != folded:
            return self._add_folded(word, False)
        cdef bytes data = folded.encode("utf-8", "surrogatepass") + bytes(NAME_PADDING)
        cdef Name name = name_at(data, len(data) - NAME_PADDING)
        self.variant_ids.push_back(self._add_folded(&name, False))
        self.variants.intern(word)
        self.charge(WORD_BYTES + 2 * word.size)
        return self.variant_ids.back()


cdef bint may_fold(const char* text, Py_ssize_t size) noexcept nogil:
    """Return whether text has a character that `fold` or `is_html_tag` might care about."""
    cdef const char* cursor = text
    cdef const char* end = text + size
    cdef uint32_t code
    cdef bint found = False
    while cursor < end:
        code = read_character(&cursor, end)
        found |= (code <= c" ") | (code == c"&") | (code == c"<")
        if code >= 0x80:
            found |= (
                code <= 0xA0 or code in (0xAD, 0xB4, 0x17F) or 0x2000 <= code < 0x2010
                or 0x2028 <= code < 0x2070 or 0xFB00 <= code < 0xFB07
                or code in (0x1680, 0x3000, 0xFEFF)
            )
    return found


cdef Lexeme lexeme_of(const Name* word, bint is_markup) noexcept nogil:
    cdef Lexeme lexeme = Lexeme(IS_MARKUP * is_markup, 0, 0)
    cdef const char* cursor = word.data
    cdef const char* end = word.data + word.size
    cdef uint32_t first = read_character(&cursor, end) if word.size else 0
    cdef char symbol = ASCII_SHAPE[first] if first < 128 else shape_of(first)
    if symbol in b"xX":
        lexeme.flags |= HAS_LETTERS | (IS_SMALL if symbol == c"x" else IS_CAPITAL)
        return lexeme
    cdef Name hashed = name_at(word.data, word.size)
    lexeme.bracket = BRACKETS.find(&hashed) + 1
    lexeme.flags |= IS_BRACKET * (lexeme.bracket > 0)
    while symbol not in b"xXc" and cursor < end:
        symbol = shape_of(read_character(&cursor, end))
    if symbol in b"xXc":
        lexeme.flags |= HAS_LETTERS | IS_HANDLE * (first == c"@")
    return lexeme


cdef Py_ssize_t weight_as_list(
    TokenBatch batch, Py_ssize_t sentence, int comma_weight
) noexcept nogil:
    """Weigh the commas and numbers of a line with no stop, such as a menu's or a doctor's.

    Its few rare words between commas are no clause of another language.
    """
    cdef Py_ssize_t i, total = 0
    cdef bint is_number, has_stop = False
    for i in range(batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]):
        is_number = c"0" <= batch.token(i)[0] <= c"9"
        total += comma_weight * (batch.token(i)[0] == c",") + comma_weight // 4 * is_number
        if not batch.lexemes[i].flags & IS_MARKUP:
            has_stop = not (is_number or batch.lexemes[i].flags & HAS_LETTERS)
            has_stop &= batch.token(i)[0] not in b"%),"
    return 0 if has_stop else total


cdef inline int casing_of(
    bint starts_with_capital, Py_ssize_t n_cased, Py_ssize_t n_capitals
) noexcept nogil:
    """Return an index into CASINGS, from the first letters of the words that have a case."""
    n_capitals -= starts_with_capital
    n_cased -= 1
    return 4 * starts_with_capital + (n_cased > 0) * (
        1 + (n_capitals > 0) + (3 * n_capitals > 2 * n_cased)
    )


@cython.final
cdef class WordValues:
    """An integer for each of a vocabulary's words, which is 0 until its owner writes it."""

    def __init__(self, Vocab vocab not None):
        self.vocab = vocab

    cdef const int32_t* words_of(
        self, TokenBatch batch, Py_ssize_t start, Py_ssize_t stop
    ) except NULL nogil:
        """Return the ids of one token or more, each of which then has a place in `values`."""
        self.vocab.make_room(0)
        self.is_new, self.epoch = self.epoch != self.vocab.epoch, self.vocab.epoch
        if self.is_new:
            self.values.clear()
        cdef const int32_t* words = &batch.word_ids[start]
        cdef Py_ssize_t i = start
        if batch.epoch != self.epoch:
            self.scratch.resize(stop - start)
            while i < stop:
                self.vocab.ids_of(batch, i, min(stop - i, MAX_BLOCK), &self.scratch[i - start])
                i += MAX_BLOCK
            words = self.scratch.data()
        if <Py_ssize_t>self.values.size() < self.vocab.words.size():
            self.values.resize(self.vocab.words.size() + MAX_BLOCK)
        return words


cdef enum:
    SLOT_BYTES = 24  # a record's share of the tables
    MAX_TAG_NUMBERS = 1 << 16


@cython.final
cdef class Directory:
    """Several caches share a row for each word, so a rare word costs them one cache miss in all."""


@cython.final
cdef class WordCache:
    """Finds a stage's record of each word, and gives room for new ones.

    A later stage has a record for each word with each set of the tags that it reads. So a template
    that reads an earlier layer costs what one that reads a suffix does.

    `values_of` turns a tuple of tags, one for each of `layers`, into `n_values` integers. With each
    new record, its owner may take up to `extra_bytes` more from the vocabulary.
    """

    def __init__(
        self,
        Vocab vocab not None,
        Py_ssize_t record_size,
        tuple layers,
        values_of,
        int n_values,
        Py_ssize_t extra_bytes=0,
    ):
        self.vocab, self.record_size, self.extra_bytes = vocab, record_size, extra_bytes
        self.alignment = min(record_size & -record_size, 64)
        self.layers, self.values_of, self.n_values = layers, values_of, n_values
        self.others, self.tag_numbers, self.tag_lists = KeyIndex(), {}, [None] * len(layers)
        if vocab.directory is None or (<Directory>vocab.directory).n_columns == N_COLUMNS:
            vocab.directory = Directory()
        self.directory = vocab.directory
        self.own = self.directory.n_columns
        self.directory.n_columns += 1
        self.ready_memory = vocab.records
        self.ready_offsets, self.ready_tags = np.empty(0, np.int32), []

    cdef int set_ready(self, char* memory, offsets) except -1:
        """Take the even offset, or -1, of the record of each of the first ready words.

        If the stage reads tags, these are for the first ready pairs of a word and a label.
        """
        ready = self.vocab.ready
        if ready is None:
            return 0
        require(set(self.layers) <= set(ready.tags), "its ready words lack a layer")
        n_ready = len(ready.labels if self.layers else ready)
        require(len(offsets) <= n_ready, "it has more ready records than ready words")
        self.ready_memory, self.ready_offsets = memory, offsets
        self.n_ready_labels, self.ready_labels = ready.n_labels, ready.labels
        n_labels = len(next(iter(ready.tags.values())))
        self.ready_tags = list(zip(*map(ready.tags.get, self.layers))) or [()] * n_labels
        self._number_tags(self.ready_tags)
        self.ready_numbers = self.numbers
        return 0

    cdef int set_batch(self, TokenBatch batch) except -1:
        """Work on this batch, or on none, and number the tuples of tags that it has."""
        self.batch, self.column = batch, None
        if batch is None or not self.layers:
            return 0
        cdef Column column, first = None
        cdef bint share_ids = True, is_known = True
        cdef Py_ssize_t i
        for i in range(len(self.layers)):
            column = batch.columns[self.layers[i]]
            first = column if i == 0 else first
            if column.size != batch.count_tokens():
                raise ValueError("a column must have one of its tags for each token")
            share_ids &= column.memory is first.memory
            is_known &= column.tags is self.tag_lists[i]
        self.column = first
        if share_ids and is_known and len(first.tags) == <Py_ssize_t>self.numbers.size():
            return 0
        columns = [batch.columns[layer] for layer in self.layers]
        if share_ids:
            self.tag_lists = [column.tags for column in columns]
            return self._number_tags(zip(*self.tag_lists))
        self.column, self.tag_lists = zipped(columns), [None] * len(columns)
        return self._number_tags(self.column.tags)

    cdef int find(self, Py_ssize_t start, int n, char** records) except -1 nogil:
        """Point at the records of n tokens, and return how many are in `new_records`."""
        cdef int32_t[MAX_BLOCK] scratch
        cdef const int32_t* ids = NULL
        if self.column is not None:
            ids = self.column.values + start
        return self._find(self._words_at(start, n, scratch), ids, n, records)

    cdef int find_some(
        self, Py_ssize_t start, const int32_t* chosen, int n, char** records
    ) except -1 nogil:
        """Do as `find` does for the tagged tokens that lie so far after `start`, in order."""
        cdef int32_t[MAX_BLOCK] scratch, words, ids
        cdef const int32_t* all_words = self._words_at(start, chosen[n - 1] + 1, scratch)
        cdef const int32_t* all_ids = self.column.values + start
        cdef Py_ssize_t i
        for i in range(n):
            words[i], ids[i] = all_words[chosen[i]], all_ids[chosen[i]]
        return self._find(words, ids, n, records)

    cdef inline const int32_t* _words_at(
        self, Py_ssize_t start, int n, int32_t* scratch
    ) except NULL nogil:
        """Return the ids of n tokens' words, and make room for a record of each."""
        self.vocab.make_room(n * (self.record_size + self.alignment + self.extra_bytes))
        if self.epoch != self.vocab.epoch:
            self._start_epoch()
        cdef const int32_t* words = self.vocab.ids_of(self.batch, start, n, scratch)
        if <Py_ssize_t>self.directory.rows.size() < self.vocab.words.size():
            self.directory.rows.resize(self.vocab.words.size())
        return words

    cdef int _find(
        self, const int32_t* words, const int32_t* ids, Py_ssize_t n, char** records
    ) except -1 nogil:
        """`ids` are the tokens' in the column, or NULL if there is none."""
        cdef const FirstRecords* rows = self.directory.rows.data()
        cdef const int32_t* numbers = self.numbers.data()
        cdef int[MAX_BLOCK + 1] misses
        cdef char* bases[2]
        cdef char* record
        cdef Py_ssize_t i, k, n_misses = 0, own = self.own
        cdef int n_new = 0
        cdef int32_t offset
        bases[0], bases[1] = self.vocab.records, self.ready_memory - 1  # as its offsets are odd
        for i in range(n):
            prefetch(rows + words[i])
        for i in range(n):
            offset = rows[words[i]].offsets[own]
            record = records[i] = bases[offset & 1] + offset
            prefetch(record)
            misses[n_misses] = i
            n_misses += rows[words[i]].tags[own] != 1 + (numbers[ids[i]] if ids else 0)
        for k in range(n_misses if ids else 0):
            i = misses[k]
            prefetch(self.others.home(key_of(words[i], numbers[ids[i]])))
        for k in range(n_misses):
            i = misses[k]
            offset = self._add(words[i], numbers[ids[i]] if ids else 0, &n_new)
            record = records[i] = bases[offset & 1] + offset
            prefetch(record)
        return n_new

    cdef int _start_epoch(self) except -1 nogil:
        """Forget every record but the ready ones."""
        cdef Py_ssize_t word, pair = 0, stop, n_pairs = self.ready_offsets.shape[0]
        for word in range(<Py_ssize_t>self.directory.rows.size() if self.epoch else 0):
            self.directory.rows[word].tags[self.own] = 0
        self.directory.rows.reserve(max(2 * self.vocab.n_ready, MANY_WORDS))
        self.directory.rows.resize(max(<Py_ssize_t>self.directory.rows.size(), self.vocab.n_ready))
        self.epoch, word = self.vocab.epoch, 0
        self.others.clear(0)
        self.others.reserve(n_pairs // 8 if self.n_values else 0)
        cdef int32_t tags
        while pair < n_pairs:
            stop = min(pair + (self.n_ready_labels[word] if self.n_values else 1), n_pairs)
            for pair in range(pair, stop):
                if self.ready_offsets[pair] >= 0:
                    tags = self.ready_numbers[self.ready_labels[pair]] if self.n_values else 0
                    self._put(word, tags, self.ready_offsets[pair] + 1)
            word, pair = word + 1, stop
        return 0

    cdef int _number_tags(self, tag_tuples) except -1:
        if len(self.tag_numbers) > MAX_TAG_NUMBERS + len(self.ready_tags):
            self.tag_numbers.clear()
            self.values.clear()
            self.vocab.empty()
            self._number_tags(self.ready_tags)
        self.numbers.clear()
        for tags in tag_tuples:
            values = tuple(self.values_of(tags))
            if values not in self.tag_numbers:
                self.tag_numbers[values] = len(self.tag_numbers)
                for value in values:
                    self.values.push_back(value)
            self.numbers.push_back(self.tag_numbers[values])
        return 0

    cdef inline int32_t _add(self, int32_t word, int32_t tags, int* n_new) except -1 nogil:
        """Return the offset of a record that was not its word's first, or is new."""
        cdef const FirstRecords* first = &self.directory.rows[word]
        cdef int32_t first_tags = first.tags[self.own] - 1, offset = -1
        if first_tags == tags:
            return first.offsets[self.own]
        if first_tags >= 0 or tags >= UINT16_MAX:
            offset = self.others.find(key_of(word, tags))
        if offset >= 0:
            return offset
        cdef char* record = self.vocab.allocate(self.record_size, self.alignment)
        self.vocab.charge(SLOT_BYTES * (1 if first_tags < 0 else 3))
        offset = record - self.vocab.records
        self._put(word, tags, offset)
        self.new_records[n_new[0]] = NewRecord(
            record, word, self.values.data() + tags * self.n_values
        )
        n_new[0] += 1
        return offset

    cdef inline int _put(self, int32_t word, int32_t tags, int32_t offset) except -1 nogil:
        cdef FirstRecords* first = &self.directory.rows[word]
        if first.tags[self.own] == 0 and tags < UINT16_MAX:
            first.tags[self.own], first.offsets[self.own] = tags + 1, offset
        else:
            self.others.put(key_of(word, tags), offset)
        return 0


cdef inline uint64_t key_of(int32_t word, int32_t tags) noexcept nogil:
    return <uint64_t>word << 32 | tags
