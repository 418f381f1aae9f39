"""The names that a text has had so far, under each form by which it may mention them again.

After "Maria Okafor", "Okafor" stands for her; after "Dexmar Valves Ltd", so do "Dexmar Valves",
"Dexmar" and "DV" for the firm. Where two names share a form, the later has it.
"""

from fasttag._text.english.name_words import CONNECTORS, SUFFIXES

cimport cython

from fasttag._core.indexes cimport NameIndex, name_at
from fasttag._text.batch cimport IS_MARKUP, Spans, TokenBatch
from fasttag._text.vocab cimport LOWER, SHAPE, WORD, Vocab

LINKS = ("same", "without suffix", "surname", "acronym", "given name", "part")

cdef enum:
    MAX_FORMS = 1 << 18  # a text that has more starts again, so that memory is bounded
    FEW_FORMS = 1 << 8  # those of other texts are cleared only when there are more
    MAX_ACRONYM = 8
    MAX_SHORTENED = 16  # words. A longer name has no short forms

cdef KeyIndex SMALL_WORDS = KeyIndex()


cdef int list_small_words() except -1:
    cdef NameIndex words
    cdef Py_ssize_t i
    for listed, traits in (
        ("- ‐ ‑", IS_CONNECTOR | IS_HYPHEN), (",", IS_COMMA), (CONNECTORS, IS_CONNECTOR),
        (SUFFIXES, IS_SUFFIX),
    ):
        words = NameIndex(listed.split())
        for i in range(words.size()):
            if SMALL_WORDS.find(stable_hash(words.text_of(i))) < 0:
                SMALL_WORDS.put(stable_hash(words.text_of(i)), traits)
    return 0


list_small_words()


cdef uint32_t stable_hash(Name text) noexcept nogil:
    """Return FNV-1a of a text without its stops. Saved models depend on it and on `extended`."""
    cdef uint32_t hash = 2166136261U
    cdef Py_ssize_t i
    for i in range(text.size):
        if text.data[i] != c".":
            hash = (hash ^ <uint8_t>text.data[i]) * 16777619U
    return hash


cdef NameWord name_word(Spelling spelling) noexcept nogil:
    cdef Name lower = spelling.attribute(LOWER, 0), shape = spelling.attribute(SHAPE, 0)
    cdef NameWord word = NameWord(stable_hash(lower), max(lower.data[0], 0), 0)
    cdef bint has_digits = False, has_small = False
    cdef Py_ssize_t i
    for i in range(shape.size):
        has_digits |= shape.data[i] == c"d"
        has_small |= shape.data[i] == c"x"
    if has_digits:  # which are all 0 in `lower`
        word.hash = stable_hash(spelling.attribute(WORD, 0))
    word.traits = max(SMALL_WORDS.find(word.hash), 0)
    if shape.data[0] == c"X" and spelling.n_characters > 1 and not has_small:
        word.traits |= IN_CAPITALS
    return word


cdef Bearer bearer_of(label):
    if label in ("PER", "PERSON"):
        return PERSON
    return ORGANISATION if label in ("ORG", "ORGANIZATION", "ORGANISATION") else OTHER_BEARER


cdef uint32_t key_of(const NameWord* words, Py_ssize_t n) noexcept nogil:
    cdef uint32_t key = 0
    cdef Py_ssize_t i
    for i in range(n):
        key = extended(key, words[i].hash)
    return key


