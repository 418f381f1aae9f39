"""The input of `fasttag tag`, as a stream of passages that threads can work on apart."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.text_files import (
    BYTE_ORDER_MARK,
    LINE_ENDS,
    MAX_UNBROKEN,
    PIECE_SIZE,
    STANDARD_INPUT,
    Cuts,
    FormatError,
    OnError,
    Piece,
    count_line_ends,
    cut_pieces,
    display_name,
    has_bad_bytes,
    lines_of,
    read_text,
    up_to_last,
)
from fasttag._taggers.interface import Pipeline
from fasttag._text.batch import TokenBatch
from fasttag._text.column import Column

if TYPE_CHECKING:
    from fasttag._cli.treebank_rows import TreebankRows
    from fasttag._formats.conllu import Block

_PARAGRAPH_ENDS = up_to_last(r"\n[^\S\n]*\n", r"\r[^\S\r\n]*\r(?=[^\n])")
# Cuts for an overlong line or paragraph. Most need a word after them, so that the line does go on.
_SPACES = up_to_last(r" (?=\S)", r"\t(?=\S)")
_LIKELY_SENTENCE_ENDS = up_to_last(r"\.\r?\n", r"\.(?<=[a-z]{4}\.) (?=\S)", r"。(?=\S)", r"\n")
_EMPTY_LINES = up_to_last(r"\n\r?\n")
_CORPUS_SENTENCES = 1000
_PARAGRAPH_SEPARATOR = "\u2029"
_MARK_IN_LINE = re.compile(f"(?<=[^\r\n]){BYTE_ORDER_MARK}")


@dataclass
class Passage:
    """Some whole sentences of one file. Each step of tagging fills in more of it."""

    path: str
    text: str | None = None
    start: int = 0  # of the text in its file, in code points
    is_cut: bool = False  # its last line or paragraph goes on in the next passage
    follows_cut: bool = False
    # From CoNLL-U, one of these takes the place of text:
    rows: TreebankRows | None = None
    blocks: list[Block] = field(default_factory=list)

    file_number: int = 0
    ids: list[Any] = field(default_factory=list)  # of its documents: a file, or a table's rows
    document_starts: NDArray[np.int64] | None = None  # of rows, in the text

    words: TokenBatch = field(default_factory=TokenBatch)
    starts: NDArray[np.int64] | None = None
    ends: NDArray[np.int64] | None = None
    continues: NDArray[np.uint8] | None = None  # the multiword token of the word before

    columns: dict[str, Column] = field(default_factory=dict)  # by their names in the output
    confidences: NDArray[np.float64] | None = None
    # For each sentence:
    documents: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    has_words: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))

    n_sentences_before: int = 0
    begins_document: bool = True  # no sentence of its first document came before

    def origins(self) -> NDArray[np.int64]:
        """For each sentence, where its document starts in the text, which may be before it."""
        if self.document_starts is None:
            return np.full(len(self.documents), -self.start, np.int64)
        return self.document_starts[self.documents]


def is_typed(path: str) -> bool:
    """Someone is waiting for each line's answer."""
    return path == STANDARD_INPUT and sys.stdin is not None and sys.stdin.isatty()


def read_raw_text(
    path: str, encoding: str, on_error: OnError, *, line_sentences: bool
) -> Iterator[Passage]:
    ends = LINE_ENDS if line_sentences or is_typed(path) else _PARAGRAPH_ENDS
    follows_cut = False
    for piece in _pieces(path, encoding, on_error, ends, [*_LIKELY_SENTENCE_ENDS, *_SPACES]):
        text = piece.text.replace(BYTE_ORDER_MARK, _PARAGRAPH_SEPARATOR)  # where files were joined
        yield Passage(path, text, piece.start, piece.is_cut, follows_cut)
        follows_cut = piece.is_cut


def read_token_lines(path: str, encoding: str, on_error: OnError) -> Iterator[Passage]:
    for piece in _pieces(path, encoding, on_error, LINE_ENDS, _SPACES):
        if piece.is_cut and not piece.text[-1].isspace():
            raise ValueError(
                f"{display_name(path)} has a token of over {MAX_UNBROKEN:,} characters, "
                f"at offset {piece.start:,}"
            )
        text = piece.text
        if BYTE_ORDER_MARK in text:
            text = _MARK_IN_LINE.sub("\n", text).replace(BYTE_ORDER_MARK, " ")
        yield Passage(path, text, piece.start, piece.is_cut)


