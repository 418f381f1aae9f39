"""List the spans that could be names, with their features and their scores.

A plain candidate runs from one word that could be a name's to another, with only such words and
connectors inside. That leaves about one for every ten tokens. A model that a user has taught
other spans also has free candidates: all the rest, up to some length, with templates of their own.

A candidate's score for a type is the sum of one row for each word in or beside it, by the word's
role; of one for each template; and of one for each word of its sentence's topic. A word's rows are
summed once, when it is first met.
"""

import numpy as np

from fasttag._core.feature_sets import FeatureSets
from fasttag._core.model_file import require

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from fasttag._chain.extraction cimport BOUNDARY, GROUP, TaggedWord
from fasttag._core.arrays cimport to_array
from fasttag._core.indexes cimport KeyIndex, Name, freeze
from fasttag._core.platform cimport HUGE_PAGE, FrozenSlot, prefetch, slot_number
from fasttag._text.batch cimport HAS_LETTERS, IS_CAPITAL, IS_SMALL, Lexeme, SentenceInfo
from fasttag._text.earlier_names cimport (
    IN_CAPITALS, IS_COMMA, IS_CONNECTOR, IS_HYPHEN, IS_SUFFIX, extended, name_word, stable_hash
)
from fasttag._text.vocab cimport SUFFIX, Spelling

cdef enum:
    MAX_LENGTH = 10  # tokens of a plain candidate
    MAX_CONNECTORS = 2  # in a row
    CHECK = 2  # the room that a key takes, in weights
    EDGE = -1  # in place of a token
    CONTEXT = 2  # tokens on each side
    STRETCH = 1024  # tokens that are taken together
    LONG_SENTENCE = 4096  # tokens, after each so many of which no name goes on
    N_SMALL_CASINGS = 4  # the first of CASINGS
    FEW_WORDS = 512
    LIST_SHIFT = 15  # which leaves two or three keys with the same top bits
    TOPIC_TOKENS = 64  # a longer sentence has a topic for each so many
    TOPIC_SEED = 0x70C1C5
    BLOCK = 16  # candidates whose cache misses overlap
    # A word's log ratio of uses with a capital to those without, at which the gate turns.
    USUALLY_SMALL = -2
    OFTEN_CAPITALISED = 0

# These three are in the order of their names in model.py.
cdef enum WordRole:
    ONLY, FIRST, LAST, INSIDE, BEFORE, AFTER, TWO_BEFORE, TWO_AFTER

cdef enum WordProperty:
    LOWER, SHAPE, KIND, TAG, CLUSTER, ENDING, CAPITALS

cdef enum SpanProperty:  # after the sequences of the first four above
    LISTS = 4
    LENGTH = 5
    CASING = 6

cdef enum Marks:
    # Of a tag:
    IS_PROPER = 1
    IS_FUNCTION = 2
    MAY_TRAIL = 4  # as in "Channel 4" and "McDonald's"
    IS_NOUN = 8
    IS_FOREIGN = 16
    IS_OPENER = 32  # as "However" and "Let" are
    # Of a token:
    IS_DASH = 64
    MAY_START = 128
    MAY_END = 256
    IS_OPEN = MAY_START | MAY_END
    IS_FORCED = 512  # a user's constraint puts it in a name
    IS_APART = 1024  # from the token before

FUNCTION_TAGS = "CC DT EX IN PDT PRP PRP$ TO WDT WP WP$ WRB".split()
OPENING_TAGS = "MD RB RBR RBS VB VBD VBG VBN VBP VBZ".split()
TAG_MARKS = dict.fromkeys(FUNCTION_TAGS, IS_FUNCTION) | dict.fromkeys(OPENING_TAGS, IS_OPENER) | {
    "NNP": IS_PROPER, "NNPS": IS_PROPER, "CD": MAY_TRAIL, "POS": MAY_TRAIL,
    "NN": IS_NOUN, "NNS": IS_NOUN, "FW": IS_FOREIGN,
}


