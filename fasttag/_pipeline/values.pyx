"""Apply the grammar of values to batches.

At each token it follows the steps, and goes back to the last choice where one fails. Every step
knows the symbols with which it can succeed, and few tokens pass the test of the first two.
"""

from fasttag._text.layers import NAMES_LAYER, VALUES

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset
from libcpp.vector cimport vector

from fasttag._core.indexes cimport Name, NameIndex, name_at
from fasttag._core.platform cimport MANY_TOKENS, TOKEN_WORK, count_work
from fasttag._core.utf8 cimport read_text
from fasttag._pipeline.runner cimport Annotator
from fasttag._text.batch cimport Batch, Column, TokenBatch, new_column
from fasttag._text.vocab cimport LOWER, SHAPE, WORD, Spelling, Vocab, WordValues

ACTIONS = ("take", "either", "done", "(?=", "(?!", "(?<=", "(?<!")

cdef enum Action:
    TAKE, EITHER, DONE, AHEAD, NOT_AHEAD, BEHIND, NOT_BEHIND

cdef struct PackedStep:
    uint8_t symbols[32]  # a bit for each
    Action action
    int32_t next, other

cdef enum:
    IS_KNOWN = 1 << 8  # beside a word's symbol
    MAX_WORD = 40  # bytes
    FIRST_OF_TIME = 5  # the labels from here on are of times and dates

cdef enum NamePlace:
    NO_NAME, BEGINS_NAME, BEGINS_MISC, INSIDE_NAME


cdef PackedStep packed(Action action, int32_t next, int32_t other, symbols) except *:
    cdef PackedStep step
    step.action, step.next, step.other = action, next, other
    bits = symbols.to_bytes(sizeof(step.symbols), "little")
    memcpy(step.symbols, <const char*>bits, sizeof(step.symbols))
    return step


cdef inline bint may_succeed(const PackedStep* step, uint8_t symbol) noexcept nogil:
    return step.symbols[symbol >> 3] >> (symbol & 7) & 1


cdef const uint8_t* follow(
    const PackedStep* steps, const PackedStep* step, const uint8_t* symbol, int32_t* label
) noexcept nogil:
    """Return the end of the first match from this step and symbol, or NULL."""
    cdef const uint8_t* end
    cdef int32_t unused
    while may_succeed(step, symbol[0]):
        if step.action == DONE:
            label[0] = step.other
            return symbol
        if step.action == TAKE:
            step, symbol = steps + step.next, symbol + 1
        elif step.action == EITHER:
            if may_succeed(steps + step.next, symbol[0]):
                end = follow(steps, steps + step.next, symbol, label)
                if end:
                    return end
            step = steps + step.other
        else:
            end = follow(steps, steps + step.other, symbol - (step.action >= BEHIND), &unused)
            if (end != NULL) != (step.action in (AHEAD, BEHIND)):
                break
            step = steps + step.next
    return NULL


