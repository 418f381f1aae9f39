"""Sentences of tokens as UTF-8 and offsets: the one form in which text passes between stages.

Lists, files, Arrow columns and the segmenter all fill a batch, and tagging it needs no GIL.
"""

import re
from collections.abc import Iterable, Sequence
from sys import intern
from typing import Union

import numpy as np

from fasttag._text.layers import LEMMA

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE, PyList_New, PyList_SET_ITEM
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF, PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport uint64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport copy_n
from libcpp.vector cimport vector

from fasttag._core.arrays cimport to_array
from fasttag._core.indexes cimport KeyIndex
from fasttag._core.platform cimport TOKEN_WORK, count_work, prefetch
from fasttag._core.utf8 cimport (
    SHORT_WORD, is_short_word, max_utf8_size, read_text, write_short_word, write_text
)

cdef enum:
    AHEAD = 16  # tokens whose slots are prefetched
    FEW_TAGS = 256

# As users name layers: one, several for tuples of tags, or None for a default.
Layer = Union[str, Sequence[str], None]


@cython.final
@cython.freelist(8)
cdef class Column:
    """One layer of a batch: an integer for each token, and the tags that the integers stand for.

    Token i has the tag `tags[ids[i]]`. A tag may be listed twice, or be no token's.
    """

    def __init__(self, ids, list tags not None):
        self.memory, self.tags = np.ascontiguousarray(ids, np.int32), tags
        cdef const int32_t[::1] view = self.memory
        self.values, self.size = <int32_t*>&view[0], view.shape[0]
        cdef size_t i, n_tags = len(tags)
        cdef bint is_sound = True
        for i in range(<size_t>self.size):
            is_sound &= <size_t>self.values[i] < n_tags
        if not is_sound:
            raise ValueError(f"a column's ids must each be the place of one of its {n_tags} tags")

    @classmethod
    def of(cls, tags):
        """Make a column from each token's tag."""
        numbers = {}
        ids = [numbers.setdefault(tag, len(numbers)) for tag in tags]
        return cls(ids, list(numbers))

    @property
    def ids(self):
        return np.frombuffer(self.memory, np.int32)

    def __len__(self):
        return self.size

    def to_list(self):
        return [self.at(i) for i in range(self.size)]

    cpdef Column with_tags(self, list tags):
        """Return a column that shares these ids, as the layers of one label do."""
        if len(tags) < len(self.tags):
            raise ValueError("there must be a new tag for each of the column's")
        cdef Column twin = Column.__new__(Column)
        twin.values, twin.size, twin.memory, twin.tags = self.values, self.size, self.memory, tags
        return twin

    def shares_ids(self, Column other not None):
        return self.memory is other.memory

    def compacted(self, Py_ssize_t most_tags=FEW_TAGS):
        """Drop unused tags, if there are over `most_tags`."""
        if len(self.tags) <= most_tags:
            return self
        cdef Column result = new_column(self.size, [])
        memcpy(result.values, self.values, self.size * sizeof(int32_t))
        result.tags = [self.at(token) for token in number_pairs(result, self)]
        return result

    def equals(self, Column other not None):
        """Return, for each token, whether the two columns give it the same tag."""
        numbers = Column.of([*self.tags, *other.tags]).ids
        return numbers[self.ids] == numbers[len(self.tags) + other.ids]

    cdef Column slice(self, Py_ssize_t start, Py_ssize_t stop):
        """Copy the ids of some tokens."""
        cdef Column part = new_column(stop - start, self.tags)
        memcpy(part.values, self.values + start, part.size * sizeof(int32_t))
        return part


cdef Column new_column(Py_ssize_t size, list tags):
    """Make a column whose ids the caller will write."""
    cdef Column column = Column.__new__(Column)
    column.memory = PyBytes_FromStringAndSize(NULL, size * sizeof(int32_t))
    column.values = <int32_t*>PyBytes_AS_STRING(column.memory)
    column.size, column.tags = size, tags
    return column


def zipped(columns):
    """Join columns into one of tuples. Tokens that agree in every column share a tuple."""
    cdef Column column, first = columns[0]
    cdef Column joint = first.slice(0, first.size)
    cdef vector[Py_ssize_t] examples
    for column in columns[1:] or columns:
        examples = number_pairs(joint, column)
    joint.tags = list(zip(*[[column.at(token) for token in examples] for column in columns]))
    return joint


