"""A thread's vocabulary, which gives each distinct word an id.

A word is hashed and folded here, once. The segmenter and every stage keep what they know of it by
its id, and all of that counts against one budget. When the budget is spent the vocabulary is
emptied, and its new epoch tells each cache to start again.

A model may bring words ready, with what each stage knows of them. They have the first ids in every
thread, and are never emptied.
"""

from itertools import count

import numpy as np

from fasttag._formats.model_file import get_array
from fasttag._words.folding import fold, is_html_tag

cimport cython
from libc.stdint cimport uint32_t

from fasttag._batches.batch cimport (
    HAS_LETTERS, IS_BRACKET, IS_CAPITAL, IS_HANDLE, IS_MARKUP, IS_SMALL, SentenceInfo
)
from fasttag._sparse.interrupts cimport MANY_TOKENS, TOKEN_WORK, count_work
from fasttag._sparse.name_index cimport (
    NAME_PADDING, NameSlot, Probe, has_found, name_at, start_probe
)
from fasttag._sparse.platform cimport HUGE_PAGE, prefer_huge_pages
from fasttag._sparse.utf8 cimport read_character, read_text
from fasttag._sparse.vector cimport round_up
from fasttag._words.spelling cimport shape_of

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
                code <= 0xA0 or code in (0xAD, 0xB4) or 0x2000 <= code < 0x2010
                or 0x2028 <= code < 0x2070 or 0xFB00 <= code < 0xFB07
                or code in (0x1680, 0x3000, 0xFEFF)
            )
    return found


cdef Lexeme lexeme_of(const Name* word, bint is_markup) noexcept nogil:
    cdef Lexeme lexeme = Lexeme(IS_MARKUP * is_markup, 0, 0)
    cdef const char* cursor = word.data
    cdef const char* end = word.data + word.size
    cdef uint32_t first = read_character(&cursor, end) if word.size else 0
    cdef char symbol = shape_of(first)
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


cdef inline int casing_of(
    bint starts_with_capital, Py_ssize_t n_cased, Py_ssize_t n_capitals
) noexcept nogil:
    """Return an index into CASINGS, from the first letters of the words that have a case."""
    n_capitals -= starts_with_capital
    n_cased -= 1
    return 4 * starts_with_capital + (n_cased > 0) * (
        1 + (n_capitals > 0) + (3 * n_capitals > 2 * n_cased)
    )
