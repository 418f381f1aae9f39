"""Find the lemmas of words, given their tags. Nothing is cached here.

A user's exceptions come first. Then the dictionary is searched, for the word as written and in
lower case. The guesser takes the remaining words. A number or an address is its own lemma.
"""

from fasttag._lemmas import lemma_model

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcmp, memcpy

from fasttag._lemmas.letters cimport MAX_TEXT, NONE, Letters, read_letters, write_changed
from fasttag._lemmas.word_table cimport Rows
from fasttag._sparse.name_index cimport name_at
from fasttag._sparse.platform cimport prefetch
from fasttag._words.spelling cimport WORD

cdef int32_t ANY = lemma_model.ANY


@cython.final
cdef class Lemmatiser:
    """Applies a `LemmaModel`. It holds the last call's lemmas, so each thread needs one."""

    def __init__(self, model):
        self.exceptions, self.exception_lemmas = model.exception_table
        self.dictionary, self.changes = model.dictionary.words, model.dictionary.changes
        self.keeps_capitals = model.keeps_capitals
        self.guesser, self.spelling = Guesser(model.rules), Spelling()
        if context := model.context:
            self.ambiguous, self.alternatives = context.words, context.alternatives
            self.cues, self.label_weights = context.cues, context.label_weights
            self.is_skipped = context.is_skipped

    cdef int lemmatise(
        self, const Name* words, const Tags* tags, int n, Lemma* lemmas
    ) except -1 nogil:
        """Find the lemmas of up to GROUP words. They last until the next call.

        The dictionary is searched in sweeps, so that the cache misses of each sweep overlap.
        """
        cdef int32_t[GROUP] entries
        cdef int i
        for i in range(n):
            self.dictionary.words.prefetch_slot(&words[i])
        for i in range(n):
            self.dictionary.words.prefetch_text(&words[i])
        for i in range(n):
            entries[i] = self.dictionary.words.find(&words[i])
            prefetch(&self.dictionary.starts[max(entries[i], 0)])
        for i in range(n):
            prefetch(self.dictionary.rows_of(entries[i]).start)
        self.out = self.written
        for i in range(n):
            lemmas[i].text, lemmas[i].choice = words[i], -1
            self._lemmatise_one(&lemmas[i], tags[i], entries[i])
        return 0

    cdef Name choose(
        self, int32_t choice, const Name* words, const Tags* tags, int n
    ) noexcept nogil:
        """Return an ambiguous word's lemma, given the n words that follow it in its sentence."""
        cdef int i = 0, score = 0
        cdef Rows rows
        n = min(n, MAX_CONTEXT)
        while i < n and self.is_skipped[tags[i].label + 1]:
            i += 1
        if i < n:
            score = self.label_weights[choice, 0, tags[i].label + 1]
            score += self.label_weights[choice, 1, tags[i + 1].label + 1 if i + 1 < n else 0]
            rows = self.cues.rows_of(self.cues.words.find(&words[i]))
            while rows.start != rows.stop:
                score += rows.start.detail * (rows.start.value == choice)
                rows.start += 1
        i = 2 * choice + (score > 0)
        return name_at(self.alternatives.token(i), self.alternatives.token_size(i))

    cdef int _lemmatise_one(self, Lemma* lemma, Tags tags, int32_t entry) except -1 nogil:
        """Replace the word in `lemma` by its lemma. `entry` is its number in the dictionary."""
        cdef Name lower, word = lemma.text
        cdef Letters letters
        cdef int32_t change
        cdef char* end
        if not is_ascii(&word):
            self.spelling.read(word.data, word.size)
            word = self.spelling.attribute(WORD, 0)
            entry = self.dictionary.words.find(&word)
        if self.exception_lemmas.size():
            if self._find_exception(lemma, &word, tags):
                return 0
            if read_letters(&letters, word.data, word.size):
                lower = name_at(letters.lower, letters.lower_starts[letters.n])
                if self._find_exception(lemma, &lower, tags):
                    return 0
        if self.ambiguous is not None:
            lemma.choice = value_for(self.ambiguous.rows_of(self.ambiguous.words.find(&word)), tags)
        change = value_for(self.dictionary.rows_of(entry), tags)
        if change < 0 or word.size > MAX_TEXT:
            if not read_letters(&letters, word.data, word.size):
                return 0
            if letters.capitals != NONE and not (
                <size_t>tags.part_of_speech < self.keeps_capitals.size()
                and self.keeps_capitals[tags.part_of_speech]
            ):
                word = name_at(letters.lower, letters.lower_starts[letters.n])
                change = value_for(self.dictionary.rows_of(self.dictionary.words.find(&word)), tags)
        if change >= 0:
            self._take_written(lemma, write_changed(self.out, &word, self.changes, change))
        elif letters.is_word:
            end = self.guesser.guess(self.out, &letters, tags)
            if memchr(word.data, c"-", word.size) and self.guesser.is_unlisted_form(&letters, tags):
                end = self._mend_last_part(end, &word, tags)
            self._take_written(lemma, end)
        return 0

    cdef char* _mend_last_part(self, char* end, const Name* word, Tags tags) noexcept nogil:
        """Give the guess the dictionary's lemma after its last hyphen, and return its new end.

        No edit turns `co-wrote` into `co-write`, but the dictionary has `wrote`.
        """
        cdef Py_ssize_t start = word.size
        while word.data[start - 1] != c"-":
            start -= 1
        cdef Name part = name_at(word.data + start, word.size - start)
        cdef Rows rows = self.dictionary.rows_of(self.dictionary.words.find(&part))
        cdef int32_t change = value_for(rows, tags)
        if change < 0 or self.out + start > end or self.out[start - 1] != c"-":
            return end
        cdef char lemma[MAX_LEMMA]
        cdef Py_ssize_t size = write_changed(lemma, &part, self.changes, change) - lemma
        if size == part.size and memcmp(lemma, part.data, size) == 0:
            return end
        return <char*>memcpy(self.out + start, lemma, size) + size

    cdef bint _find_exception(self, Lemma* lemma, Name* word, Tags tags) noexcept nogil:
        cdef int32_t i = value_for(self.exceptions.rows_of(self.exceptions.words.find(word)), tags)
        if i >= 0:
            lemma.text = self.exception_lemmas.text_of(i)
        return i >= 0

    cdef int _take_written(self, Lemma* lemma, char* end) noexcept nogil:
        """Make what was just written the lemma, unless it is empty or the word itself."""
        cdef Py_ssize_t size = end - self.out
        if size and (size != lemma.text.size or memcmp(self.out, lemma.text.data, size)):
            lemma.text, self.out = name_at(self.out, size), end
        return 0


cdef inline int32_t value_for(Rows rows, Tags tags) noexcept nogil:
    """Return the value of the row for this label, or else for its part of speech, or else -1."""
    cdef int32_t found = -1
    while rows.start != rows.stop:
        if rows.start.detail == tags.label:
            return rows.start.value
        if found < 0 and rows.start.part_of_speech in (tags.part_of_speech, ANY):
            found = rows.start.value
        rows.start += 1
    return found


cdef inline bint is_ascii(const Name* word) noexcept nogil:
    cdef uint64_t bits = word.head
    cdef Py_ssize_t i
    for i in range(8, word.size):
        bits |= <unsigned char>word.data[i]
    return not bits & 0x8080808080808080ULL