def gather_texts(path: str, texts: Iterable[tuple[Any, str]]) -> Iterator[Passage]:
    """Many rows make one passage, in which each ends a paragraph."""

    def passage() -> Passage:
        starts = np.cumsum([0, *(len(text) + 2 for text in gathered[:-1])])
        return Passage(path, "\n\n".join(gathered), ids=ids, document_starts=starts)

    ids, gathered, size = [], [], 0
    for id, text in texts:
        ids.append(id)
        gathered.append(text)
        if (size := size + len(text) + 16) >= PIECE_SIZE:
            yield passage()
            ids, gathered, size = [], [], 0
    if ids:
        yield passage()


def read_words(path: str, format: str, encoding: str, on_error: OnError) -> Iterator[Passage]:
    from fasttag._formats.corpus import reader_of

    sentences = reader_of(format)(path, (), encoding=encoding, on_error=on_error)
    while len(words := TokenBatch(s.words for s in islice(sentences, _CORPUS_SENTENCES))):
        yield Passage(path, words=words)


def read_treebank(path: str, encoding: str, on_error: OnError) -> Iterator[Passage]:
    from fasttag._cli.treebank_rows import plain_rows
    from fasttag._formats.conllu import blocks_of

    n_lines = 0
    pieces = cut_pieces(read_text(path, encoding, keep_mark=True), _EMPTY_LINES, LINE_ENDS)
    for piece in pieces:
        if not piece.is_cut and (rows := plain_rows(piece.text)):
            yield Passage(path, rows=rows, words=rows.words)
            n_lines += rows.n_lines
            continue
        # After a cut inside a sentence, only the careful reader knows where the next one starts.
        rest = chain([piece], pieces if piece.is_cut else [])
        blocks = blocks_of(path, lines_of(path, rest, n_lines), on_error)
        while some := list(islice(blocks, _CORPUS_SENTENCES)):
            yield Passage(path, blocks=some)
        n_lines += count_line_ends("", piece.text)


def find_words(passage: Passage, pipeline: Pipeline, *, is_raw: bool, line_sentences: bool) -> None:
    """Text that is not raw is lines of tokens."""
    if passage.text is None:
        passage.words.read(b.sentence.words for b in passage.blocks if b.word_lines)
    elif not is_raw:
        from fasttag._cli.token_lines import split_token_lines

        passage.words, passage.starts, passage.ends = split_token_lines(passage.text)
    else:
        found = pipeline.segment(passage.text, line_sentences=line_sentences)
        passage.words, passage.starts, passage.ends = found.batch, found.starts, found.ends
        passage.continues = found.continues.view(np.uint8)
    offsets = passage.words.sentence_offsets()
    passage.has_words, passage.documents = (
        np.diff(offsets) > 0,
        np.zeros(len(offsets) - 1, np.int32),
    )
    if passage.document_starts is not None and passage.starts is not None:
        after = np.searchsorted(passage.document_starts, passage.starts[offsets[:-1]], "right")
        passage.documents = (after - 1).astype(np.int32)


def number_sentences(passages: Iterable[Passage]) -> Iterator[Passage]:
    n_sentences, begun_file = 0, -1
    for passage in passages:
        passage.n_sentences_before = n_sentences
        passage.begins_document = (
            passage.document_starts is not None or passage.file_number != begun_file
        )
        if n_own := int(np.count_nonzero(passage.has_words)):
            n_sentences, begun_file = n_sentences + n_own, passage.file_number
        yield passage


def _pieces(
    path: str, encoding: str, on_error: OnError, ends: Cuts, fallbacks: Cuts
) -> Iterator[Piece]:
    """A line with bad bytes, if it is to be skipped, turns to spaces: so offsets stay right."""
    n_lines = 0
    for piece in cut_pieces(read_text(path, encoding, lenient=bool(on_error)), ends, fallbacks):
        if on_error and has_bad_bytes(piece.text):
            lines = io.StringIO(piece.text, newline="").readlines()
            for i in (i for i, line in enumerate(lines) if has_bad_bytes(line)):
                on_error(FormatError(path, n_lines + i + 1, f"not {encoding} text: see --encoding"))
                lines[i] = re.sub(r"[^\r\n]", " ", lines[i])
            piece = piece._replace(text="".join(lines))
        if on_error:
            n_lines += count_line_ends("", piece.text)
        yield piece
