"""Find a pattern's matches in a batch, and count them.

Each token gets a mask of the conditions that it meets. The automaton then reads each sentence
backwards, keeping for each step the furthest end that it leads to. That gives the longest match
from every token in one pass, so time is linear in the sentence whatever the pattern. Each move from
one list of steps to the next is remembered, as in a lazy DFA. Captures are found afterwards.
"""

import numpy as np

from fasttag._search import automaton as kinds
from fasttag._search.conditions import SENTENCE, WORD

cimport cython
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint64_t, uint8_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from fasttag._core.arrays cimport to_array
from fasttag._core.indexes cimport NAME_PADDING, KeyIndex, Name, NameIndex, name_at
from fasttag._core.platform cimport count_work
from fasttag._core.utf8 cimport PyUnicode_IS_ASCII
from fasttag._text.batch cimport Column, Spans, TokenBatch

cdef enum:
    CACHE_BYTES = 16 << 20  # for each layer's remembered answers
    ENTRY_BYTES = 100
    KEY_BITS = 20  # of a mask, in a move's key. Moves on wider masks are not remembered
    MAX_MOVES = 1 << 18  # in words
    AHEAD = 16  # items whose slots are prefetched

cdef int32_t PASS = kinds.PASS, FAIL = kinds.FAIL, ACCEPT = kinds.ACCEPT, TOKEN = kinds.TOKEN
cdef int32_t EITHER = kinds.EITHER, IF_NEXT = kinds.IF_NEXT, IF_LAST = kinds.IF_LAST
cdef int32_t SAVE = kinds.SAVE

cdef struct Branch:
    int32_t bit
    int32_t[2] next

cdef struct Instruction:
    int32_t kind, argument, next, other

# A step, with the path that it goes on as, or going forwards the place where it is tried.
cdef struct PartialMatch:
    int32_t step
    int64_t place

cdef struct Clause:
    bint is_within, is_negated
    PyObject* machine


