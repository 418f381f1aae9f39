"""Guess the lemma of a word that the dictionary lacks: choose the best edit, then the best case.

The edit is chosen in lower case, so that capitals never change it. Each choice is an argmax of
w · f(word, tags, candidate). Saved weights depend on these features: see `FEATURE_SET`.
"""

cimport cython
from libc.stdint cimport INT32_MIN
from libc.string cimport memchr, memcmp, memcpy

from fasttag._lemmas.letters cimport (
    ALL, FIRST, N_CAPITALS, NONE, read_letters, write_capitalised, write_changed
)
from fasttag._lemmas.word_graph cimport CAPITAL, SMALL
from fasttag._lemmas.word_table cimport Rows
from fasttag._sparse.name_index cimport Name
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.utf8 cimport read_text


cdef enum:
    MAX_CANDIDATES = 25
    IDENTITY = 0
    LISTED_LEMMA = 0b0011  # in `Candidate.listed`: the list gives the word this lemma
    ONLY_CAPITAL = 0b1010  # the list has both the word and this lemma only with a capital
    STEM = -1  # in place of an edit: a start of the word that is a known lemma, or the list's lemma

cdef enum:  # an edit's four strings
    OLD_START, NEW_START, OLD_END, NEW_END

cdef enum:
    LOWER, AS_WRITTEN, CAPITALISED, N_CASES

cdef enum:  # templates
    EDIT_AND_ENDING, EDIT_AND_LABEL, EDIT_AND_START, EDIT_AND_LENGTH, EDIT_AND_FAMILIARITY
    EDIT_LABEL_AND_ENDING, FAMILIARITY, LEMMA_ENDING, LEMMA_LENGTH, STRIPPED
    CASE_AND_LABEL, CASE_AND_ENDING, CASE_AND_LENGTH, CASE_AND_KNOWN, CASE_AND_EDIT
    LISTED, LISTED_AND_LABEL, EDIT_AND_LISTED, CASE_AND_LISTED

SMALL_CASE, WORD_CASE, ANY_CASE = LOWER, AS_WRITTEN, N_CASES

# The bits of a feature's key that each of its four numbers takes, after adding 1 to it.
KEY_BITS = (5, 20, 13, 25)


