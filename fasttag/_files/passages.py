"""Passages: the pieces in which input is read, tagged and written, each on any thread."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._batches.batch import Column, TokenBatch
from fasttag._formats.conllu_rows import ConlluRows


@dataclass
class Passage:
    """Whole sentences of one file, with all that is known about them so far.

    A reader fills in the text or the words, and the documents. Later steps segment, tag and number
    it. A document is a file or a table's row, and a passage holds either several short documents or
    a part of a long one.
    """

    text: str | None = None
    rows: ConlluRows | None = None  # in place of text, from CoNLL-U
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
    confidences: NDArray[np.float64] | None = None

    # For each sentence:
    documents: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    has_words: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))

    n_sentences_before: int = 0
    begins_document: bool = True  # no sentence of its first document came before

    def find_documents(self) -> None:
        """Fill in `documents` and `has_words`, once the words are known."""
        offsets = self.words.sentence_offsets()
        self.has_words = np.diff(offsets) > 0
        self.documents = np.zeros(len(offsets) - 1, np.int32)
        if len(self.ids) > 1 and self.starts is not None:
            after = np.searchsorted(self.document_starts, self.starts[offsets[:-1]], "right")
            self.documents = (after - 1).astype(np.int32)

    def document_columns(self) -> list[list[Any]]:
        """Return the documents' ids, their kept columns and, if known, their languages."""
        return [self.ids, *self.kept.values(), *([self.langs] if self.langs else [])]

    def origins(self) -> NDArray[np.int64]:
        """Return where each sentence's document starts in the text, which may be before it."""
        return np.array(self.document_starts, np.int64)[self.documents]

    def sentence_numbers(self) -> NDArray[np.int64]:
        """Return each sentence's number in the whole output, from 1."""
        return self.n_sentences_before + np.cumsum(self.has_words)


def number_sentences(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Yield the passages, with `n_sentences_before` and `begins_document` filled in."""
    n_sentences, last_document = 0, None
    for passage in passages:
        document = passage.file_number, passage.first_row
        passage.n_sentences_before, passage.begins_document = n_sentences, document != last_document
        if n_new := int(np.count_nonzero(passage.has_words)):
            n_sentences, last_document = n_sentences + n_new, document
        yield passage
