"""From a word to the value of each attribute. Training and tagging both come through here."""

import numpy as np

from fasttag._text.spelling import KINDS
from fasttag._tagging.features.templates import AFFIXES, SPELLINGS
from fasttag._tagging.features.vocabulary import value_name

cimport cython
from libc.stdint cimport int64_t

from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work
from fasttag._sparse.utf8 cimport read_text
from fasttag._text.spelling cimport LOWER, WORD
from fasttag._text.tagged_words cimport take_value


cdef inline int32_t value_of(int32_t index) noexcept nogil:
    return (index + FIRST_VALUE) * (index >= 0)


@cython.final
cdef class Describer:
    """Scratch space: one for each thread. Values come in the order of `vocabulary.tables`."""

    def __init__(self, vocabulary, *, bint grows=False):
        self.vocabulary = vocabulary
        self.grows = grows
        self.n_attributes = len(vocabulary.tables)
        self.spelling = Spelling()
        self.lexicon_words = vocabulary.lexicon_words
        self.functions = []
        self.layer_rows = []
        cdef SpelledAttribute spelled
        cdef const int32_t[::1] classes
        for column, (name, table) in enumerate(vocabulary.tables.items()):
            if name in SPELLINGS:
                kind, spelled.length = AFFIXES.get(name, (name, 0))
                spelled.column, spelled.kind, spelled.table = column, KINDS[kind], <void*>table
                self.spelled.push_back(spelled)
            elif name in vocabulary.classes:
                classes = vocabulary.classes[name]
                self.lexicons.push_back(Lexicon(column, &classes[0]))
            elif name in vocabulary.functions:
                self.functions.append((column, name, table))
        for name in reversed(vocabulary.layers):
            classes = vocabulary.lexicon_rows_of(name)
            self.layer_rows.append(classes)
            self.layers.push_back(Layer(vocabulary.column_of(name)[0], &classes[0]))
        self.has_functions = bool(self.functions)

    def describe_all(self, NameIndex words):
        """A row of values for each word."""
        values = np.zeros((len(words), self.n_attributes), np.int32)
        cdef int32_t[:, ::1] out = values
        cdef Py_ssize_t i
        cdef int64_t work = 0
        for i in range(words.size()):
            count_work(&work, TOKEN_WORK)
            self.describe(
                &words.text[words.starts[i]], words.starts[i + 1] - words.starts[i], &out[i, 0]
            )
        return values

    cdef int describe(self, const char* data, Py_ssize_t size, int32_t* values) except -1 nogil:
        cdef Layer layer
        for layer in self.layers:
            size = take_value(data, size, &values[layer.column])
        self.spelling.read(data, size)
        cdef Name word = self.spelling.attribute(WORD, 0)
        cdef Name lower = self.spelling.attribute(LOWER, 0)
        self.lexicon_words.expect(&word)
        self.lexicon_words.expect(&lower)
        cdef SpelledAttribute* spelled
        cdef size_t i
        for i in range(self.spelled.size()):
            spelled = &self.spelled[i]
            spelled.name = self.spelling.attribute(spelled.kind, spelled.length)
            (<NameIndex>spelled.table).expect(&spelled.name)
        for i in range(self.spelled.size()):
            spelled = &self.spelled[i]
            values[spelled.column] = value_of(
                (<NameIndex>spelled.table).intern(&spelled.name) if self.grows
                else (<NameIndex>spelled.table).find(&spelled.name)
            )

        cdef int32_t as_given = self.lexicon_words.find(&word)
        cdef int32_t in_lower_case = self.lexicon_words.find(&lower)
        cdef int32_t word_class, as_tag
        cdef Lexicon lexicon
        for lexicon in self.lexicons:
            word_class = lexicon.classes[as_given] if as_given >= 0 else 0
            if word_class == 0 and in_lower_case >= 0:
                word_class = lexicon.classes[in_lower_case]
            for layer in self.layers:
                as_tag = layer.lexicon_rows[values[layer.column]]
                if word_class == 0 and as_tag >= 0:
                    word_class = lexicon.classes[as_tag]
            values[lexicon.column] = value_of(word_class)
        if self.has_functions:
            with gil:
                self._call_functions(values)
        return 0

    cdef int _call_functions(self, int32_t* values) except -1:
        word = read_text(self.spelling.word.data(), self.spelling.word_size)
        for column, name, table in self.functions:
            try:
                value = value_name(self.vocabulary.functions[name](word))
            except Exception as error:
                raise ValueError(
                    f"the function {name!r} failed on the word {word!r:.40}: {error!r}"
                ) from error
            values[<int>column] = value_of(table.add(value) if self.grows else table.get(value))
        return 0
