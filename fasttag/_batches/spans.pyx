"""The spans that BIO, BIOES or BILOU tags mark. As in CoNLL's script, I may begin one."""

import re

import numpy as np

cimport cython

from fasttag._batches.column cimport new_column
from fasttag._sparse.arrays cimport to_array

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