@cython.final
cdef class LayerMarker:
    """Sets the bits of one layer's conditions, testing each distinct word or tag once."""

    cdef object layer, test
    cdef bint is_on_spans, is_on_words
    cdef uint64_t end_bits
    cdef uint8_t[128] may_begin  # most words and lemmas fail every test by their first letter
    cdef NameIndex words
    cdef dict tag_masks
    cdef Py_ssize_t n_bytes
    cdef list tags  # the last column's
    cdef vector[uint64_t] masks  # by the id of a word, or of one of `tags`
    cdef vector[uint8_t] is_known

    def __init__(self, layer, is_on_spans, bits, test):
        self.layer, self.is_on_spans, self.test = layer, is_on_spans, test
        self.is_on_words = layer == WORD and not is_on_spans
        self.end_bits = sum([2 << bit for bit in bits]) if is_on_spans else 0
        self.words, self.tag_masks = NameIndex(), {}
        self.may_begin = [code in test.initials for code in range(128)]

    cdef int mark(
        self, uint64_t* masks, TokenBatch batch, layers, Py_ssize_t first, Py_ssize_t stop
    ) except -1:
        """Mark the tokens of these sentences. `masks` starts at the first of them."""
        cdef Py_ssize_t i, start = batch.sentence_starts[first], end = batch.sentence_starts[stop]
        cdef Spans spans
        cdef Column column
        if self.layer == SENTENCE:
            for i in range(first, stop):
                if batch.sentence_starts[i] < batch.sentence_starts[i + 1]:
                    masks[batch.sentence_starts[i] - start] |= self.end_bits >> 1
                    masks[batch.sentence_starts[i + 1] - 1 - start] |= self.end_bits
        elif self.is_on_words:
            with nogil:
                for i in range(start, end):
                    masks[i - start] |= self.word_mask(batch, i)
        elif self.is_on_spans:
            spans = <Spans?>layers.spans(self.layer)
            self.use_tags(spans.kinds.tags)
            for i in range(spans.sentence_starts[first], spans.sentence_starts[stop]):
                masks[spans.first_tokens[i] - start] |= self.tag_mask(spans.kinds.values[i])
                masks[spans.stop_tokens[i] - 1 - start] |= self.end_bits
        else:
            column = column_of(batch, layers, self.layer)
            self.use_tags(column.tags)
            for i in range(start, end):
                masks[i - start] |= self.tag_mask(column.values[i])
        return 0

    cdef inline uint64_t word_mask(self, TokenBatch batch, Py_ssize_t token) except? 3 nogil:
        cdef const char* text = batch.token(token)
        cdef Py_ssize_t size = batch.token_size(token)
        if self.fails_at_once(text, size):
            return 0
        cdef Name word = name_at(text, size)
        cdef int32_t index = self.words.find(&word)
        if index >= 0:
            return self.masks[index]
        self.make_room(word.size)
        with gil:
            self.masks.push_back(self.test.mask(batch.word(token)))
        return self.masks[self.words.intern(&word)]

    cdef inline bint fails_at_once(self, const char* text, Py_ssize_t size) noexcept nogil:
        """Return whether no test takes a value's first letter, and folding cannot change that."""
        cdef Py_ssize_t i
        if size == 0 or text[0] < 0 or self.may_begin[<uint8_t>text[0]]:  # `char` is signed
            return False
        for i in range(min(size, 2)):
            if text[i] <= c" " or text[i] == c"&":
                return False
        return True

    cdef int use_tags(self, list tags) except -1:
        if tags is not self.tags or <size_t>len(tags) != self.masks.size():
            self.tags = tags
            self.masks.resize(len(tags))
            self.is_known.assign(len(tags), False)
        return 0

    cdef inline uint64_t tag_mask(self, int32_t index) except? 3:
        if not self.is_known[index]:
            self.masks[index], self.is_known[index] = self.test_tag(str(self.tags[index])), True
        return self.masks[index]

    cdef uint64_t test_tag(self, str tag) except? 3:
        cdef const char* text = <const char*>PyUnicode_DATA(tag)
        if PyUnicode_IS_ASCII(tag) and self.fails_at_once(text, PyUnicode_GET_LENGTH(tag)):
            return 0
        if tag not in self.tag_masks:
            self.make_room(len(tag))
            self.tag_masks[tag] = self.test.mask(tag)
        return self.tag_masks[tag]

    cdef int make_room(self, Py_ssize_t size) except -1 nogil:
        self.n_bytes += ENTRY_BYTES + size
        if self.n_bytes > CACHE_BYTES:
            self.n_bytes = ENTRY_BYTES + size
            if self.is_on_words:
                self.words.reset(0)
                self.masks.clear()
            with gil:
                self.tag_masks.clear()
        return 0