@cython.final
cdef class NameTables:
    """A `NameModel`, laid out for scoring. Threads share it."""

    def __init__(self, model):
        self.model, self.arena, self.n_types = model, Arena(), len(model.types)
        self.width, self.reach = -(-self.n_types & -4), model.reach
        self.n_early = model.n_early
        self.scale, self.floor, self.free_bias = model.scale, model.floor, model.free_bias
        cdef SpanTemplate template
        self.templates.resize(2)
        for is_free, templates in enumerate(model.numbered_templates()):
            for number, atoms in enumerate(templates):
                template.seed = extended(number, is_free) * 0x9E3779B97F4A7C15ULL
                places = [place * N_PROPERTIES + property for place, property in atoms]
                template.atoms = places + [N_PROPERTIES - 1] * (MAX_ATOMS - len(atoms))
                self.templates[<int>is_free].push_back(template)

        names, rows = list(model.attributes.tables), list(model.word_rows.values())
        self.first_rows = np.cumsum([0, *map(len, rows)])
        self.distances = [model.distances[name] for name in names]
        self.columns = [names.index(name) if name else -1 for name in model.property_sources]
        self.capitals = model.capitals()
        self.word_rows = self._padded(np.concatenate(rows)).reshape(-1, N_ROLES * self.width)
        numbers = np.arange(1, len(model.span_keys) + 1, dtype=np.int32)
        require(
            freeze(&self.features, model.span_keys, model.span_keys, numbers, self.arena),
            "a key is repeated"
        )
        self._index_lists(model.lists)
        cdef const int16_t[:, ::1] span_rows = self._padded(model.span_rows)
        cdef Py_ssize_t i, n_slots = 1LL << 32 - self.features.slot_shift, size = CHECK + self.width
        cdef FrozenSlot slot
        self.span_rows = <int16_t*>self.arena.allocate((n_slots + 1) * size * sizeof(int16_t))
        for i in range(n_slots):
            slot = self.features.slots[i]
            if slot.value:
                memcpy(self.span_rows + (i + 1) * size, &slot.check, sizeof(uint32_t))
                memcpy(
                    self.span_rows + (i + 1) * size + CHECK, &span_rows[slot.value - 1, 0],
                    self.width * sizeof(int16_t)
                )
        self.topic_attributes = model.attributes.only(model.topic_source)
        for i in range(model.attributes.n_values(model.topic_source)):
            found = slot_of(&self.features, topic_key(i))
            is_known = found.value != 0 and found.check == topic_key(i)
            place = (found - self.features.slots + 1) * size + CHECK
            self.topic_rows.push_back(place if is_known else 0)

    def _index_lists(self, lists):
        """The keys are hashes in order, so their top bits tell nearly where each lies."""
        self.list_keys, self.list_masks = lists.keys, lists.masks
        self.list_starts.resize((1 << 32 - LIST_SHIFT) + 1)
        cdef Py_ssize_t i
        for i in range(self.list_keys.shape[0]):
            self.list_starts[(self.list_keys[i] >> LIST_SHIFT) + 1] += 1
        for i in range(1 << 32 - LIST_SHIFT):
            self.list_starts[i + 1] += self.list_starts[i]

    cdef inline const uint32_t* list_place(self, uint32_t key) noexcept nogil:
        return &self.list_keys[0] + self.list_starts[key >> LIST_SHIFT]

    cdef inline uint8_t lists_of(self, uint32_t key) noexcept nogil:
        """Return a bit for each list that has the name with this key."""
        cdef Py_ssize_t i = self.list_starts[key >> LIST_SHIFT]
        cdef Py_ssize_t stop = self.list_starts[(key >> LIST_SHIFT) + 1]
        for i in range(i, stop):
            if self.list_keys[i] == key:
                return self.list_masks[i]
        return 0

    def _padded(self, rows):
        padded = np.zeros((*rows.shape[:rows.ndim - 1], self.width), np.int16)
        padded[..., :self.n_types] = rows
        return padded


cdef inline const FrozenSlot* slot_of(const FrozenIndex* index, uint32_t key) noexcept nogil:
    cdef uint8_t pilot = index.pilots[key >> index.bucket_shift]
    return index.slots + slot_number(key, key, pilot, index.slot_shift)


cdef inline uint32_t topic_key(int32_t cluster) noexcept nogil:
    return extended(TOPIC_SEED, cluster)


cdef inline Neighbour* add_neighbour(
    Neighbour* out, int64_t token, int64_t sentence, int32_t marks
) noexcept nogil:
    out.token, out.sentence, out.marks = token, sentence, marks
    return out + 1


cdef inline WordRole role_of(const NameCandidate* candidate, int32_t neighbour) noexcept nogil:
    if neighbour < candidate.first:
        return BEFORE if neighbour == candidate.first - 1 else TWO_BEFORE
    if neighbour > candidate.last:
        return AFTER if neighbour == candidate.last + 1 else TWO_AFTER
    if neighbour == candidate.first:
        return ONLY if neighbour == candidate.last else FIRST
    return LAST if neighbour == candidate.last else INSIDE