@cython.final
cdef class Guesser:
    """Ranks a word's candidate lemmas. It holds the current word, so each thread needs one."""

    def __init__(self, rules):
        self.endings, self.lemmas = rules.endings, rules.lemmas
        self.edits, self.edit_counts = rules.edits, rules.edit_counts
        self.tries_stems, self.prefers_known = rules.tries_stems, rules.prefers_known
        self.word_list, self.has_list = rules.word_list, bool(rules.word_list)
        self.inflects, self.cases = rules.inflects, rules.cases
        self.feature_index, self.weights = rules.feature_index, rules.weights

    def choices(self, str word, str lemma, Tags tags, HeldOut held_out, str lower_lemma):
        """Return, for training, the candidate edits and cases, each as (features, is_right)."""
        cdef Letters letters
        cdef Candidate candidate
        cdef char out[MAX_LEMMA]
        cdef bytes data = word.encode("utf-8", "surrogatepass")
        if not read_letters(&letters, data, len(data)):
            return []
        self.held_out = held_out
        self.word, self.tags = &letters, tags
        self._look_up()
        self._list_candidates(True)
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
        """Write the lemma, of at most MAX_LEMMA bytes, and return its end."""
        cdef int case, best_case = N_CASES
        cdef bint inflects = True
        cdef const char* lemma
        if tags.label >= 0:
            inflects = self.inflects[tags.label]
            best_case = self.cases[tags.label, <int>word.capitals]
        self.word, self.tags = word, tags
        # The list has no say on a name.
        if (inflects or best_case != AS_WRITTEN) and self._look_up():
            if inflects and best_case == LOWER and self._list_leaves_no_doubt():
                lemma = self.listed_lemmas[SMALL]
                return put(out, lemma, lemma + self.listed_sizes[SMALL])
            inflects = True
        if not inflects and best_case != N_CASES:
            return self._write(out, Candidate(IDENTITY, 0, word.n, -1, 0, -1, 0), best_case)
        self._list_candidates(inflects)
        cdef Candidate candidate, best = self.candidates[0]
        cdef int32_t score, best_score = INT32_MIN
        if self.candidates.size() > 1:
            for candidate in self.candidates:
                self._edit_features(candidate)
                score = self._score()
                if score > best_score:
                    best, best_score = candidate, score
        if best.listed == ONLY_CAPITAL and (
            word.capitals == FIRST or word.capitals == NONE and best_case == N_CASES
        ):
            best_case = CAPITALISED
        best_score = INT32_MIN
        for case in range(N_CASES if best_case == N_CASES else 0):
            if case == CAPITALISED and word.capitals == ALL and self.prefers_known:
                if not best.listed and not self._known_row(best.lemma):
                    continue  # it may be an acronym
            if case != AS_WRITTEN or word.capitals != NONE:
                self._case_features(best, case)
                score = self._score()
                if score > best_score:
                    best_case, best_score = case, score
        return self._write(out, best, best_case)

    cdef bint is_unlisted_form(self, const Letters* word, Tags tags) noexcept nogil:
        """Return whether a word's tags may mean inflection, and the word list has no such word."""
        if not self.prefers_known or tags.label >= 0 and not self.inflects[tags.label]:
            return False
        cdef Listing listing = self.word_list.find(word.lower, word.lower_starts[word.n])
        return max(listing.changes[SMALL], listing.changes[CAPITAL]) < 0

    # Candidates

    cdef bint _look_up(self) noexcept nogil:
        """Find the word in the word list, and return whether it is only a form of other words."""
        cdef Name lower = Name(&self.word.lower[0], self.word.lower_starts[self.word.n], 0, 0, 0)
        cdef int i
        self.listing = self.word_list.find(lower.data, lower.size * (not self.held_out.hides_list))
        for i in range(N_SPELLINGS):
            self.listed_sizes[i] = 0
            if self.listing.changes[i] >= 0:
                self.listed_sizes[i] = write_changed(
                    self.listed_lemmas[i], &lower, self.word_list.changes, self.listing.changes[i]
                ) - self.listed_lemmas[i]
        return (self.listed_sizes[0] or self.listed_sizes[1]) and not self.listing.lemma_spellings

    cdef bint _list_leaves_no_doubt(self) noexcept nogil:
        """Return whether a trusted list gives the word one lemma, which may have its tag.

        The list has no tags, so it gives `shelves` the lemma `shelf`, which is known to be no verb.
        """
        if not self.prefers_known or self.listed_sizes[CAPITAL]:
            return False
        cdef int32_t lemma = self.lemmas.find(self.listed_lemmas[SMALL], self.listed_sizes[SMALL])
        return lemma < 0 or self._known_row(lemma) != NULL

    cdef int _list_candidates(self, bint inflects) except -1 nogil:
        """List the edits that words with the same endings have had, those of the longest first."""
        cdef Letters* word = self.word
        cdef int n, start, size = word.lower_starts[word.n]
        cdef int32_t ending = 0
        cdef Rows rows
        for n in range(max(word.n, 3) + 1 if inflects else 4):
            if n > word.n:
                ending = -1
            elif ending >= 0:  # the table has every ending of its endings
                start = word.lower_starts[word.n - n]
                ending = self.endings.find(word.lower + start, size - start)
            self.word_endings[n] = ending
        self.word_start = self.endings.find(word.lower, word.lower_starts[min(2, word.n)])
        self.candidates.clear()
        self._add_candidate(Candidate(IDENTITY, 0, word.n, -1, MAX_CANDIDATES, -1, 0))
        if not inflects:
            return 0
        for n in range(word.n, -1, -1):
            rows = self.endings.rows_of(self.word_endings[n])
            while rows.start != rows.stop and self.candidates.size() < MAX_CANDIDATES:
                if rows.start.part_of_speech == self.tags.part_of_speech:
                    self._try_edit(rows.start.value)
                rows.start += 1
        if self.tries_stems:
            for n in range(2, word.n):
                self._try_stem(n)
        for n in range(N_SPELLINGS):
            if self.listed_sizes[n]:
                self._try_listed(n)
        if self.prefers_known:
            self._drop_invented()
        return 0

    cdef int _try_listed(self, int spelling) except -1 nogil:
        cdef Candidate other
        for other in self.candidates:
            if other.listed >> spelling & 1:
                return 0
        cdef int32_t change = self.listing.changes[spelling]
        cdef int n_stripped = self.word_list.changes.text[self.word_list.changes.starts[change]]
        cdef int n_kept = max(self.word.n - n_stripped, 0)
        return self._add_candidate(Candidate(STEM, 0, n_kept, -1, 0, spelling, 0))

    cdef void _drop_invented(self) noexcept nogil:
        """Keep the word itself and the known lemmas, unless no candidate is known.

        If the word is itself a familiar lemma, another is kept only if it has this part of speech,
        or if the list gives it for this word. So `thing` is no form of `the`, whatever its tag.
        """
        cdef Candidate word = self.candidates[0]  # unchanged
        cdef bint is_familiar = word.listed & LISTED_LEMMA and self._familiarity(word.lemma)
        cdef int evidence = LISTED_LEMMA if is_familiar else ~0
        cdef size_t i, n_kept = 1
        for i in range(1, self.candidates.size()):
            if self.candidates[i].listed & evidence or self._ends_in_known(self.candidates[i]):
                self.candidates[n_kept] = self.candidates[i]
                n_kept += 1
        if n_kept > 1 or word.listed or self._ends_in_known(word):
            self.candidates.erase(self.candidates.begin() + n_kept, self.candidates.end())

    cdef bint _ends_in_known(self, Candidate candidate) noexcept nogil:
        """Return whether the lemma is known, or its part after a hyphen is, as in `re-run`."""
        if self._known_row(candidate.lemma):
            return True
        if not memchr(self.word.lower, c"-", self.word.lower_starts[self.word.n]):
            return False
        cdef char* end = self._write(self.text, candidate, LOWER)
        cdef char* start = end
        while start > self.text and (start - 1)[0] != c"-":
            start -= 1
        return self._known_row(self.lemmas.find(start, end - start)) != NULL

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
        cdef Candidate candidate = Candidate(edit, 0, word.n, -1, self.edit_counts[edit], -1, 0)
        candidate.n_lemmas -= edit == self.held_out.edit
        while word.lower_starts[candidate.start] < n_before:
            candidate.start += 1
        while word.lower_starts[candidate.stop] > end:
            candidate.stop -= 1
        if candidate.n_lemmas > 0 and candidate.start < candidate.stop:
            self._add_candidate(candidate)
        return 0

    cdef int _try_stem(self, int stop) except -1 nogil:
        if self._known_row(self.lemmas.find(self.word.lower, self.word.lower_starts[stop])):
            self._add_candidate(Candidate(STEM, 0, stop, -1, 0, -1, 0))
        return 0

    cdef int _add_candidate(self, Candidate candidate) except -1 nogil:
        """Add a candidate, unless it is a repeat, or an unknown lemma from a rare edit.

        An edit is rare if only one lemma taught it, as "see" does for "saw".
        """
        cdef Py_ssize_t size = self._write(self.text, candidate, LOWER) - self.text
        candidate.lemma = self.lemmas.find(self.text, size)
        cdef Candidate other
        for other in self.candidates:
            if other.lemma == candidate.lemma >= 0:
                return 0
        cdef Listing listing = self.listing
        cdef int i
        if self.has_list and not self.held_out.hides_list:
            if candidate.edit != IDENTITY:
                listing = self.word_list.find(self.text, size)
            candidate.listed = listing.lemma_spellings << N_SPELLINGS
            for i in range(N_SPELLINGS):
                if size == self.listed_sizes[i]:
                    candidate.listed |= (memcmp(self.text, self.listed_lemmas[i], size) == 0) << i
        cdef bint may_invent = candidate.n_lemmas > 1 and (size > 1 or not self.prefers_known)
        if may_invent or candidate.listed & LISTED_LEMMA or self._known_row(candidate.lemma):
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
        if candidate.spelling >= 0:
            text = self.listed_lemmas[candidate.spelling]
            first = self.word.lower_starts[candidate.stop]
            return put(out, text + first, text + self.listed_sizes[candidate.spelling])
        return put(out, self.edits.token(first + NEW_END), self.edits.token(first + NEW_END + 1))

    cdef const Row* _known_row(self, int32_t lemma) noexcept nogil:
        """Return the lemma's row for this part of speech, or NULL."""
        cdef Rows rows = self.lemmas.rows_of(lemma)
        cdef int32_t hidden = self.held_out.n_forms * (lemma == self.held_out.lemma)  # forms
        while rows.start != rows.stop:
            if rows.start.part_of_speech == self.tags.part_of_speech and rows.start.detail > hidden:
                return rows.start
            rows.start += 1
        return NULL

    cdef int _familiarity(self, int32_t lemma) noexcept nogil:
        """Return 0 for a new lemma, 1 for one of another part of speech, or 1 + its forms, to 4."""
        cdef const Row* row = self._known_row(lemma)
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
        cdef int listed = candidate.listed, support = (listed > 0) + (listed & LISTED_LEMMA > 0)
        cdef int spellings = (self.listed_sizes[0] > 0) + 2 * (self.listed_sizes[1] > 0)
        if listed or spellings:
            self._add(LISTED, listed, -1, spellings)
            self._add(LISTED, listed, part, 8 * self.word.capitals + 2 * spellings + (kind == 4))
            self._add(LISTED_AND_LABEL, support, label, edit == IDENTITY)
            self._add(EDIT_AND_LISTED, edit, part, support)
        cdef char* end = self._write(self.text, candidate, LOWER)
        cdef char* start = end
        cdef int32_t ending
        for n in range(4):
            start -= start > self.text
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
        cdef const Row* known = self._known_row(candidate.lemma)
        cdef int familiar = N_CAPITALS + self._familiarity(candidate.lemma)
        self._add(CASE_AND_LABEL, choice, -1, 0)
        self._add(CASE_AND_LABEL, choice, self.tags.label, 1)
        self._add(CASE_AND_ENDING, choice, part, self.word_endings[2])
        self._add(CASE_AND_ENDING, choice, part, self.word_endings[3])
        self._add(CASE_AND_LENGTH, choice, part, min(self.word.n, 8))
        self._add(CASE_AND_KNOWN, choice, part, known.value if known else familiar)
        if self.has_list and not self.held_out.hides_list:
            self._add(CASE_AND_LISTED, choice, part, candidate.listed)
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
        """Sum the weights of the features added since the last call."""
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