@cython.final
cdef class Machine:
    """Runs an automaton on one sentence's masks. Places count tokens from the sentence's start."""

    cdef vector[Branch] branches
    cdef vector[Instruction] steps
    cdef vector[vector[int32_t]] before  # by step, those that may lead to it
    cdef int32_t start
    cdef list operands
    cdef vector[Clause] clauses
    cdef bint wants_shortest  # as the operand of `containing`

    # A state is the steps that are alive, with the one that leads to the best end first. They are
    # its paths, numbered from 1, and path 0 is the match that ends here. A move is the next state,
    # the path that a match from here takes or else 0, the number of paths, and the source of each.
    cdef NameIndex states
    cdef KeyIndex known_moves
    cdef vector[int32_t] moves

    cdef const uint64_t* masks
    cdef int64_t n, round, work, reached
    cdef vector[int64_t] ends  # by token, that of the match which starts there, or 0
    cdef vector[int64_t] limits  # by place, how far a match through the token before may go
    cdef vector[int64_t] seen  # by step, the round in which it was last reached
    cdef vector[int64_t] path_ends  # two rows, used in turn
    cdef vector[int32_t] stack, alive
    cdef vector[PartialMatch] paths
    cdef vector[uint64_t] tried

    def __init__(self, automaton, bint wants_shortest=False):
        cdef Branch branch
        for bit, if_clear, if_set in automaton.branches:
            branch.bit, branch.next[0], branch.next[1] = bit, if_clear, if_set
            self.branches.push_back(branch)
        self.start, self.operands, self.wants_shortest = automaton.start, [], wants_shortest
        self.before.resize(len(automaton.steps))
        self.seen.resize(len(automaton.steps))
        for i, (kind, argument, following, other) in enumerate(automaton.steps):
            self.steps.push_back(Instruction(kind, argument, following, other))
            for step in {following, other} - {FAIL}:
                self.before[step].push_back(i)
        for is_within, is_negated, operand in automaton.clauses:
            machine = Machine(operand, not is_within)
            self.operands.append(machine)
            self.clauses.push_back(Clause(is_within, is_negated, <PyObject*>machine))
            self.wants_shortest &= is_within and not is_negated  # others may refuse a short match
        self.states, self.known_moves = NameIndex([""]), KeyIndex()
        self.path_ends.resize(2 * (len(automaton.steps) + 3))

    cdef int find_ends(self, const uint64_t* masks, int64_t n) except -1 nogil:
        cdef int64_t i
        cdef Clause clause
        self.masks, self.n = masks, n
        self.ends.resize(n + 1)
        self.limits.assign(n + 1, n)
        self.limits[0] = -1
        for clause in self.clauses:
            (<Machine>clause.machine).find_ends(masks, n)
            if clause.is_within:
                (<Machine>clause.machine).cover()
            for i in range(n if clause.is_within and not clause.is_negated else 0):
                self.limits[i + 1] = min(self.limits[i + 1], (<Machine>clause.machine).ends[i])
        self.read_backwards()
        for clause in self.clauses:
            if clause.is_negated or not clause.is_within:
                self.drop_refused(clause)
        return 0

    cdef int read_backwards(self) except -1 nogil:
        cdef int64_t* ends = self.path_ends.data()
        cdef int64_t* next_ends = ends + self.path_ends.size() // 2
        cdef const int32_t* move
        cdef uint64_t key, before, after = 0
        cdef int64_t i, k
        cdef int32_t at, state = 0
        for i in range(self.n, -1, -1):
            before = self.masks[i - 1] if i else 0
            key = <uint64_t>state << 2 | (self.limits[i] > i) + (self.limits[i] >= i)
            key = (key << KEY_BITS | before) << KEY_BITS | after
            at = -1 if (before | after) >> KEY_BITS else self.known_moves.find(key)
            if at < 0:
                at = self.add_move(state, i, key, not (before | after) >> KEY_BITS)
            move, ends[0], after = &self.moves[at], 0, before
            self.ends[i] = ends[move[1]]
            ends[0] = i
            next_ends[1], next_ends[2] = ends[move[3]], ends[move[4]]  # most states have no more
            for k in range(2, move[2]):
                next_ends[1 + k] = ends[move[3 + k]]
            state, ends, next_ends = move[0], next_ends, ends
        count_work(&self.work, self.n * self.steps.size())
        return 0

    cdef int32_t add_move(
        self, int32_t state, int64_t i, uint64_t key, bint is_kept
    ) except -1 nogil:
        """Work out the move back over token i - 1, and return where it is in `moves`."""
        cdef Name name = self.states.text_of(state)
        cdef size_t k, n_paths = name.size // sizeof(int32_t)
        self.alive.resize(n_paths + 1)
        memcpy(self.alive.data(), name.data, name.size)
        if self.moves.size() > MAX_MOVES:
            self.moves.clear()
            self.known_moves.clear(0)
            self.states.truncate(1)
            is_kept = False
        count_work(&self.work, 16 * self.steps.size())

        self.begin_round()
        for k in range(n_paths):
            self.spread(self.alive[k], i, k + 1)
        cdef int32_t at = self.moves.size(), reached = self.reached
        if self.limits[i] <= i or self.wants_shortest:
            self.begin_round()
        if self.limits[i] >= i:
            self.spread(ACCEPT, i, 0)
        for k in range(n_paths if self.limits[i] > i and self.wants_shortest else 0):
            self.spread(self.alive[k], i, k + 1)

        n_paths = self.paths.size()
        self.alive.resize(n_paths + NAME_PADDING)
        self.moves.resize(at + 3 + max(n_paths, 2))
        for k in range(n_paths):
            self.alive[k], self.moves[at + 3 + k] = self.paths[k].step, self.paths[k].place
        name = name_at(<const char*>self.alive.data(), n_paths * sizeof(int32_t))
        self.moves[at] = self.states.intern(&name)
        self.moves[at + 1], self.moves[at + 2] = reached, n_paths
        if is_kept:
            self.known_moves.put(key, at)
        return at

    cdef inline void begin_round(self) noexcept nogil:
        self.round, self.reached = self.round + 1, 0
        self.paths.clear()

    cdef int spread(self, int32_t step, int64_t place, int64_t path) except -1 nogil:
        """Go back from a step through all that read nothing, and then over the token before."""
        cdef int32_t earlier
        if self.seen[step] == self.round:
            return 0
        self.seen[step] = self.round
        while True:
            if step == self.start:
                self.reached = path
            for earlier in self.before[step]:
                if self.steps[earlier].kind == TOKEN:
                    if place and self.passes(earlier, place - 1):
                        self.paths.push_back(PartialMatch(earlier, path))
                elif self.seen[earlier] != self.round and (
                    self.steps[earlier].kind == EITHER or self.following(earlier, place) == step
                ):
                    self.seen[earlier] = self.round
                    self.stack.push_back(earlier)
            if self.stack.empty():
                return 0
            step = self.stack.back()
            self.stack.pop_back()

    cdef inline bint passes(self, int32_t step, int64_t token) noexcept nogil:
        cdef int32_t at = self.steps[step].argument
        while at >= 0:
            at = self.branches[at].next[self.masks[token] >> self.branches[at].bit & 1]
        return at == PASS

    cdef inline int32_t following(self, int32_t number, int64_t place) noexcept nogil:
        cdef const Instruction* step = &self.steps[number]
        if step.kind != IF_NEXT and step.kind != IF_LAST:
            return step.next
        cdef int64_t token = place - (step.kind == IF_LAST)
        if 0 <= token < self.n and self.masks[token] >> step.argument & 1:
            return step.next
        return step.other

    cdef void cover(self) noexcept nogil:
        """Change `ends` to hold, for each token, the end of the match that it is in, or 0."""
        cdef int64_t i
        for i in range(1, self.n):
            if self.ends[i - 1] > i:
                self.ends[i] = self.ends[i - 1]

    cdef void drop_refused(self, Clause clause) noexcept nogil:
        """Clear the matches that fail `containing`, `!containing` or `!within`."""
        cdef const int64_t* theirs = (<Machine>clause.machine).ends.data()
        cdef int64_t i, nearest = INT64_MAX
        cdef bint holds
        for i in range(self.n - 1, -1, -1):
            nearest = min(nearest, theirs[i]) if theirs[i] else nearest
            holds = self.ends[i] <= theirs[i] if clause.is_within else nearest <= self.ends[i]
            if holds == clause.is_negated:
                self.ends[i] = 0

    cdef int find_captures(self, int64_t first, int64_t stop, int64_t* slots) except -1 nogil:
        """Fill the slots along the first path that reads just these tokens, by backtracking.

        No step is tried twice in one place. On the stack, -1 - k gives slot k its old value.
        """
        cdef PartialMatch path
        cdef Instruction step
        cdef size_t bit
        self.tried.assign((stop - first + 1) * self.steps.size() // 64 + 1, 0)
        self.paths.assign(1, PartialMatch(self.start, first))
        while not self.paths.empty():
            path = self.paths.back()
            self.paths.pop_back()
            if path.step < 0:
                slots[-1 - path.step] = path.place
            while path.step >= 0:
                step = self.steps[path.step]
                bit = (path.place - first) * self.steps.size() + path.step
                if self.tried[bit // 64] >> bit % 64 & 1:
                    break
                self.tried[bit // 64] |= 1ULL << bit % 64
                count_work(&self.work, 1)
                if step.kind == ACCEPT and path.place == stop:
                    return 0
                if step.kind == TOKEN:
                    if path.place == stop or not self.passes(path.step, path.place):
                        break
                    path.place += 1
                elif step.kind == EITHER and step.other != FAIL:
                    self.paths.push_back(PartialMatch(step.other, path.place))
                elif step.kind == SAVE:
                    self.paths.push_back(PartialMatch(-1 - step.argument, slots[step.argument]))
                    slots[step.argument] = path.place
                path.step = self.following(path.step, path.place)
        return 0


@cython.final
cdef class Matcher:
    """An automaton, with one thread's scratch space and remembered answers."""

    cdef list markers
    cdef Machine machine
    cdef Py_ssize_t n_captures

    def __init__(self, automaton, tests):
        self.markers = [LayerMarker(*test) for test in tests]
        self.machine, self.n_captures = Machine(automaton), len(automaton.captures)

    def find(self, TokenBatch batch not None, layers, Py_ssize_t first, Py_ssize_t stop):
        """Return the matches in these sentences, and then each capture's part of each match.

        `layers` gives each `column` and its `spans`. A capture that matched nothing is empty.
        """
        check_range(batch, first, stop)
        cdef const int64_t* starts = batch.sentence_starts.data()
        cdef Py_ssize_t sentence, k, origin = starts[first]
        cdef vector[uint64_t] masks = vector[uint64_t](starts[stop] - origin)
        cdef LayerMarker marker
        for marker in self.markers:
            marker.mark(masks.data(), batch, layers, first, stop)
        cdef Spans captured, matches = new_spans()
        cdef vector[int64_t] slots
        cdef int64_t i, n, start, end
        with nogil:
            for sentence in range(first, stop):
                start, n, i = starts[sentence], starts[sentence + 1] - starts[sentence], 0
                self.machine.find_ends(masks.data() + (start - origin), n)
                while i < n:
                    end = self.machine.ends[i]
                    if end:
                        add_span(matches, start + i, start + end)
                    if end and self.n_captures:
                        slots.resize(slots.size() + 2 * self.n_captures)
                        self.machine.find_captures(i, end, &slots.back() + 1 - 2 * self.n_captures)
                        for k in range(slots.size() - 2 * self.n_captures, slots.size()):
                            slots[k] += start
                    i = max(i + 1, end)
                matches.sentence_starts.push_back(matches.first_tokens.size())
        found = [matches]
        for k in range(self.n_captures):
            captured = new_spans()
            captured.sentence_starts = matches.sentence_starts
            for i in range(<int64_t>matches.first_tokens.size()):
                n = 2 * (i * self.n_captures + k)
                add_span(captured, slots[n], slots[n + 1])
            found.append(captured)
        return found


# Each `Spans` here is by sentence, counting from the first that was searched.

def whole_sentences(TokenBatch batch not None, Py_ssize_t first, Py_ssize_t stop):
    check_range(batch, first, stop)
    cdef Spans spans = new_spans()
    cdef Py_ssize_t i
    for i in range(first, stop):
        add_span(spans, batch.sentence_starts[i], batch.sentence_starts[i + 1])
        spans.sentence_starts.push_back(i + 1 - first)
    return spans


def ngrams_in(Spans spans not None, int64_t n):
    """Return each run of n tokens inside the spans."""
    cdef Spans ngrams = new_spans()
    cdef size_t sentence
    cdef int64_t i, token
    with nogil:
        for sentence in range(1, spans.sentence_starts.size()):
            for i in range(spans.sentence_starts[sentence - 1], spans.sentence_starts[sentence]):
                for token in range(spans.first_tokens[i], spans.stop_tokens[i] - n + 1):
                    add_span(ngrams, token, token + n)
            ngrams.sentence_starts.push_back(ngrams.first_tokens.size())
    return ngrams


def contexts(Spans matches not None, Spans sentences not None, int64_t n):
    """Return the n tokens before each match, and the n after it, as far as its sentence goes."""
    check_sentences(matches, sentences)
    cdef Spans left = new_spans(), right = new_spans()
    cdef size_t k
    cdef int64_t i, first, stop
    for k in range(sentences.first_tokens.size()):
        for i in range(matches.sentence_starts[k], matches.sentence_starts[k + 1]):
            first, stop = matches.first_tokens[i], matches.stop_tokens[i]
            add_span(left, max(first - n, sentences.first_tokens[k]), first)
            add_span(right, stop, min(stop + n, sentences.stop_tokens[k]))
    left.sentence_starts = right.sentence_starts = matches.sentence_starts
    return left, right


def neighbours(Spans matches not None, Spans sentences not None, int64_t window):
    """Return once each token that is within `window` of a match, in its sentence."""
    check_sentences(matches, sentences)
    cdef Spans near = new_spans()
    cdef size_t sentence
    cdef int64_t i, token, first, stop, last
    for sentence in range(sentences.first_tokens.size()):
        i, last = matches.sentence_starts[sentence], matches.sentence_starts[sentence + 1]
        first = i
        for token in range(sentences.first_tokens[sentence], sentences.stop_tokens[sentence]):
            if first == last:
                break
            # Match i is the first that starts after the token, and `stop` is past those before it.
            while i < last and matches.first_tokens[i] <= token:
                i += 1
            stop = i - (i > first and matches.stop_tokens[i - 1] > token)
            if i < last and matches.first_tokens[i] - token <= window or (
                stop > first and token - matches.stop_tokens[stop - 1] < window
            ):
                add_span(near, token, token + 1)
        near.sentence_starts.push_back(near.first_tokens.size())
    return near


@cython.final
cdef class ItemTally:
    """The count of each distinct item, and the number of documents that have it."""

    cdef readonly NameIndex items
    cdef vector[int64_t] occurrences, documents, last_documents

    def __init__(self):
        self.items = NameIndex()

    def add(self, TokenBatch items not None, Py_ssize_t first, Py_ssize_t stop, document=None):
        """Count the items of these sentences. A document's must come together, under its number."""
        check_range(items, first, stop)
        cdef Name[AHEAD] names
        cdef bint has_document = document is not None
        cdef int64_t number = document or 0
        cdef Py_ssize_t i, index
        first, stop = items.sentence_starts[first], items.sentence_starts[stop]
        with nogil:
            for i in range(first, stop + AHEAD):
                if i >= first + AHEAD and names[i % AHEAD].size:
                    index = self.items.intern(&names[i % AHEAD])
                    if index == <Py_ssize_t>self.occurrences.size():
                        self.occurrences.push_back(0)
                    self.occurrences[index] += 1
                    if has_document:
                        self.count_document(index, number)
                if i < stop:
                    names[i % AHEAD] = name_at(items.token(i), items.token_size(i))
                    self.items.prefetch_slot(&names[i % AHEAD])

    cdef inline int count_document(self, size_t index, int64_t number) except -1 nogil:
        if index >= self.documents.size():
            self.documents.resize(index + 1)
            self.last_documents.resize(index + 1, -1)
        self.documents[index] += self.last_documents[index] != number
        self.last_documents[index] = number
        return 0

    def counts(self):
        return to_array(self.occurrences.data(), self.occurrences.size(), np.int64)

    def document_counts(self):
        return to_array(self.documents.data(), self.documents.size(), np.int64)

    def texts(self, const int64_t[::1] indices not None):
        """Return the items of these indices, as one sentence."""
        cdef TokenBatch texts = TokenBatch()
        cdef Name item
        cdef Py_ssize_t i
        for i in range(indices.shape[0]):
            if not 0 <= indices[i] < self.items.size():
                raise IndexError("there is no such item")
            item = self.items.text_of(indices[i])
            texts.add_token(item.data, item.size)
        texts.end_sentence()
        return texts


cdef Spans new_spans():
    cdef Spans spans = Spans.__new__(Spans)
    spans.sentence_starts.push_back(0)
    return spans


cdef inline int add_span(Spans spans, int64_t first, int64_t stop) except -1 nogil:
    spans.first_tokens.push_back(first)
    spans.stop_tokens.push_back(stop)
    return 0


cdef int check_sentences(Spans matches, Spans sentences) except -1:
    if matches.sentence_starts.size() != sentences.first_tokens.size() + 1:
        raise ValueError("these are other sentences' matches")
    return 0


cdef int check_range(TokenBatch batch, Py_ssize_t first, Py_ssize_t stop) except -1:
    if not 0 <= first <= stop <= batch.count_sentences():
        raise IndexError("the batch has no such sentences")
    return 0


cdef Column column_of(TokenBatch batch, layers, layer):
    cdef Column column = <Column?>layers.column(layer)
    if column.size != batch.count_tokens():
        raise ValueError(f"the layer {layer!r} must have a tag for each token")
    return column