cdef vector[Py_ssize_t] number_pairs(Column joint, Column other) except *:
    """Number the distinct pairs of ids, in `joint`, and return the first token with each."""
    if joint.size != other.size:
        raise ValueError("the columns must be of one length")
    cdef KeyIndex pairs = KeyIndex(joint.size // 4)
    cdef vector[Py_ssize_t] examples
    cdef int32_t* ids = joint.values
    cdef Py_ssize_t i
    with nogil:
        for i in range(joint.size):
            if i + AHEAD < joint.size:
                prefetch(pairs.home(<uint64_t>ids[i + AHEAD] << 32 | other.values[i + AHEAD]))
            ids[i] = pairs.intern(<uint64_t>ids[i] << 32 | other.values[i])
            if ids[i] == <Py_ssize_t>examples.size():
                examples.push_back(i)
    return examples


class TagTableCache:
    """Keeps an array that was made from lists of tags, until other lists come.

    A stage with a fixed set of tags gives the same list for every batch.
    """

    _last = None

    def get(self, make, *lists):
        last, key = self._last, [(id(tags), len(tags)) for tags in lists]
        if last is None or last[1] != key:
            last = self._last = lists, key, make(*lists)  # the lists live on, so no id is reused
        return last[2]


def layer_names(layer):
    """Return one name, or several, as a tuple."""
    is_several = isinstance(layer, Iterable) and not isinstance(layer, str)
    names = tuple(layer) if is_several else (layer,)
    if not names or not all([isinstance(name, str) for name in names]):
        raise ValueError(f"layers must be distinct names, such as ('upos', 'xpos'), not {layer!r}")
    return tuple([intern(str(name)) for name in names])  # which dicts then find at once


# The spans that BIO, BIOES or BILOU tags mark. As in CoNLL's script, I may begin one.

_SPAN_TAG = re.compile(r"O|[BIESLU](-.+)?")

cdef enum:
    FOLLOWS_NONE = -1
    LEADS_NONE = -2


@cython.final
cdef class Spans:
    """Span i is the tokens from starts[i] to stops[i], and is of the kind that `kinds` gives it."""

    def __len__(self):
        return self.first_tokens.size()

    @property
    def starts(self):
        return to_array(self.first_tokens.data(), self.first_tokens.size(), np.int64)

    @property
    def stops(self):
        return to_array(self.stop_tokens.data(), self.stop_tokens.size(), np.int64)

    def sentence_offsets(self):
        """Return offsets: sentence i has the spans from offsets[i] to offsets[i + 1]."""
        return to_array(self.sentence_starts.data(), self.sentence_starts.size(), np.int64)

    def with_labels(self, list labels not None):
        """Return the same spans, with one of these labels in place of each of `kinds.tags`."""
        cdef Spans twin = Spans.__new__(Spans)
        twin.first_tokens, twin.stop_tokens = self.first_tokens, self.stop_tokens
        twin.sentence_starts, twin.kinds = self.sentence_starts, self.kinds.with_tags(labels)
        return twin

    def as_set(self):
        """Return the set of (kind, start, stop)."""
        return set(zip(self.kinds.to_list(), self.starts.tolist(), self.stops.tolist()))


@cython.final
cdef class SpanFinder:
    """Finds spans in the columns that have one list of tags."""

    def __init__(self, list tags not None):
        parts = [str(tag).partition("-") for tag in tags]
        cdef Column kinds = Column.of([kind for _, _, kind in parts])
        self.tags, self.kinds = tags, kinds.tags
        cdef Role role
        for i, (prefix, _, _) in enumerate(parts):
            role.kind, role.is_inside = kinds.values[<Py_ssize_t>i], prefix != "O"
            role.follows = role.kind if prefix in ("I", "E", "L") else FOLLOWS_NONE
            role.leads = LEADS_NONE if prefix in ("O", "E", "L", "S", "U") else role.kind
            self.roles.push_back(role)

    cdef Spans find(self, Column column, const int64_t* sentence_starts, Py_ssize_t n_sentences):
        cdef Spans spans = Spans.__new__(Spans)
        cdef Py_ssize_t sentence, token, n = 0
        cdef const int32_t* tags = column.values
        cdef const Role* roles = self.roles.data()
        cdef const Role* role
        cdef int32_t leads
        # With room for one more, every token can write, and no branch depends on its tag.
        spans.first_tokens.resize(column.size + 1)
        spans.stop_tokens.resize(column.size + 1)
        spans.sentence_starts.resize(n_sentences + 1)
        cdef int64_t* firsts = spans.first_tokens.data()
        cdef int64_t* stops = spans.stop_tokens.data()
        for sentence in range(n_sentences):
            leads = LEADS_NONE
            for token in range(sentence_starts[sentence], sentence_starts[sentence + 1]):
                role, firsts[n] = roles + tags[token], token
                n -= role.follows == leads
                stops[n], leads = token + 1, role.leads
                n += role.is_inside
            spans.sentence_starts[sentence + 1] = n
        spans.first_tokens.resize(n)
        spans.stop_tokens.resize(n)
        spans.kinds = new_column(n, self.kinds)
        for token in range(n):
            spans.kinds.values[token] = roles[tags[firsts[token]]].kind
        return spans


def overlaid(Spans below not None, Spans above not None):
    """Return the spans of two layers in order, without those below that overlap one above."""
    cdef Spans spans = Spans.__new__(Spans)
    cdef Py_ssize_t sentence, i = 0, k = 0, n_kinds = len(below.kinds.tags)
    cdef vector[int32_t] kinds
    if below.sentence_starts.size() != above.sentence_starts.size():
        raise ValueError("these spans are another batch's")
    spans.sentence_starts.push_back(0)
    for sentence in range(1, <Py_ssize_t>below.sentence_starts.size()):
        while i < below.sentence_starts[sentence] or k < above.sentence_starts[sentence]:
            if k == above.sentence_starts[sentence] or i < below.sentence_starts[sentence] and (
                below.stop_tokens[i] <= above.first_tokens[k]
            ):
                if not k or above.stop_tokens[k - 1] <= below.first_tokens[i]:
                    spans.first_tokens.push_back(below.first_tokens[i])
                    spans.stop_tokens.push_back(below.stop_tokens[i])
                    kinds.push_back(below.kinds.values[i])
                i += 1
            else:
                spans.first_tokens.push_back(above.first_tokens[k])
                spans.stop_tokens.push_back(above.stop_tokens[k])
                kinds.push_back(n_kinds + above.kinds.values[k])
                k += 1
        spans.sentence_starts.push_back(kinds.size())
    spans.kinds = new_column(kinds.size(), below.kinds.tags + above.kinds.tags)
    copy_n(kinds.data(), kinds.size(), spans.kinds.values)
    return spans


def find_spans(Column column not None, sentence_offsets):
    cdef const int64_t[::1] offsets = np.ascontiguousarray(sentence_offsets, np.int64)
    if not (len(offsets) and offsets[0] == 0 and offsets[len(offsets) - 1] == column.size):
        raise ValueError("the sentences must cover the column")
    return SpanFinder(column.tags).find(column, &offsets[0], len(offsets) - 1)


def are_span_tags(tags):
    return all([isinstance(tag, str) and _SPAN_TAG.fullmatch(tag) for tag in tags])


def span_f1(gold, predicted, sentence_offsets):
    """Return F1 = 2 · right / (gold + predicted). A span must match in kind and extent."""
    one, other = (find_spans(column, sentence_offsets).as_set() for column in (gold, predicted))
    return 2.0 * len(one & other) / max(len(one) + len(other), 1)


def are_bio_tags(tags):
    """Return whether these are BIO or IOB1 tags, which mark no ends, with a span among them."""
    tags = set(tags)
    return are_span_tags(tags) and {tag[0] for tag in tags} - {"O"} in ({"B"}, {"I"}, {"B", "I"})


def as_bio(tags):
    """Return one sentence's BIO or IOB1 tags, with B for the first token of every span."""
    return [
        "B" + tag[1:] if tag[0] == "I" and (before == "O" or before[1:] != tag[1:]) else tag
        for before, tag in zip(["O", *tags], tags, strict=False)
    ]


def as_bioes(tags):
    """Return one sentence's BIO tags, with E for a span's last token and S for its only one."""
    return [
        tag if tag == "O" or following == "I" + tag[1:] else "SE"[tag[0] == "I"] + tag[1:]
        for tag, following in zip(tags, [*tags[1:], "O"], strict=False)
    ]


cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()


cdef class Batch:
    """Sentences, with a `Column` in `columns` for each layer that a stage has added."""

    def __cinit__(self):
        self.sentence_starts.reserve(16)
        self.sentence_starts.push_back(0)
        self.columns = {}

    def __len__(self):
        return self.count_sentences()

    @property
    def n_tokens(self):
        return self.sentence_starts.back()

    def sentence_offsets(self):
        """Return offsets: sentence i is the tokens from offsets[i] to offsets[i + 1]."""
        return to_array(self.sentence_starts.data(), self.sentence_starts.size(), np.int64)

    def outline(self):
        """Return a batch that has these sentences' lengths, and no tokens."""
        cdef Batch outline = Batch()
        outline.sentence_starts = self.sentence_starts
        return outline

    def read(self, sentences, Py_ssize_t first_index=0, double n_tokens=float("inf")):
        """Add sentences until there are so many tokens. Errors number them from `first_index`."""
        cdef int64_t work = 0
        for tokens in sentences:
            self.add_sentence(tokens, first_index)
            first_index += 1
            if self.sentence_starts.back() >= n_tokens:
                break
            count_work(&work, 16 * TOKEN_WORK)
        return self

    def tag_lists(self, const int32_t[::1] ids not None, list tags not None):
        """Return a list for each sentence, in which token i is `tags[ids[i]]`."""
        cdef Py_ssize_t i
        cdef bint is_sound = ids.shape[0] == self.sentence_starts.back()
        for i in range(ids.shape[0]):
            is_sound &= <size_t>ids[i] < <size_t>PyList_GET_SIZE(tags)
        if not is_sound:
            raise ValueError("a column must have one of its tags for each token")
        return self.to_tag_lists(&ids[0], tags)

    cdef int add_sentence(self, object tokens, Py_ssize_t index) except -1:
        """Add any iterable of tokens. Errors call it sentence number `index`."""
        raise NotImplementedError

    cdef void clear(self) noexcept nogil:
        self.sentence_starts.erase(self.sentence_starts.begin() + 1, self.sentence_starts.end())

    cdef list to_tag_lists(self, const int32_t* ids, list tags):
        cdef list result = []
        cdef Py_ssize_t s, t, length
        # Each few hundred new lists would have the collector walk the caller's objects for nothing.
        cdef bint was_collecting = PyGC_Disable()
        try:
            for s in range(self.count_sentences()):
                length = self.sentence_starts[s + 1] - self.sentence_starts[s]
                sentence = PyList_New(length)
                for t in range(length):
                    Py_INCREF(<object>PyList_GET_ITEM(tags, ids[t]))
                    PyList_SET_ITEM(sentence, t, <object>PyList_GET_ITEM(tags, ids[t]))
                ids += length
                result.append(sentence)
        finally:
            if was_collecting:
                PyGC_Enable()
        return result


@cython.final
cdef class TokenBatch(Batch):
    """A batch whose tokens are words."""

    def __cinit__(self):
        self.text.resize(NAME_PADDING)
        self.token_starts.push_back(0)
        self.text_starts.reserve(2)
        self.text_starts.push_back(0)

    def __init__(self, sentences=()):
        self.read(sentences)

    def word(self, Py_ssize_t index):
        if not 0 <= index < self.count_tokens():
            raise IndexError(index)
        return read_text(self.token(index), self.token_size(index))

    def to_lists(self):
        cdef Py_ssize_t sentence, i
        return [
            [
                read_text(self.token(i), self.token_size(i))
                for i in range(self.sentence_starts[sentence], self.sentence_starts[sentence + 1])
            ]
            for sentence in range(self.count_sentences())
        ]

    def set_texts(self, offsets):
        """Say that text i is the sentences from offsets[i] to offsets[i + 1]."""
        self.text_starts = offsets

    def word_numbers(self):
        """Return each token's id in the vocabulary that last read the batch."""
        return to_array(self.word_ids.data(), self.word_ids.size(), np.int32)

    def foreign_sizes(self):
        """Return each sentence's bytes if it is in another language, or else their negative."""
        cdef int64_t[::1] sizes = np.empty(self.count_sentences(), np.int64)
        cdef Py_ssize_t i
        cdef bint has_foreign = self.has_lexemes() and self.has_foreign
        for i in range(self.count_sentences()):
            sizes[i] = self.token_starts[self.sentence_starts[i + 1]]
            sizes[i] -= self.token_starts[self.sentence_starts[i]]
            sizes[i] *= 1 if has_foreign and self.sentence_info[i].is_foreign else -1
        return np.asarray(sizes)

    def markup(self):
        """Return the places of the HTML tags, and those of the marks of emphasis and quoted mail.

        A vocabulary must have read the batch.
        """
        cdef list tags = [], marks = []
        cdef size_t i
        for i in range(self.lexemes.size()):
            if self.lexemes[i].flags & IS_MARKUP:
                (tags if self.token(i)[0] in b"<&" else marks).append(i)
        return np.array(tags, np.int64), np.array(marks, np.int64)

    def select(self, const uint8_t[::1] is_kept not None):
        """Return a batch of some of the tokens, in the same sentences, with no columns."""
        if is_kept.shape[0] != self.count_tokens():
            raise ValueError("there must be one flag for each token")
        cdef TokenBatch part = TokenBatch.__new__(TokenBatch)
        part.text_starts, part.turn = self.text_starts, self.turn
        cdef Py_ssize_t sentence, i
        for sentence in range(self.count_sentences()):
            for i in range(self.sentence_starts[sentence], self.sentence_starts[sentence + 1]):
                if self.follows_break(i):
                    part.breaks.push_back(part.count_tokens())
                if is_kept[i]:
                    part.add_token(self.token(i), self.token_size(i))
            part.end_sentence()
        return part

    cdef TokenBatch slice(self, Py_ssize_t first_sentence, Py_ssize_t stop_sentence):
        """Copy one text's sentences, with their columns and what a vocabulary has written."""
        cdef TokenBatch part = TokenBatch.__new__(TokenBatch)
        cdef Py_ssize_t i, first = self.sentence_starts[first_sentence]
        cdef Py_ssize_t stop = self.sentence_starts[stop_sentence]
        cdef int64_t origin = self.token_starts[first], size = self.token_starts[stop] - origin
        part.text.assign(self.text.data() + origin, self.text.data() + origin + size + NAME_PADDING)
        part.token_starts.resize(stop - first + 1)
        for i in range(first, stop + 1):
            part.token_starts[i - first] = self.token_starts[i] - origin
        for i in range(first_sentence, stop_sentence):
            part.sentence_starts.push_back(self.sentence_starts[i + 1] - first)
        part.is_raw_text = self.is_raw_text
        part.text_starts.push_back(stop_sentence - first_sentence)
        for i in range(first, stop if self.breaks.size() else first):
            if self.follows_break(i):
                part.breaks.push_back(i - first)
        if self.has_lexemes():
            part.epoch, part.has_foreign = self.epoch, self.has_foreign
            part.word_ids.assign(self.word_ids.data() + first, self.word_ids.data() + stop)
            part.lexemes.assign(self.lexemes.data() + first, self.lexemes.data() + stop)
            part.sentence_info.assign(
                self.sentence_info.data() + first_sentence,
                self.sentence_info.data() + stop_sentence
            )
            for i in range(first, stop if self.has_markup else first):
                part.has_markup |= self.lexemes[i].flags & IS_MARKUP

        cdef Column column, copy = None, last = None
        for layer, column in self.columns.items():
            shares_ids = last is not None and column.memory is last.memory
            copy = copy.with_tags(column.tags) if shares_ids else column.slice(first, stop)
            # Any other layer's tags are the model's, and not the batch's.
            part.columns[layer], last = copy.compacted(0) if layer == LEMMA else copy, column
        return part

    cdef int add_sentence(self, object tokens, Py_ssize_t index) except -1:
        cdef list items = tokens if type(tokens) is list else as_list(tokens, index)
        cdef Py_ssize_t i, n = PyList_GET_SIZE(items), first = self.token_starts.size()
        cdef PyObject** words = PySequence_Fast_ITEMS(items)
        for i in range(n):
            prefetch(words[i])
            prefetch(<char*>words[i] + 56)  # about where its text is
        cdef char* out = self.room(n * SHORT_WORD)
        cdef char* text = self.text.data()
        self.token_starts.resize(first + n)
        cdef int64_t* ends = self.token_starts.data() + first
        for i in range(n):
            if is_short_word(words[i]):
                out = write_short_word(out, <object>words[i])
            else:
                self.token_starts.resize(first + i)  # which moves nothing
                out = self._write_any(<object>words[i], (n - i) * SHORT_WORD, index, i)
                text = self.text.data()
                self.token_starts.resize(first + n)
            ends[i] = out - text
        return self.end_sentence()

    cdef char* _write_any(
        self, token, Py_ssize_t n_spare, Py_ssize_t sentence, Py_ssize_t position
    ) except NULL:
        """Write the next token's text, with room for so many bytes more, and return its end."""
        if not isinstance(token, str):
            self.token_starts.resize(self.token_starts.size() - position)
            raise TypeError(
                f"sentence {sentence}, token {position}: expected a str, "
                f"not {type(token).__name__} ({token!r:.40})"
            )
        return write_text(self.room(max_utf8_size(token) + n_spare), token)

    cdef void clear(self) noexcept nogil:
        Batch.clear(self)
        self.lexemes.clear()
        self.sentence_info.clear()
        self.breaks.clear()
        self.text_starts.erase(self.text_starts.begin() + 1, self.text_starts.end())
        self.token_starts.erase(self.token_starts.begin() + 1, self.token_starts.end())


def all_tag_lists(list columns not None):
    """Join `tag_lists` of each (batch, column), so that the collector walks the lists once."""
    cdef list result = []
    cdef bint was_collecting = PyGC_Disable()
    try:
        for batch, column in columns:
            result += batch.tag_lists(column.ids, column.tags)
    finally:
        if was_collecting:
            PyGC_Enable()
    return result


def as_list(tokens, index):
    """Copy the tokens of sentence number `index` into a list, from any ordered container."""
    if isinstance(tokens, str):
        raise TypeError(
            f"sentence {index} is a string ({tokens!r:.40}), not a list of tokens: "
            "use tag_text() for raw text"
        )
    if isinstance(tokens, (bytes, dict, set, frozenset)) or not hasattr(tokens, "__iter__"):
        raise TypeError(f"sentence {index} must be a list of tokens, not {type(tokens).__name__}")
    return list(tokens)


# Make (token, tag) pairs, which cost more than tagging if each is a new tuple.
#
# A new tuple takes fresh memory, and every few hundred start the garbage collector on the caller's
# objects. Most of a text is a few thousand pairs over and over, so recent ones are shared. On a
# million tokens, that makes `tag_sents` half again as fast.

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()
    void PyObject_GC_UnTrack(void*)

cdef enum:
    N_PAIRS = 1 << 15
    MAX_SHARED_LENGTH = 16
    PAIR_BLOCK = 64

cdef struct PairSlot:
    PyObject* pair
    PyObject* word  # the pair's word, kept here so that both can be prefetched at once

cdef PairSlot recent[N_PAIRS]  # guarded by the GIL


@cython.boundscheck(True)
def pair_up(list sentences not None, list tag_lists not None):
    """Put each token's pair in place of its tag, and return those lists."""
    cdef Py_ssize_t s, start
    cdef bint was_collecting = PyGC_Disable()
    try:
        for s in range(len(sentences)):
            for start in range(0, len(tag_lists[s]), PAIR_BLOCK):
                pair_block(sentences[s], tag_lists[s], start)
    finally:
        if was_collecting:
            PyGC_Enable()
    return tag_lists


@cython.boundscheck(True)
cdef int pair_block(list words, list tags, Py_ssize_t start) except -1:
    """Pair one block of tokens, in three loops, so that the cache misses within each overlap."""
    cdef PairSlot* slots[PAIR_BLOCK]
    cdef Py_ssize_t i, n = min(len(tags) - start, PAIR_BLOCK)
    for i in range(n):
        word, tag = words[start + i], tags[start + i]
        slots[i] = NULL
        if type(word) is str and len(<str>word) <= MAX_SHARED_LENGTH:
            slots[i] = &recent[(<size_t>hash(word) ^ <size_t><void*>tag >> 4) % N_PAIRS]
            prefetch(slots[i])
    for i in range(n):
        if slots[i]:
            prefetch(slots[i].pair)
            prefetch(slots[i].word)
            prefetch(<char*>slots[i].word + 48)  # about where its characters are
    for i in range(n):
        word, tag = words[start + i], tags[start + i]
        tags[start + i] = shared_pair(slots[i], word, tag) if slots[i] else (word, tag)
    return 0


cdef inline tuple shared_pair(PairSlot* slot, str word, tag):
    if slot.pair != NULL and (<tuple>slot.pair)[1] is tag and <str>slot.word == word:
        return <tuple>slot.pair
    cdef tuple pair = (word, tag)
    cdef PyObject* replaced = slot.pair
    PyObject_GC_UnTrack(<void*>pair)  # as the collector would, on its first visit
    Py_INCREF(pair)
    slot.pair, slot.word = <PyObject*>pair, <PyObject*>word
    Py_XDECREF(replaced)
    return pair