@cython.final
cdef class Topics:
    """What some of a stretch's sentences are about, as the clusters of their nouns and verbs.

    A name that no lexicon knows is a club among goals and seasons, and a town among rivers.
    """

    def __init__(self, attributes, Vocab vocab not None):
        self.describer, self.known = Describer(attributes), WordValues(vocab)

    cdef int begin(self, TokenBatch batch, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        self.words, self.last_start = self.known.words_of(batch, start, stop) - start, -1
        self.clusters.clear()
        self.starts.assign(1, 0)
        return 0

    cdef int32_t add(
        self, TokenBatch batch, const Neighbour* first, const int32_t* tags, const uint8_t* marks
    ) except -1 nogil:
        """Return the number of the topic round a token. Until `finish`, it holds words."""
        cdef Py_ssize_t token, n = self.clusters.size()
        cdef Py_ssize_t start = batch.sentence_starts[first.sentence]
        start += (first.token - start) // TOPIC_TOKENS * TOPIC_TOKENS
        if start != self.last_start:
            self.clusters.resize(n + TOPIC_TOKENS)
            for token in range(
                start, min(start + TOPIC_TOKENS, batch.sentence_starts[first.sentence + 1])
            ):
                self.clusters[n] = self.words[token]
                n += (marks[tags[token]] & (IS_NOUN | IS_OPENER) != 0) & (
                    batch.lexemes[token].flags & IS_SMALL != 0
                )
            self.clusters.resize(n)
            self.starts.push_back(n)
            self.last_start = start
        return self.starts.size() - 2

    cdef int finish(self) except -1 nogil:
        cdef int32_t* known = self.known.values.data()
        cdef TaggedWord[GROUP] texts
        cdef int32_t[GROUP] found
        cdef Name text
        cdef Py_ssize_t i, n, first = 0
        self.new_words.clear()
        for i in range(<Py_ssize_t>self.clusters.size()):
            if not known[self.clusters[i]]:
                known[self.clusters[i]] = 1
                self.new_words.push_back(self.clusters[i])
        while first < <Py_ssize_t>self.new_words.size():
            n = min(self.new_words.size() - first, GROUP)
            for i in range(n):
                text = self.known.vocab.word(self.new_words[first + i])
                texts[i] = TaggedWord(text.data, text.size, NULL)
            self.describer.describe(texts, n, found)
            for i in range(n):
                known[self.new_words[first + i]] += found[i]
            first += n
        for i in range(<Py_ssize_t>self.clusters.size()):
            self.clusters[i] = known[self.clusters[i]] - 1
        return 0


@cython.final
cdef class CandidateFinder:
    """Goes through a batch a stretch at a time. Each thread needs one."""

    def __init__(self, NameTables tables not None, Vocab vocab not None, bint skips_foreign):
        self.tables, self.vocab, self.skips_foreign = tables, vocab, skips_foreign
        self.describer, self.record_numbers = Describer(tables.model.attributes), WordValues(vocab)
        self.topics = Topics(tables.topic_attributes, vocab)
        self.record_size = sizeof(WordFacts) + N_ROLES * tables.width * sizeof(int16_t)

    cdef int set_batch(self, TokenBatch batch) except -1:
        self.batch, self.tags = batch, None
        self.forced = NULL
        self.sentence = self.start = 0
        if batch is None:
            return 0
        self.vocab.read_once(batch)
        self.tags = batch.columns["xpos"]
        if self.tags.size != batch.count_tokens():
            raise ValueError("a column must have one of its tags for each token")
        if self.tags.tags is not self.known_tags:
            self.known_tags = self.tags.tags
            self.tag_marks = [TAG_MARKS.get(tag, 0) for tag in self.known_tags]
            self.tag_values.clear()
            for tag in self.known_tags:
                text = str(tag).encode("utf-8", "replace")
                self.tag_values.push_back(stable_hash(Name(text, len(text), 0, 0, 0)))
        return 0

    cdef bint advance(self) except -1 nogil:
        """List the candidates of the next stretch, and return whether there is one."""
        cdef const int64_t* starts = self.batch.sentence_starts.data()
        cdef Py_ssize_t i, stop, first = self.start
        if first == self.batch.count_tokens():
            return False
        self.stretch_start = first
        self.neighbours.clear()
        self.candidates.clear()
        while self.start < min(first + STRETCH, self.batch.count_tokens()):
            while starts[self.sentence + 1] <= self.start:
                self.sentence += 1
            stop = min(starts[self.sentence + 1], self.start + LONG_SENTENCE)
            self._list_neighbours(self.start, stop)
            self.start = stop
        if self.neighbours.size():
            self.neighbours.resize(self.neighbours.size() + 1)
            add_neighbour(&self.neighbours.back(), EDGE, 0, IS_APART)  # to stop the last candidate
            self._describe_neighbours(first, self.start)
            self._apply_lexicon()
        for i in range(<Py_ssize_t>self.neighbours.size()):
            if self.neighbours[i].marks & MAY_START or self.tables.reach:
                self._list_candidates(i)
        cdef NameCandidate* candidate = self.candidates.data()
        for i in range(<Py_ssize_t>self.candidates.size()):
            prefetch(self.tables.list_place(
                candidate[i].values[<int>LOWER] * (candidate[i].first != candidate[i].last)
            ))
        for i in range(<Py_ssize_t>self.candidates.size()):
            candidate[i].values[<int>LISTS] = (
                self.facts(self.neighbours[candidate[i].first].record).lists
                if candidate[i].first == candidate[i].last
                else self.tables.lists_of(candidate[i].values[<int>LOWER])
            )
        return True

    cdef int _list_neighbours(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        """Add each token that its tag and capitals leave open, and the context round it."""
        cdef const Lexeme* lexemes = self.batch.lexemes.data()
        cdef const int32_t* tags = self.tags.values
        cdef const uint8_t* tag_marks = self.tag_marks.data()
        cdef const int32_t* forced = self.forced
        cdef SentenceInfo info = self.batch.sentence_info[self.sentence]
        cdef bint is_shut = self.skips_foreign and info.is_foreign
        # Where a sentence starts with a small letter, so may its names.
        cdef int wanted = IS_CAPITAL | IS_SMALL * (info.casing < N_SMALL_CASINGS)
        cdef bint takes_all = self.tables.reach and not is_shut or forced != NULL
        cdef Py_ssize_t other, token, listed = start - CONTEXT, wanted_until = listed
        cdef int marks, flags, last_marks = 0, marks_before = 0
        self.neighbours.resize(self.neighbours.size() + stop - start + 2 * CONTEXT)
        cdef Neighbour* out = self.neighbours.data() + self.neighbours.size()
        out -= stop - start + 2 * CONTEXT
        # A first word has its capital whatever it is, so its tag must leave a doubt.
        cdef bint skips_first = stop > start + 1 and (
            tag_marks[tags[start]] & (IS_FUNCTION | IS_OPENER)
            and not lexemes[start + 1].flags & IS_CAPITAL
        )
        for token in range(start + (skips_first and not takes_all), stop):
            marks, flags = tag_marks[tags[token]], lexemes[token].flags
            if not (flags & wanted | marks & IS_PROPER | takes_all | (token < wanted_until)):
                continue
            marks |= IS_DASH * (self.batch.token(token)[0] == c"-" and not flags & HAS_LETTERS)
            if marks & IS_OPENER and not flags & (IS_SMALL | IS_CAPITAL):
                marks |= MAY_TRAIL  # the 's of "Macy's said" looks like "has"
            if marks & IS_FUNCTION:  # "US" or "IT" may have been taken for one
                marks |= IS_OPEN * (
                    flags & IS_CAPITAL != 0 and self.batch.token_size(token) > 1
                    and c"A" <= self.batch.token(token)[1] <= c"Z"
                )
            elif flags & wanted or marks & IS_PROPER and flags & HAS_LETTERS:
                marks |= IS_OPEN
            elif marks & (MAY_TRAIL | IS_PROPER):
                marks |= MAY_END * (
                    MAY_START & (marks_before if last_marks & IS_DASH else last_marks) != 0
                )
            elif flags & IS_SMALL and last_marks & IS_DASH and marks_before & IS_OPEN:
                marks |= MAY_END  # as in "Kim Dae-su"
            marks &= ~(IS_OPEN * (is_shut or skips_first and token == start))
            if forced != NULL and (forced[token] or token + 1 < stop and forced[token + 1] == 2):
                marks |= IS_OPEN | IS_FORCED
            marks_before, last_marks = last_marks, marks
            if marks & IS_OPEN or takes_all:
                listed = max(listed, token - CONTEXT)
                wanted_until = token + CONTEXT + 1
            elif token >= wanted_until:
                continue
            for other in range(listed, token):
                out = add_neighbour(out, other if other >= start else EDGE, self.sentence, IS_APART)
            marks |= IS_APART * self.batch.follows_break(token)
            out, listed = add_neighbour(out, token, self.sentence, marks), token + 1
        for _ in range(stop, wanted_until):
            out = add_neighbour(out, EDGE, self.sentence, IS_APART)
        self.neighbours.resize(out - self.neighbours.data())
        return 0

    cdef int _describe_neighbours(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        """Give the neighbours their records. Record 0 is that of a sentence's edge."""
        cdef const int32_t* words = self.record_numbers.words_of(self.batch, start, stop) - start
        cdef int32_t* numbers = self.record_numbers.values.data()
        cdef Neighbour* neighbours = self.neighbours.data()
        cdef Py_ssize_t i, n = self.neighbours.size()
        if self.record_numbers.is_new:
            self.records.clear()
            self.values.clear()
            self._describe_words(NULL, 1)
        cdef int32_t word, n_records = self.records.size() // self.record_size
        self.new_words.clear()
        for i in range(n):
            prefetch(numbers + words[max(neighbours[i].token, start)])
        for i in range(n):
            word = words[max(neighbours[i].token, start)]
            if not numbers[word]:
                numbers[word] = n_records + self.new_words.size()
                self.new_words.push_back(word)
            neighbours[i].record = numbers[word] * (neighbours[i].token >= 0)
            prefetch(self.facts(neighbours[i].record))
            prefetch(<char*>self.facts(neighbours[i].record) + 64)
        i = 0
        while i < <Py_ssize_t>self.new_words.size():
            self._describe_words(&self.new_words[i], min(self.new_words.size() - i, GROUP))
            i += GROUP
        cdef const WordFacts* facts
        cdef const int32_t* tags = self.tags.values
        for i in range(n):
            facts = self.facts(neighbours[i].record)
            memcpy(neighbours[i].values, facts.values, sizeof(facts.values))
            neighbours[i].word = facts.word
            if neighbours[i].token >= 0:
                neighbours[i].values[<int>TAG] = self.tag_values[tags[neighbours[i].token]]
        return 0

    cdef int _describe_words(self, const int32_t* words, int n) except -1 nogil:
        """Add the records of a group of words, or with NULL that of a sentence's edge."""
        cdef TaggedWord[GROUP] texts
        cdef Name text
        cdef int i, k, lane, n_values = self.describer.n_attributes
        cdef int n_lanes = N_ROLES * self.tables.width
        cdef Py_ssize_t first = self.records.size() // self.record_size
        cdef Py_ssize_t n_kept = first * n_values if self.keeps_values else 0
        self.values.resize(n_kept)
        self.values.resize(n_kept + n * n_values, BOUNDARY)
        if first > FEW_WORDS:  # so that they move once, to huge pages
            self.records.reserve(2 * HUGE_PAGE)
        self.records.resize((first + n) * self.record_size)
        self.vocab.charge(2 * n * self.record_size)
        cdef int32_t* values = self.values.data() + n_kept
        if words:
            for i in range(n):
                text = self.vocab.word(words[i])
                texts[i] = TaggedWord(text.data, text.size, NULL)
            self.describer.describe(texts, n, values)
        cdef const int32_t* first_rows = self.tables.first_rows.data()
        cdef const int16_t* rows = &self.tables.word_rows[0, 0]
        for i in range(0 if self.keeps_values else n):
            for k in range(n_values):
                prefetch(rows + (first_rows[k] + values[i * n_values + k]) * n_lanes)
        cdef WordFacts* facts
        cdef int16_t* scores
        cdef const int16_t* row
        for i in range(n):
            facts = <WordFacts*>memset(self.facts(first + i), 0, self.record_size)
            for k in range(N_PROPERTIES):
                if self.tables.columns[k] >= 0:
                    facts.values[k] = values[self.tables.columns[k]]
            if words:
                facts.word = name_word(<Spelling>self.describer.spellings[i])
                facts.values[<int>LOWER] = facts.word.hash
                prefetch(self.tables.list_place(extended(0, facts.word.hash)))
                text = (<Spelling>self.describer.spellings[i]).attribute(SUFFIX, 3)
                facts.values[<int>ENDING] = stable_hash(text)
                facts.capitals = self.tables.capitals[facts.values[<int>CAPITALS]]
            scores = <int16_t*>(facts + 1)
            for k in range(0 if self.keeps_values else n_values):
                row = rows + (first_rows[k] + values[k]) * n_lanes
                for lane in range(n_lanes):
                    scores[lane] += row[lane]
            values += n_values
        for i in range(n):  # in a loop of its own, so that the cache misses overlap
            facts = self.facts(first + i)
            facts.lists = self.tables.lists_of(extended(0, facts.word.hash))
        return 0

    cdef void _apply_lexicon(self) noexcept nogil:
        """Shut the common words that only their place, or a sentence in lower case, left open."""
        cdef Neighbour* neighbour = self.neighbours.data() + CONTEXT
        cdef Neighbour* end = self.neighbours.data() + self.neighbours.size()
        cdef int capitals
        while neighbour < end:
            if neighbour.marks & (MAY_START | IS_PROPER | IS_FORCED) == MAY_START:
                capitals = self.facts(neighbour.record).capitals
                if self.batch.lexemes[neighbour.token].flags & IS_SMALL:
                    if capitals < OFTEN_CAPITALISED:
                        neighbour.marks &= ~IS_OPEN
                        if neighbour.marks & IS_NOUN and (neighbour - 1).marks & MAY_START:
                            neighbour.marks |= MAY_END
                elif capitals <= USUALLY_SMALL and (neighbour - 1).token < 0 and not (
                    neighbour[1].marks & MAY_START or neighbour[1].word.traits & IS_CONNECTOR
                    and neighbour[2].marks & MAY_START or neighbour.word.traits & IN_CAPITALS
                ):
                    neighbour.marks &= ~IS_OPEN
            neighbour += 1

    cdef int _list_candidates(self, int32_t first) except -1 nogil:
        """Add the candidates that start at a neighbour, the shortest first."""
        cdef const Neighbour* neighbours = self.neighbours.data()
        cdef const Neighbour* last = neighbours + first
        if last.token < 0:
            return 0
        cdef NameCandidate span
        cdef int k, length = 1, n_connectors = 0, n_unforced = 0
        cdef bint is_plain = last.marks & MAY_START != 0, has_head = False, is_connector
        memset(&span, 0, sizeof(span))
        span.first = span.head = first
        span.values[<int>CASING] = self.batch.sentence_info[last.sentence].casing
        while True:
            span.last, span.values[<int>LENGTH] = last - neighbours, min(length, 4)
            has_head |= length > 1 and last.word.traits & (IS_CONNECTOR | IS_HYPHEN) == IS_CONNECTOR
            span.head = span.head if has_head else span.last
            is_connector = last.word.traits & IS_CONNECTOR != 0
            for k in range(LISTS):  # a connector stands for itself in every sequence
                span.values[k] = extended(span.values[k], last.values[0 if is_connector else k])
            span.is_forced |= last.marks & IS_FORCED != 0
            span.is_free = not (is_plain and last.marks & MAY_END)
            if not span.is_free or length <= self.tables.reach:
                self.candidates.push_back(span)
            n_unforced += not last.marks & IS_FORCED
            last, length = last + 1, length + 1
            if last.token < 0 or last.marks & (IS_APART | IS_FORCED) == IS_APART:
                return 0
            n_connectors = 0 if last.marks & IS_OPEN else n_connectors + 1
            is_plain &= n_unforced < MAX_LENGTH and n_connectors <= MAX_CONNECTORS and (
                last.marks & (IS_OPEN | IS_FOREIGN) or last.word.traits & IS_CONNECTOR
                or self.batch.lexemes[last.token].flags & IS_CAPITAL
                or last.word.traits & IS_COMMA and last[1].word.traits & IS_SUFFIX
            ) != 0
            if not is_plain and length > self.tables.reach:
                return 0

    cdef void write_keys(
        self, const NameCandidate* candidate, int first, int stop, uint32_t* keys
    ) noexcept nogil:
        """Write the keys of some templates' features: the top of a random sum of their values."""
        cdef const Neighbour* neighbours = self.neighbours.data()
        cdef uint32_t[N_PLACES * N_PROPERTIES] values
        cdef int32_t[N_PLACES] places = [
            0, candidate.first, candidate.last, candidate.first - 1, candidate.last + 1,
            candidate.first - 2, candidate.last + 2, candidate.head,
            self.neighbours.size() - 1 if candidate.head == candidate.last else candidate.head + 1
        ]
        cdef int i
        memcpy(values, candidate.values, sizeof(candidate.values))
        for i in range(1, N_PLACES):
            memcpy(&values[i * N_PROPERTIES], neighbours[places[i]].values, 4 * N_PROPERTIES)
        cdef const SpanTemplate* template = self.tables.templates[candidate.is_free].data() + first
        for i in range(stop - first):
            keys[i] = template[i].seed + (
                values[template[i].atoms[0]] * 0xD6E8FEB86659FD93ULL
                + values[template[i].atoms[1]] * 0xA0761D6478BD642FULL
                + values[template[i].atoms[2]] * 0xE7037ED1A0B428DBULL
                + values[template[i].atoms[3]] * 0x8EBC6AF09C88C6E3ULL
            ) >> 32

    cdef int read_topics(self, Py_ssize_t n) except -1 nogil:
        """Give a topic to each of the first n candidates that are `chosen`."""
        cdef NameCandidate* candidate
        cdef Py_ssize_t i
        if n == 0:
            return 0
        self.topics.begin(self.batch, self.stretch_start, self.start)
        for i in range(n):
            candidate = &self.candidates[self.chosen[i]]
            candidate.topic = self.topics.add(
                self.batch, &self.neighbours[candidate.first], self.tags.values,
                self.tag_marks.data()
            )
        return self.topics.finish()

    cdef void _add_topics(self, Py_ssize_t n) noexcept nogil:
        cdef const int16_t* rows[TOPIC_TOKENS]
        cdef const int32_t* clusters
        cdef int32_t topic = -1, size = 0, width = self.tables.width
        cdef Py_ssize_t i, k
        for i in range(n):
            if self.candidates[self.chosen[i]].topic != topic:
                topic = self.candidates[self.chosen[i]].topic
                clusters = self.topics.clusters.data() + self.topics.starts[topic]
                size = self.topics.starts[topic + 1] - self.topics.starts[topic]
                for k in range(size):
                    rows[k] = self.tables.span_rows + self.tables.topic_rows[clusters[k]]
            add_rows(&self.sums[self.chosen[i] * width], rows, size, width)

    cdef int score(self) except -1 nogil:
        """Write each candidate's score for each type, as a log of odds against no name.

        A plain candidate that its words and the early templates leave below the floor keeps that
        score: the model is trained so that those can stand alone.
        """
        cdef Py_ssize_t i, n = 0, n_candidates = self.candidates.size()
        cdef int k, width = self.tables.width, n_types = self.tables.n_types
        cdef int32_t best, floor = <int32_t>(self.tables.floor / self.tables.scale)
        cdef const NameCandidate* candidates = self.candidates.data()
        self.sums.assign(n_candidates * width, 0)
        self.chosen.resize(n_candidates + 1)
        self.scores.resize(n_candidates * n_types)
        cdef int32_t* sums = self.sums.data()
        cdef int32_t* chosen = self.chosen.data()
        for i in range(n_candidates):
            if not candidates[i].is_free:
                self._add_word_scores(candidates + i, sums + i * width)
                chosen[n], n = i, n + 1
        self._add_templates(n, False, 0, self.tables.n_early)
        n = 0
        for i in range(n_candidates):
            best = sums[i * width]
            for k in range(1, n_types):
                best = max(best, sums[i * width + k])
            chosen[n] = i
            n += ((best >= floor) | candidates[i].is_forced) & (not candidates[i].is_free)
        self._add_templates(n, False, self.tables.n_early, self.tables.templates[0].size())
        self.read_topics(n)
        self._add_topics(n)
        n = 0
        for i in range(n_candidates if self.tables.reach else 0):
            chosen[n] = i
            n += candidates[i].is_free
        self._add_templates(n, True, 0, self.tables.templates[1].size())
        cdef double bias, scale = self.tables.scale
        for i in range(n_candidates):
            bias = self.tables.free_bias * candidates[i].is_free
            for k in range(n_types):
                self.scores[i * n_types + k] = sums[i * width + k] * scale + bias
        return 0

    cdef inline void _add_word_scores(
        self, const NameCandidate* candidate, int32_t* sums
    ) noexcept nogil:
        cdef const Neighbour* neighbours = self.neighbours.data()
        cdef const int16_t* rows[2 * CONTEXT + 2]
        cdef int32_t i, width = self.tables.width, first = candidate.first, last = candidate.last
        rows[0] = self.row_of(neighbours + first - 2, TWO_BEFORE)
        rows[1] = self.row_of(neighbours + first - 1, BEFORE)
        rows[2] = self.row_of(neighbours + last + 1, AFTER)
        rows[3] = self.row_of(neighbours + last + 2, TWO_AFTER)
        rows[4] = self.row_of(neighbours + first, ONLY if first == last else FIRST)
        rows[5] = self.row_of(neighbours + last, LAST) if first < last else self.tables.span_rows
        add_rows(sums, rows, 6, width)
        for i in range(first + 1, last):
            rows[0] = self.row_of(neighbours + i, INSIDE)
            add_rows(sums, rows, 1, width)

    cdef void _add_templates(self, Py_ssize_t n, bint is_free, int first, int stop) noexcept nogil:
        """Add the rows of some templates to the sums of the first n that are `chosen`."""
        cdef uint32_t[BLOCK * MAX_TEMPLATES] keys
        cdef const int16_t* rows[BLOCK * MAX_TEMPLATES]
        cdef const int16_t* table = self.tables.span_rows  # whose first row is of zeros
        cdef FrozenIndex index = self.tables.features
        cdef const int32_t* chosen = self.chosen.data()
        cdef Py_ssize_t i, size, n_keys = stop - first, width = self.tables.width
        cdef uint32_t check
        while n > 0:
            size = min(n, BLOCK)
            for i in range(size):
                self.write_keys(&self.candidates[chosen[i]], first, stop, keys + i * n_keys)
            for i in range(size * n_keys):
                rows[i] = table + (1 + slot_of(&index, keys[i]) - index.slots) * (CHECK + width)
                prefetch(rows[i])
            for i in range(size * n_keys):
                memcpy(&check, rows[i], sizeof(check))
                rows[i] = table + (rows[i] + CHECK - table & -<Py_ssize_t>(check == keys[i]))
            for i in range(size):
                add_rows(&self.sums[chosen[i] * width], rows + i * n_keys, n_keys, width)
            chosen, n = chosen + size, n - size


cdef inline void add_rows(int32_t* sums, const int16_t** rows, int n, int width) noexcept nogil:
    """Add rows four lanes at a time. No sum of 64 weights passes 16 bits."""
    cdef int16_t[4] total
    cdef int i, k, lane = 0
    while lane < width:
        memset(total, 0, sizeof(total))
        for i in range(n):
            for k in range(4):
                total[k] += rows[i][lane + k]
        for k in range(4):
            sums[lane + k] += total[k]
        lane += 4


def list_features(
    NameTables tables not None, TokenBatch batch not None, attributes,
    const int32_t[::1] forced=None,
):
    """Return the candidates' starts, stops and whether each is free; their sets Z, and Z's keys;
    and where the words' features start in each set, after those of the templates and the topic.

    The words' values are those of `attributes`, whose tables grow. A word's key is its value, with
    its role times 2³², and its attribute's number plus 1 times 2⁴⁰. Any other is below 2³².
    `forced` is what `forced_tokens` gives, if there are constraints.
    """
    cdef CandidateFinder finder = CandidateFinder(tables, Vocab(None), False)
    finder.describer, finder.keeps_values = Describer(attributes, grows=True), True
    finder.set_batch(batch)
    if forced is not None:
        finder.forced = &forced[0]
    cdef KeyIndex features = KeyIndex()
    cdef vector[int64_t] starts, stops, set_starts = [0]
    cdef vector[int32_t] indices, are_free, word_starts
    cdef uint32_t[MAX_TEMPLATES] keys
    cdef NameCandidate span
    cdef int32_t i, stop, distance
    cdef uint64_t n, k, key, n_values = finder.describer.n_attributes
    with nogil:
        while finder.advance():
            finder.chosen.resize(finder.candidates.size())
            for n in range(finder.candidates.size()):
                finder.chosen[n] = n
            finder.read_topics(finder.candidates.size())
            for n in range(finder.candidates.size()):
                span = finder.candidates[n]
                starts.push_back(finder.neighbours[span.first].token)
                stops.push_back(finder.neighbours[span.last].token + 1)
                are_free.push_back(span.is_free)
                finder.write_keys(&span, 0, tables.templates[span.is_free].size(), keys)
                for k in range(tables.templates[span.is_free].size()):
                    indices.push_back(features.intern(keys[k]))
                stop = 0 if span.is_free else finder.topics.starts[span.topic + 1]
                for i in range(finder.topics.starts[span.topic], stop):
                    indices.push_back(features.intern(topic_key(finder.topics.clusters[i])))
                word_starts.push_back(indices.size() - set_starts.back())
                stop = 0 if span.is_free else span.last + CONTEXT + 1
                for i in range(span.first - CONTEXT, stop):
                    distance = max(span.first - i, i - span.last, 0)
                    for k in range(n_values):
                        if distance <= tables.distances[k]:
                            key = finder.values[finder.neighbours[i].record * n_values + k]
                            key |= (k + 1) << 40 | <uint64_t>role_of(&span, i) << 32
                            indices.push_back(features.intern(key))
                set_starts.push_back(indices.size())
    sets = FeatureSets(
        to_array(set_starts.data(), set_starts.size(), np.int64),
        to_array(indices.data(), indices.size(), np.int32),
        None,
        len(features),
    )
    return (
        to_array(starts.data(), starts.size(), np.int64),
        to_array(stops.data(), stops.size(), np.int64),
        to_array(are_free.data(), are_free.size(), np.int32) != 0,
        sets,
        features.keys(),
        to_array(word_starts.data(), word_starts.size(), np.int32),
    )


def name_keys(TokenBatch names not None):
    """Return the key under which the lists hold each sentence of a batch."""
    cdef Spelling spelling = Spelling()
    cdef uint32_t[::1] keys = np.zeros(len(names), np.uint32)
    cdef Py_ssize_t i, token
    for i in range(names.count_sentences()):
        for token in range(names.sentence_starts[i], names.sentence_starts[i + 1]):
            spelling.read(names.token(token), names.token_size(token))
            keys[i] = extended(keys[i], name_word(spelling).hash)
    return np.asarray(keys)
