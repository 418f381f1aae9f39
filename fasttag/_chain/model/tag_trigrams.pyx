"""A later stage's dictionary of the tag trigrams that leave it no doubt.

Between a determiner and a noun, an adjective is inside a noun phrase, whatever the three words are.
So such a token is never scored, and only the words near some other token need a record. This is
pruning: a search of every label does not consult it.
"""

import numpy as np

from fasttag._formats.model_file import get_array, label_from_json, require

cimport cython

from fasttag._batches.batch cimport IS_CAPITAL, Lexeme

cpdef enum:
    BOUNDARY = 0
    OTHER = 1

cdef enum:
    SYMBOL_BITS = 6
    MAX_SYMBOLS = 1 << SYMBOL_BITS
    KEY_MASK = (1 << 3 * SYMBOL_BITS) - 1
    MAX_LABELS = 127


@cython.final
cdef class TagTrigrams:
    """Gives each token a symbol, and the middle one of three symbols a label or none.

    `symbols` has two for each tuple of earlier tags: for a word with no capital, and for one with.
    In a sentence with no capital, any word may have lost one. Other tags have the symbol OTHER.
    `labels[before, own, after]` is the label's number plus 1, or else 0.
    """

    def __init__(self, dict symbols not None, labels):
        self.symbols, self.labels = symbols, labels
        table, n = np.empty((MAX_SYMBOLS,) * 3, np.int8), len(labels)
        table[:n, :n, :n] = labels.view(np.int8) - 1
        self.table = table.ravel()

    def symbols_of(self, tags):
        return self.symbols.get(tags, (OTHER, OTHER))

    def to_section(self):
        return {
            "tags": list(self.symbols),
            "symbols": np.array(list(self.symbols.values())),
            "labels": self.labels,
        }

    @classmethod
    def from_section(cls, section, n_labels):
        tags = [tuple(map(label_from_json, tags)) for tags in section["tags"]]
        n = len(section["labels"])
        require(OTHER < n <= MAX_SYMBOLS and n_labels <= MAX_LABELS, "its trigrams are too many")
        labels = get_array(section, "labels", np.uint8, shape=(n, n, n), below=n_labels + 1)
        symbols = get_array(section, "symbols", np.int32, shape=(len(tags), 2), below=n)
        return cls(dict(zip(tags, map(tuple, symbols.tolist()))), labels)

    cdef Py_ssize_t look_up(
        self, WordCache tokens, Py_ssize_t sentence, Py_ssize_t start, Py_ssize_t stop,
        int32_t* labels, Py_ssize_t* opened
    ) noexcept nogil:
        """Write to `labels[token]` the label of some of a sentence's tokens, or else OPEN.

        List the open ones, and count them. The cache's last two values must be `symbols_of` tags.
        """
        cdef Symbols symbols = Symbols(
            tokens.column.values, tokens.numbers.data(), tokens.values.data() + tokens.n_values - 2,
            tokens.n_values, tokens.batch.lexemes.data(),
            ~tokens.batch.sentence_info[sentence].flags & IS_CAPITAL
        )
        cdef const int8_t* table = &self.table[0]
        cdef Py_ssize_t token, n_open = 0, end = tokens.batch.sentence_starts[sentence + 1]
        cdef size_t key = symbol_at(symbols, start)
        if start > tokens.batch.sentence_starts[sentence]:
            key |= symbol_at(symbols, start - 1) << SYMBOL_BITS
        for token in range(start, min(stop, end - 1)):
            key = key << SYMBOL_BITS & KEY_MASK | symbol_at(symbols, token + 1)
            labels[token] = table[key]
        if stop == end:
            labels[end - 1] = table[key << SYMBOL_BITS & KEY_MASK | BOUNDARY]
        for token in range(start, stop):
            opened[n_open] = token
            n_open += labels[token] < 0
        return n_open


cdef struct Symbols:
    const int32_t* ids
    const int32_t* numbers
    const int32_t* values
    Py_ssize_t stride
    const Lexeme* lexemes
    size_t flags  # that every word of the sentence is given


cdef inline size_t symbol_at(Symbols symbols, Py_ssize_t token) noexcept nogil:
    cdef bint is_capital = (symbols.lexemes[token].flags | symbols.flags) & IS_CAPITAL != 0
    return symbols.values[symbols.numbers[symbols.ids[token]] * symbols.stride + is_capital]
