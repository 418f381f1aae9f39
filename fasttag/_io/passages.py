"""Passages: the pieces in which input is read, tagged and written, each on any thread."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._core.threads import Turn, ordered_map
from fasttag._io.buffers import ConlluRows, repeated
from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.batch import Column, TokenBatch, find_spans
from fasttag._text.segmenter.segmented import Segmented


@dataclass
class Passage:
    """Whole sentences of one file, with all that is known about them so far.

    A reader fills in the text or the words, and the documents. Later steps segment, tag and number
    it. A document is a file or a table's row, and a passage holds either several short documents or
    a part of a long one.
    """

    text: str | None = None
    rows: ConlluRows | None = None  # in place of text, from CoNLL-U
    segmented: Segmented | None = None  # in place of text, from texts that were cut together
    is_cut: bool = False  # its last line or paragraph goes on in the next passage
    follows_cut: bool = False  # the passage before it is cut
    path: str = ""
    file_number: int = 0

    # For each document:
    ids: list[Any] = field(default_factory=list)
    kept: dict[str, list[Any]] = field(default_factory=dict)  # the kept columns, by name
    langs: list[str] = field(default_factory=list)  # only with `lang="auto"`
    document_starts: list[int] = field(default_factory=lambda: [0])  # negative if before the text
    first_row: int = 0  # the number of its first document, in a table

    # For each word:
    words: TokenBatch = field(default_factory=TokenBatch)
    starts: NDArray[np.int64] | None = None  # in the text
    ends: NDArray[np.int64] | None = None
    continues: NDArray[np.uint8] | None = None  # 1 if it continues a multiword token
    columns: dict[str, Column] = field(default_factory=dict)  # by their names in the output
    given_layers: tuple[str, ...] = ()  # the columns that came from the file, in a search
    confidences: NDArray[np.float64] | None = None

    # For each sentence:
    documents: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    has_words: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))

    n_sentences_before: int = 0
    begins_document: bool = True  # no sentence of its first document came before
    turn: Turn | None = None  # among the passages of its document

    @classmethod
    def of_texts(cls, found: Segmented, numbers: NDArray[Any]) -> Passage:
        """Return the passage of texts that were cut together, as the documents of these numbers."""
        documents = numbers.astype(np.int32).repeat(np.diff(found.text_offsets))
        passage = cls(segmented=found, ids=numbers.tolist(), documents=documents)
        passage.has_words = np.ones(len(documents), bool)
        return passage.take_words(found)

    def take_words(self, found: Segmented) -> Passage:
        self.words, self.starts, self.ends = found.batch, found.starts, found.ends
        self.continues = found.continues.view(np.uint8)
        return self

    def for_each_word(self, of_sentences: NDArray[Any]) -> NDArray[np.int64]:
        """Return each sentence's value, repeated for each of its words."""
        return repeated(of_sentences.astype(np.int64), np.diff(self.words.sentence_offsets()))

    def offsets_in_documents(self) -> list[NDArray[np.int64]]:
        """Return the words' starts and ends, each counted from its document's start, if known."""
        if self.starts is None or self.ends is None:
            return []
        if not any(self.document_starts):
            return [self.starts, self.ends]
        origins = self.for_each_word(self.origins())
        return [self.starts - origins, self.ends - origins]

    def spacing(self) -> tuple[NDArray[np.int64], NDArray[np.int64]] | None:
        """Return starts and ends, true or made up, that touch where words have no space between."""
        if self.rows is not None:
            starts = np.arange(self.words.n_tokens)
            return starts, starts + self.rows.is_joined()
        if self.starts is None or self.ends is None:
            return None
        return np.ascontiguousarray(self.starts), np.ascontiguousarray(self.ends)

    def find_documents(self) -> None:
        """Fill in `documents` and `has_words`, once the words are known."""
        offsets = self.words.sentence_offsets()
        self.has_words = np.diff(offsets) > 0
        if self.text is None and len(self.documents) == len(self.has_words):
            return  # the file said so
        self.documents = np.zeros(len(offsets) - 1, np.int32)
        if len(self.ids) > 1 and self.starts is not None:
            after = np.searchsorted(self.document_starts, self.starts[offsets[:-1]], "right")
            self.documents = (after - 1).astype(np.int32)

    def join_sentences(self) -> None:
        """Have the stages read each document as one text, which may have begun before."""
        self.words.set_texts(self.document_offsets().tolist())
        self.words.turn = self.turn

    def document_offsets(self) -> NDArray[np.int64]:
        """Return offsets: document i has the sentences from offsets[i] to offsets[i + 1]."""
        return np.searchsorted(self.documents, np.arange(len(self.ids) + 1))

    def document_text(self, index: int) -> str:
        """Return what the text has of one of its documents."""
        start, stop, *_ = *self.document_starts[index : index + 2], None
        return (self.text or "")[max(start or 0, 0) : stop]

    def document_columns(self) -> list[list[Any]]:
        """Return the documents' ids, their kept columns and, if known, their languages."""
        return [self.ids, *self.kept.values(), *([self.langs] if self.langs else [])]

    def origins(self) -> NDArray[np.int64]:
        """Return where each sentence's document starts in the text, which may be before it."""
        return np.array(self.document_starts, np.int64)[self.documents]

    def sentence_numbers(self) -> NDArray[np.int64]:
        """Return each sentence's number in the whole output, from 1."""
        return self.n_sentences_before + np.cumsum(self.has_words)