@cython.final
cdef class ValueAnnotator(Annotator):
    cdef object grammar
    cdef list tags
    cdef vector[PackedStep] steps, openings
    cdef int32_t start
    cdef NameIndex words
    cdef vector[uint8_t] word_symbols  # after a 0 for any other word

    cdef Vocab vocab
    cdef WordValues table
    cdef Spelling spelling
    cdef vector[uint8_t] symbols  # of some tokens, with 0 on each side
    cdef list name_tags
    cdef vector[uint8_t] name_places  # by tag
    cdef int64_t work

    def __init__(self, grammar, list tags not None, Vocab vocab not None):
        self.grammar, self.tags, self.start = grammar, tags, grammar.start
        self.vocab, self.table, self.spelling = vocab, WordValues(vocab), Spelling()
        self.words, self.word_symbols = NameIndex(grammar.symbols), [0, *grammar.symbols.values()]
        for step in grammar.steps:
            self.steps.push_back(packed(step.action, step.next, step.other, step.symbols))
        for symbols in grammar.openings:
            self.openings.push_back(packed(TAKE, 0, 0, symbols))

    cdef int run(self, Batch batch, Py_ssize_t first_index) except -1:
        cdef TokenBatch words = batch
        cdef Column names = batch.columns[NAMES_LAYER]
        cdef Column labels = new_column(words.count_tokens(), self.tags)
        if names.size != labels.size:
            raise ValueError("a column must have one of its tags for each token")
        if names.tags is not self.name_tags:
            self.name_tags, self.name_places = names.tags, list(map(name_place, names.tags))
        memset(labels.values, 0, labels.size * sizeof(int32_t))
        self.vocab.read_once(words)
        if labels.size < MANY_TOKENS:
            self._write(words, names.values, labels.values)
        else:
            with nogil:
                self._write(words, names.values, labels.values)
        batch.columns[VALUES] = labels
        return 0

    cdef int _write(self, TokenBatch batch, const int32_t* names, int32_t* labels) except -1 nogil:
        cdef Py_ssize_t sentence, start, stop, token
        for sentence in range(batch.count_sentences()):
            start, stop = batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]
            if start == stop or batch.sentence_info[sentence].is_foreign:
                continue
            count_work(&self.work, (stop - start) * TOKEN_WORK)
            for token in range(start + 1, stop if batch.breaks.size() else 0):
                if batch.follows_break(token):
                    self._read(batch, start, token)
                    self._label(names + start, labels + start, token - start)
                    start = token
            self._read(batch, start, stop)
            self._label(names + start, labels + start, stop - start)
        return 0

    cdef int _read(self, TokenBatch batch, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t i, n = stop - start
        if <Py_ssize_t>self.symbols.size() < n + 2:
            self.symbols.resize(2 * n + 2)
        cdef const int32_t* words = self.table.words_of(batch, start, stop)
        cdef int32_t* entries = self.table.values.data()
        cdef uint8_t* symbols = self.symbols.data() + 1
        cdef int32_t entry, are_known = IS_KNOWN
        for i in range(n):  # with no branch, so that the cache misses overlap
            symbols[i] = entry = entries[words[i]]
            are_known &= entry
        for i in range(0 if are_known else n):
            if not entries[words[i]]:
                entries[words[i]] = IS_KNOWN | self._symbol_of(self.vocab.word(words[i]))
            symbols[i] = entries[words[i]]
        symbols[n] = 0
        return 0

    cdef int _symbol_of(self, Name word) except -1 nogil:
        if word.size > MAX_WORD:
            return 0
        cdef int32_t i
        cdef bint is_plain = True
        for i in range(word.size):
            is_plain &= c"a" <= word.data[i] <= c"z"
        if is_plain:
            word = name_at(word.data, word.size)
            return self.word_symbols[self.words.find(&word) + 1]
        self.spelling.read(word.data, word.size)
        cdef Name shape = self.spelling.attribute(SHAPE, 0)
        word = self.spelling.attribute(WORD, 0)
        for i in range(shape.size):
            if shape.data[i] == c"d":
                with gil:
                    return self.grammar.symbol_of_number(read_text(word.data, word.size))
        i = self.words.find(&word)
        if i < 0:
            word = self.spelling.attribute(LOWER, 0)
            i = self.words.find(&word)
        return self.word_symbols[i + 1]

    cdef void _label(self, const int32_t* names, int32_t* labels, Py_ssize_t n) noexcept nogil:
        cdef const uint8_t* symbols = self.symbols.data() + 1
        cdef const PackedStep* start = self.steps.data() + self.start
        cdef const PackedStep* openings = self.openings.data()
        cdef const uint8_t* end
        cdef Py_ssize_t i, stop, token = 0
        cdef int32_t label
        while token < n:
            if not may_succeed(openings + symbols[token], symbols[token + 1]):
                token += 1
                continue
            end = follow(self.steps.data(), start, symbols + token, &label)
            stop = end - symbols if end else token + 1
            if end and not (label >= FIRST_OF_TIME and self._is_in_name(names, token, stop, n)):
                for i in range(token, stop):
                    labels[i] = label + (i > token)
            token = stop

    cdef bint _is_in_name(
        self, const int32_t* names, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t n
    ) noexcept nogil:
        """Return whether a name goes on past these tokens, or is just these and is not MISC."""
        cdef const uint8_t* places = self.name_places.data()
        cdef bint is_whole_name = places[names[start]] == BEGINS_NAME
        cdef Py_ssize_t i
        for i in range(start + 1, stop):
            is_whole_name &= places[names[i]] == INSIDE_NAME
        return is_whole_name or places[names[start]] == INSIDE_NAME or (
            stop < n and places[names[stop]] == INSIDE_NAME
        )


cdef NamePlace name_place(tag):
    prefix, _, label = str(tag).partition("-")
    if prefix in ("I", "E", "L"):
        return INSIDE_NAME
    if prefix in ("B", "S", "U"):
        return BEGINS_MISC if label == "MISC" else BEGINS_NAME
    return NO_NAME
