"""The lemma of a word that is not in the dictionary: first the best edit, then the best case.

The edit is chosen in lower case, so that capitals never change it. Each choice is an argmax of
w · f(word, tags, candidate). Saved weights depend on these features: see `FEATURE_SET`.
"""

cimport cython
from libc.stdint cimport INT32_MIN
from libc.string cimport memcmp, memcpy

from fasttag._lemmas.letters cimport N_CAPITALS, NONE, read_letters, write_capitalised
from fasttag._lemmas.word_table cimport Rows
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.utf8 cimport read_text


cdef enum:
    MAX_CANDIDATES = 25
    IDENTITY = 0
    STEM = -1  # in place of an edit: keep a start of the word that is a known lemma

cdef enum:  # an edit's four strings
    OLD_START, NEW_START, OLD_END, NEW_END

cdef enum:
    LOWER, AS_WRITTEN, CAPITALISED, N_CASES

cdef enum:  # templates
    EDIT_AND_ENDING, EDIT_AND_LABEL, EDIT_AND_START, EDIT_AND_LENGTH, EDIT_AND_FAMILIARITY
    EDIT_LABEL_AND_ENDING, FAMILIARITY, LEMMA_ENDING, LEMMA_LENGTH, STRIPPED
    CASE_AND_LABEL, CASE_AND_ENDING, CASE_AND_LENGTH, CASE_AND_KNOWN, CASE_AND_EDIT

# The bits of a feature's key that each of its four numbers takes, after adding 1 to it.
KEY_BITS = (5, 20, 13, 25)