def tag_passage(
    passage: Passage, pipeline: Pipeline, names: Mapping[str, str], confidence: bool = False
) -> Passage:
    """Add the layers that a passage lacks. `names` gives each its name in `passage.columns`."""
    if confidence:
        # A probability is one tagger's: the first stage's, unless none of its layers is written.
        first = [layer for layer in names if layer in pipeline.layers]
        scored = first or [layer for layer in names if layer in pipeline.derived_layers]
        passage.confidences = pipeline.confidences(passage.words, scored or pipeline.layers[:1])
    given = passage.columns
    passage.columns = {
        name: given[name] if name in given else pipeline.column(passage.words, layer)
        for layer, name in names.items()
    }
    return passage


def map_passages(
    function: Callable[[Passage], Passage], passages: Iterable[Passage], n_threads: int
) -> Iterator[Passage]:
    """Map in threads and yield in order. The passages of one document take turns at its names."""

    def with_turns() -> Iterator[Passage]:
        turn, last_document = None, None
        for passage in passages:
            document = passage.file_number, passage.first_row
            passage.turn = turn = Turn(turn if document == last_document else None)
            last_document = passage.file_number, passage.first_row + len(passage.ids[1:])
            yield passage

    def in_turn(passage: Passage) -> Passage:
        assert passage.turn is not None
        with passage.turn:
            return function(passage)

    return ordered_map(in_turn, with_turns(), n_threads)


def number_sentences(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Yield the passages, with `n_sentences_before` and `begins_document` filled in."""
    n_sentences, last_document = 0, None
    for passage in passages:
        document = passage.file_number, passage.first_row
        passage.n_sentences_before, passage.begins_document = n_sentences, document != last_document
        if n_new := int(np.count_nonzero(passage.has_words)):
            n_sentences, last_document = n_sentences + n_new, document
        yield passage


def as_spans(passage: Passage) -> Passage:
    """Return the passage with the spans of its one layer in place of its words."""
    (column,), starts, ends = passage.columns.values(), passage.starts, passage.ends
    spans = find_spans(column, passage.words.sentence_offsets())
    if starts is not None and ends is not None:
        starts, ends = starts[spans.starts], ends[spans.stops - 1]
    if passage.segmented is not None:
        batch = passage.segmented.span_texts(spans)
    else:
        if passage.text is None or starts is None or ends is None:
            edges = zip(spans.starts.tolist(), spans.stops.tolist(), strict=True)
            texts = [" ".join(map(passage.words.word, range(*edge))) for edge in edges]
        else:
            edges = zip(starts.tolist(), ends.tolist(), strict=True)
            texts = [passage.text[start:end] for start, end in edges]
        batch = TokenBatch(texts[a:b] for a, b in pairwise(spans.sentence_offsets().tolist()))
    columns = {"label": spans.kinds}
    return replace(passage, words=batch, starts=starts, ends=ends, continues=None, columns=columns)


def merge(parts: Sequence[Passage], whole: Passage) -> Passage:
    """Give `whole` the words and tags of passages that share out its documents, in their order."""

    def joined(name: str) -> NDArray[Any]:
        return np.concatenate([getattr(part, name) for part in parts])

    lengths = np.concatenate([np.diff(part.words.sentence_offsets()) for part in parts])
    sentence_order = joined("documents").argsort(kind="stable")
    order = joined("documents").repeat(lengths).argsort(kind="stable")
    sentences = [sentence for part in parts for sentence in part.words.to_lists()]
    whole.words = TokenBatch(map(sentences.__getitem__, sentence_order.tolist()))
    whole.documents, whole.has_words = joined("documents")[sentence_order], joined("has_words")
    for name in ("starts", "ends", "continues", "confidences"):
        if getattr(parts[0], name) is not None:
            setattr(whole, name, joined(name)[order])
    for name in parts[0].columns:
        ids = []
        tags: list[str] = []
        for part in parts:
            ids.append(part.columns[name].ids + len(tags))
            tags += part.columns[name].tags
        whole.columns[name] = Column(np.concatenate(ids)[order], tags)
    return whole