@cython.final
cdef class EarlierNames:
    """Numbers the distinct names of one text after another, and tells which a form stands for."""

    def __cinit__(self):
        self.forms, self.full_names = KeyIndex(), []

    cdef int start_text(self) except -1 nogil:
        self.text += 1ULL << 32
        self.n_forms = self.n_names = 0
        if self.antecedents.size() > FEW_FORMS or not self.text:
            self.antecedents.clear()
            self.forms.clear(2 * FEW_FORMS)
        return 0

    cdef int32_t remember(
        self, const NameWord* words, Py_ssize_t n, int32_t kind, Bearer bearer, float lead
    ) except -1 nogil:
        """Note a mention, and return the number of its name. A new name has the next number."""
        if self.n_forms > MAX_FORMS:
            self.start_text()
        cdef Py_ssize_t n_bare = n
        while n_bare > 1 and words[n_bare - 1].traits & (IS_SUFFIX | IS_COMMA | IS_CONNECTOR):
            n_bare -= 1
        cdef uint32_t key = key_of(words, n)
        cdef Antecedent* earlier = self.recall(key, words[0].traits & IN_CAPITALS)
        if earlier == NULL and n_bare < n and bearer == ORGANISATION:  # "Corporation" after "Corp."
            earlier = self.recall(key_of(words, n_bare), False)
            earlier = earlier if earlier and earlier.link == WITHOUT_SUFFIX else NULL
        cdef Antecedent name = Antecedent(self.n_names, kind, SAME, lead)
        if earlier and earlier.kind == kind:
            name.name = earlier.name
            earlier.lead = max(earlier.lead, lead)
        else:
            self.n_names += 1
            self._add(key, name, SAME)
        if n_bare < n and bearer != OTHER_BEARER:
            self._add(key_of(words, n_bare), name, WITHOUT_SUFFIX)
        if 1 < n <= MAX_SHORTENED and bearer != PERSON:
            self._add_acronyms(words, n, name)
        if 1 < n_bare <= MAX_SHORTENED:
            self._add_short_forms(words, n_bare, name, bearer)
        return name.name

    cdef int _add_short_forms(
        self, const NameWord* words, Py_ssize_t n, Antecedent name, Bearer bearer
    ) except -1 nogil:
        cdef Py_ssize_t i, last = n - 1, n_plain = 1
        while last > 1 and words[last - 1].traits & IS_HYPHEN:
            last -= 2
        while n_plain < n and not words[n_plain].traits & IS_CONNECTOR:
            n_plain += 1
        cdef uint32_t key
        if bearer == PERSON and last > 0:
            self._add(key_of(words, 1), name, GIVEN_NAME)
            for i in range(1, last + 1):
                if not (words[i].traits | words[i - 1].traits) & IS_HYPHEN:
                    self._add(key_of(words + i, n - i), name, SURNAME)
            if last > 1:  # without the middle names
                key = key_of(words, 1)
                for i in range(last, n):
                    key = extended(key, words[i].hash)
                self._add(key, name, WITHOUT_SUFFIX)
        elif bearer == ORGANISATION and last > 0:
            for i in range(1, min(n_plain + 1, n)):
                if not words[i].traits & IS_HYPHEN:
                    self._add(key_of(words, i), name, PART)
            if n_plain == n:
                self._add(key_of(words + last, 1), name, PART)
        return 0

    cdef int _add_acronyms(
        self, const NameWord* words, Py_ssize_t n, Antecedent name
    ) except -1 nogil:
        """Add the initials of the main words, those with the connectors', and with no suffix."""
        cdef char[MAX_SHORTENED] letters
        cdef Name initials = Name(&letters[0], 0, 0, 0, 0)
        cdef Py_ssize_t i
        cdef int skipped, all_traits = 0
        for i in range(n):
            all_traits |= words[i].traits
        cdef int[3] ways = [IS_CONNECTOR, IS_SUFFIX | IS_CONNECTOR, 0]
        for skipped in ways:
            if skipped != IS_CONNECTOR and not all_traits & (skipped ^ IS_CONNECTOR):
                continue
            initials.size = 0
            for i in range(n):
                letters[initials.size] = words[i].initial
                initials.size += c"a" <= words[i].initial <= c"z" and not words[i].traits & skipped
            if 1 < initials.size <= MAX_ACRONYM:
                self._add(extended(0, stable_hash(initials)), name, ACRONYM)
        return 0

    cdef int _add(self, uint32_t key, Antecedent name, Link link) except -1 nogil:
        """Let a form stand for a name. "China Daily" does not take "China" from its own name."""
        cdef size_t index = self.forms.intern(self.text | key)
        name.link = link
        if index == self.antecedents.size():
            self.antecedents.push_back(name)
            self.n_forms += 1
        elif link <= SURNAME or self.antecedents[index].link > WITHOUT_SUFFIX or (
            link != PART and self.antecedents[index].kind == name.kind
        ):
            self.antecedents[index] = name
        return 0


def full_names(TokenBatch words not None, Spans names not None, TokenBatch texts not None):
    """Return the fullest form so far of each name. `texts` has each as it is written."""
    cdef EarlierNames earlier = EarlierNames()
    if words.turn is not None:
        earlier = words.turn.take("full names", earlier)
    cdef Vocab vocab = Vocab(None)  # which folds
    cdef Spelling spelling = Spelling()
    cdef vector[NameWord] name
    cdef Name word
    cdef Py_ssize_t sentence, i, token, text = 0
    cdef int32_t number, n_before
    cdef list result = []
    for sentence in range(words.count_sentences()):
        if words.starts_text(sentence, &text):
            earlier.start_text()
        for i in range(names.sentence_starts[sentence], names.sentence_starts[sentence + 1]):
            name.clear()
            for token in range(names.first_tokens[i], names.stop_tokens[i]):
                if words.has_markup and name.size() and words.lexemes[token].flags & IS_MARKUP:
                    continue
                word = name_at(words.token(token), words.token_size(token))
                word = vocab.word(vocab.intern(&word))
                spelling.read(word.data, word.size)
                name.push_back(name_word(spelling))
            label = names.kinds.at(i)
            kind = hash(label) & 0x7FFFFFFF
            n_before = earlier.n_names
            number = earlier.remember(name.data(), name.size(), kind, bearer_of(label), 0)
            if earlier.n_names != n_before:
                earlier.full_names[number:] = [texts.word(i)]
            result.append(earlier.full_names[number])
    return result