@cython.final
cdef class Guesser:
    """Scratch space: one for each thread."""

    def __init__(self, rules):
        self.endings, self.lemmas = rules.endings, rules.lemmas
        self.edits, self.edit_counts = rules.edits, rules.edit_counts
        self.tries_stems = rules.tries_stems
        self.feature_index, self.weights = rules.feature_index, rules.weights

    def choices(self, str word, str lemma, Tags tags, HeldOut held_out, str lower_lemma):
        """For training: of each choice, every candidate's features, and which are right."""
        cdef Letters letters
        cdef Candidate candidate
        cdef char out[MAX_LEMMA]
        cdef bytes data = word.encode("utf-8", "surrogatepass")
        if not read_letters(&letters, data, len(data)):
            return []
        self.held_out = held_out
        self._list_candidates(&letters, tags)
        edits, cases = [], []
        for candidate in self.candidates:
            self._edit_features(candidate)
            is_right = read_text(out, self._write(out, candidate, LOWER) - out) == lower_lemma
            edits.append((self._take_features(), is_right))
            for case in range(N_CASES if is_right and not cases else 0):
                self._case_features(candidate, case)
                is_right = read_text(out, self._write(out, candidate, case) - out) == lemma
                cases.append((self._take_features(), is_right))
        return [edits, cases]

    cdef char* guess(self, char* out, Letters* word, Tags tags) except NULL nogil:
        """Writes the lemma, of at most MAX_LEMMA bytes, and returns its end."""
        self._list_candidates(word, tags)
        cdef Candidate candidate, best = self.candidates[0]
        cdef int32_t score, best_score = INT32_MIN
        cdef int case, best_case = LOWER
        if self.candidates.size() > 1:
            for candidate in self.candidates:
                self._edit_features(candidate)
                score = self._score()
                if score > best_score:
                    best, best_score = candidate, score
        best_score = INT32_MIN
        for case in range(N_CASES):
            if case != AS_WRITTEN or word.capitals != NONE:
                self._case_features(best, case)
                score = self._score()
                if score > best_score:
                    best_case, best_score = case, score
        return self._write(out, best, best_case)

    # Candidates

    cdef int _list_candidates(self, Letters* word, Tags tags) except -1 nogil:
        """The edits that words with the same endings have had, those of the longest first."""
        self.word, self.tags = word, tags
        cdef int n, start, size = word.lower_starts[word.n]
        cdef int32_t ending = 0
        cdef Rows rows
        for n in range(MAX_LETTERS + 1):
            if n > word.n:
                ending = -1
            elif ending >= 0:  # the table has every ending of its endings
                start = word.lower_starts[word.n - n]
                ending = self.endings.find(word.lower + start, size - start)
            self.word_endings[n] = ending
        self.word_start = self.endings.find(word.lower, word.lower_starts[min(2, word.n)])
        self.candidates.clear()
        self._keep(Candidate(IDENTITY, 0, word.n, -1, MAX_CANDIDATES))
        for n in range(word.n, -1, -1):
            rows = self.endings.rows_of(self.word_endings[n])
            while rows.start != rows.stop and self.candidates.size() < MAX_CANDIDATES:
                if rows.start.part_of_speech == tags.part_of_speech:
                    self._try_edit(rows.start.value)
                rows.start += 1
        if self.tries_stems:
            for n in range(2, word.n):
                self._try_stem(n)
        return 0

    cdef int _try_edit(self, int32_t edit) except -1 nogil:
        cdef Letters* word = self.word
        cdef Py_ssize_t n_before = self.edits.token_size(4 * edit + OLD_START)
        cdef Py_ssize_t n_after = self.edits.token_size(4 * edit + OLD_END)
        cdef Py_ssize_t end = word.lower_starts[word.n] - n_after
        if (
            end <= n_before
            or memcmp(word.lower, self.edits.token(4 * edit + OLD_START), n_before)
            or memcmp(word.lower + end, self.edits.token(4 * edit + OLD_END), n_after)
        ):
            return 0
        cdef Candidate candidate = Candidate(edit, 0, word.n, -1, self.edit_counts[edit])
        candidate.n_lemmas -= edit == self.held_out.edit
        while word.lower_starts[candidate.start] < n_before:
            candidate.start += 1
        while word.lower_starts[candidate.stop] > end:
            candidate.stop -= 1
        if candidate.n_lemmas > 0 and candidate.start < candidate.stop:
            self._keep(candidate)
        return 0

    cdef int _try_stem(self, int stop) except -1 nogil:
        if self._known(self.lemmas.find(self.word.lower, self.word.lower_starts[stop])):
            self._keep(Candidate(STEM, 0, stop, -1, 0))
        return 0

    cdef int _keep(self, Candidate candidate) except -1 nogil:
        """An edit that one lemma taught, as "see" does for "saw", may not invent another."""
        cdef Py_ssize_t size = self._write(self.text, candidate, LOWER) - self.text
        candidate.lemma = self.lemmas.find(self.text, size)
        cdef Candidate other
        for other in self.candidates:
            if other.lemma == candidate.lemma >= 0:
                return 0
        if candidate.n_lemmas > 1 or self._known(candidate.lemma):
            self.candidates.push_back(candidate)
        return 0

    cdef char* _write(self, char* out, Candidate candidate, int case) noexcept nogil:
        cdef char lower[MAX_LEMMA]
        if case == CAPITALISED:
            return write_capitalised(out, lower, self._write(lower, candidate, LOWER) - lower)
        cdef const char* text = self.word.lower
        cdef const int32_t* starts = self.word.lower_starts
        if case == AS_WRITTEN:
            text, starts = self.word.text, &self.word.starts[0]
        cdef Py_ssize_t first = 4 * max(candidate.edit, IDENTITY)
        out = put(out, self.edits.token(first + NEW_START), self.edits.token(first + NEW_START + 1))
        out = put(out, text + starts[candidate.start], text + starts[candidate.stop])
        return put(out, self.edits.token(first + NEW_END), self.edits.token(first + NEW_END + 1))

    cdef const Row* _known(self, int32_t lemma) noexcept nogil:
        """The lemma's row for this part of speech, or NULL."""
        cdef Rows rows = self.lemmas.rows_of(lemma)
        cdef int32_t n_own = self.held_out.n_forms * (lemma == self.held_out.lemma)
        while rows.start != rows.stop:
            if rows.start.part_of_speech == self.tags.part_of_speech and rows.start.detail > n_own:
                return rows.start
            rows.start += 1
        return NULL

    cdef int _familiarity(self, int32_t lemma) noexcept nogil:
        """0 for a new lemma, 1 for one of another part of speech, and more by its forms."""
        cdef const Row* row = self._known(lemma)
        cdef Rows rows = self.lemmas.rows_of(lemma)
        if row:
            return 1 + min(row.detail - self.held_out.n_forms * (lemma == self.held_out.lemma), 3)
        while rows.start != rows.stop and rows.start.part_of_speech == self.tags.part_of_speech:
            rows.start += 1
        return rows.start != rows.stop

    # Features

    cdef int _edit_features(self, Candidate candidate) except -1 nogil:
        cdef int32_t edit = candidate.edit, part = self.tags.part_of_speech, label = self.tags.label
        cdef int n, familiarity = self._familiarity(candidate.lemma)
        cdef int kind = 4 if edit == IDENTITY else min(candidate.n_lemmas, 3)
        cdef int n_stripped = self.word.n - candidate.stop
        for n in range(n_stripped, min(n_stripped + 5, self.word.n) + 1):
            if self.word_endings[n] >= 0:
                self._add(EDIT_AND_ENDING, edit, part, self.word_endings[n])
        self._add(EDIT_AND_LABEL, edit, label, 0)
        self._add(EDIT_LABEL_AND_ENDING, edit, label, self.word_endings[min(2, self.word.n)])
        self._add(EDIT_AND_START, edit, -1, self.word_start)
        self._add(EDIT_AND_LENGTH, edit, part, min(self.word.n, 10))
        self._add(EDIT_AND_FAMILIARITY, edit, part, familiarity)
        self._add(FAMILIARITY, kind, -1, familiarity)
        self._add(FAMILIARITY, kind, part, familiarity)
        self._add(STRIPPED, min(n_stripped, 12), label, familiarity > 1)
        self._add(LEMMA_LENGTH, familiarity, part, min(candidate.stop - candidate.start, 10))
        cdef char* end = self._write(self.text, candidate, LOWER)
        cdef char* start = end
        cdef int32_t ending
        for n in range(4):
            start -= 1
            while start > self.text and start[0] & 0xC0 == 0x80:
                start -= 1
            ending = self.endings.find(start, end - start)
            self._add(LEMMA_ENDING, n, part, ending)
            if ending < 0 or start == self.text:
                break
        return 0

    cdef int _case_features(self, Candidate candidate, int case) except -1 nogil:
        cdef int choice = case * N_CAPITALS + self.word.capitals
        cdef int32_t part = self.tags.part_of_speech
        cdef const Row* known = self._known(candidate.lemma)
        cdef int familiar = N_CAPITALS + self._familiarity(candidate.lemma)
        self._add(CASE_AND_LABEL, choice, -1, 0)
        self._add(CASE_AND_LABEL, choice, self.tags.label, 1)
        self._add(CASE_AND_ENDING, choice, part, self.word_endings[2])
        self._add(CASE_AND_ENDING, choice, part, self.word_endings[3])
        self._add(CASE_AND_LENGTH, choice, part, min(self.word.n, 8))
        self._add(CASE_AND_KNOWN, choice, part, known.value if known else familiar)
        return self._add(CASE_AND_EDIT, choice, part, candidate.edit == IDENTITY)

    cdef int _add(
        self, int64_t template, int64_t choice, int64_t tag, int64_t value
    ) except -1 nogil:
        self.features.push_back(
            (template + 1) << 58 | (choice + 1) << 38 | (tag + 1) << 25 | value + 1
        )
        prefetch(self.feature_index.home(self.features.back()))
        return 0

    cdef int32_t _score(self) noexcept nogil:
        """Of the features added since the last score."""
        cdef int32_t total = 0
        cdef int64_t key
        for key in self.features:
            total += self.weights[self.feature_index.find(key) + 1]
        self.features.clear()
        return total

    cdef list _take_features(self):
        keys = self.features
        self.features.clear()
        return keys


cdef inline char* put(char* out, const char* start, const char* stop) noexcept nogil:
    return <char*>memcpy(out, start, stop - start) + (stop - start)
