"""Work out the value of each attribute of a word, for training and tagging alike."""

import numpy as np

from fasttag._chain.features.templates import AFFIXES, SPELLINGS
from fasttag._chain.features.vocabulary import value_name
from fasttag._words.spelling import KINDS

cimport cython
from libc.stdint cimport int64_t

from fasttag._sparse.integers cimport integers, item
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.utf8 cimport read_text
from fasttag._words.spelling cimport LOWER, WORD, Spelling
from fasttag._words.vocab cimport Vocab


cdef inline int32_t value_of(int32_t index) noexcept nogil:
    return (index + FIRST_VALUE) * (index >= 0)


@cython.final
cdef class Describer:
    """Gives words their values, in the order of `vocabulary.tables`. Each thread needs one."""

    def __init__(self, vocabulary, *, bint grows=False):
        self.vocabulary = vocabulary
        self.grows = grows
        self.n_attributes = len(vocabulary.tables)
        self.spelling_objects = [Spelling() for _ in range(GROUP)]
        for i, spelling in enumerate(self.spelling_objects):
            self.spellings[<int>i] = <void*>spelling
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
                self.lexicons.push_back(Lexicon(column, integers(vocabulary.classes[name])))
            elif name in vocabulary.functions:
                self.functions.append((column, name, table))
        for name in reversed(vocabulary.layers):
            classes = vocabulary.lexicon_rows_of(name)
            self.layer_rows.append(classes)
            self.layers.push_back(Layer(vocabulary.column_of(name)[0], &classes[0]))
        self.has_functions = bool(self.functions)
        self.names.resize(GROUP * (2 + self.spelled.size()))

    def describe_all(self, Vocab vocab, const int32_t[::1] words, const int32_t[:, ::1] layers):
        """Return a row of values for each word. `layers` has a row of its tags' values."""
        values = np.zeros((len(words), self.n_attributes), np.int32)
        cdef int32_t[:, ::1] out = values
        cdef TaggedWord[GROUP] group
        cdef Name word
        cdef Py_ssize_t start, i, n
        cdef int64_t work = 0
        for start in range(0, len(words), GROUP):
            n = min(words.shape[0] - start, GROUP)
            count_work(&work, n * TOKEN_WORK)
            for i in range(n):
                word = vocab.word(words[start + i])
                group[i] = TaggedWord(word.data, word.size, &layers[start + i, 0])
            self.describe(group, n, &out[start, 0])
        return values

    cdef int describe(
        self, const TaggedWord* words, Py_ssize_t n, int32_t* values
    ) except -1 nogil:
        """Write the values of n words. Each step takes a group, and prefetches for the next."""
        cdef Listing[GROUP] listings
        cdef int i, size, n_values = self.n_attributes
        while n > 0:
            size = min(n, GROUP)
            for i in range(size):
                self._spell(i, words[i], values + i * n_values)
            for i in range(size):
                self._look_up_spelled(i, values + i * n_values)
                listings[i] = self._find_listing(i)
            for i in range(size):
                self._look_up_classes(listings[i], values + i * n_values)
                if self.has_functions:
                    with gil:
                        self._call_functions(i, values + i * n_values)
            words, n, values = words + size, n - size, values + size * n_values
        return 0

    cdef inline int _spell(self, int word, TaggedWord text, int32_t* values) except -1 nogil:
        cdef Name* names = &self.names[word * (2 + self.spelled.size())]
        cdef void* spelling = self.spellings[word]
        cdef SpelledAttribute spelled
        cdef size_t k, n_layers = self.layers.size()
        for k in range(n_layers):
            values[self.layers[k].column] = text.layer_values[n_layers - 1 - k]
        (<Spelling>spelling).read(text.data, text.size)
        names[0] = (<Spelling>spelling).attribute(WORD, 0)
        names[1] = (<Spelling>spelling).attribute(LOWER, 0)
        self.lexicon_words.prefetch_slot(&names[0])
        self.lexicon_words.prefetch_slot(&names[1])
        names += 2
        for spelled in self.spelled:
            names[0] = (<Spelling>spelling).attribute(spelled.kind, spelled.length)
            (<NameIndex>spelled.table).prefetch_slot(names)
            names += 1
        return 0

    cdef inline int _look_up_spelled(self, int word, int32_t* values) except -1 nogil:
        cdef const Name* name = self.names.data() + word * (2 + self.spelled.size()) + 2
        cdef SpelledAttribute spelled
        for spelled in self.spelled:
            values[spelled.column] = value_of(
                (<NameIndex>spelled.table).intern(name) if self.grows
                else (<NameIndex>spelled.table).find(name)
            )
            name += 1
        return 0

    cdef inline Listing _find_listing(self, int word) noexcept nogil:
        cdef const Name* names = &self.names[word * (2 + self.spelled.size())]
        cdef Listing listing = Listing(
            self.lexicon_words.find(&names[0]), self.lexicon_words.find(&names[1])
        )
        cdef Lexicon lexicon
        for lexicon in self.lexicons:
            prefetch(lexicon.classes.data + lexicon.classes.size * max(listing.as_given, 0))
            prefetch(lexicon.classes.data + lexicon.classes.size * max(listing.in_lower_case, 0))
        return listing

    cdef inline void _look_up_classes(self, Listing listing, int32_t* values) noexcept nogil:
        cdef int32_t word_class, as_tag
        cdef Lexicon lexicon
        cdef Layer layer
        for lexicon in self.lexicons:
            word_class = item(lexicon.classes, listing.as_given) if listing.as_given >= 0 else 0
            if word_class == 0 and listing.in_lower_case >= 0:
                word_class = item(lexicon.classes, listing.in_lower_case)
            for layer in self.layers:
                as_tag = layer.lexicon_rows[values[layer.column]]
                if word_class == 0 and as_tag >= 0:
                    word_class = item(lexicon.classes, as_tag)
            values[lexicon.column] = value_of(word_class)

    cdef int _call_functions(self, int place, int32_t* values) except -1:
        cdef Spelling spelling = <Spelling>self.spellings[place]
        word = read_text(spelling.word.data(), spelling.word_size)
        for column, name, table in self.functions:
            try:
                value = value_name(self.vocabulary.functions[name](word))
            except Exception as error:
                raise ValueError(
                    f"the function {name!r} failed on the word {word!r:.40}: {error!r}"
                ) from error
            values[<int>column] = value_of(table.add(value) if self.grows else table.get(value))
        return 0
