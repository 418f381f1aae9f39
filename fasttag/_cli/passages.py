"""The input of `fasttag tag`, as a stream of passages that threads can work on apart."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.text_files import (
    LINE_ENDS,
    MAX_UNBROKEN,
    STANDARD_INPUT,
    OnError,
    cut_pieces,
    display_name,
    read_text,
    up_to_last,
)
from fasttag._taggers.interface import Pipeline
from fasttag._text.batch import TokenBatch
from fasttag._text.column import Column

if TYPE_CHECKING:
    from fasttag._formats.conllu import Block

_PARAGRAPH_ENDS = up_to_last(r"\n[^\S\n]*\n", r"\r[^\S\r\n]*\r(?=[^\n])")
# Cuts for an overlong line or paragraph. Most need a word after them, so that the line does go on.
_SPACES = up_to_last(r" (?=\S)", r"\t(?=\S)")
_LIKELY_SENTENCE_ENDS = up_to_last(r"\.\r?\n", r"\.(?<=[a-z]{4}\.) (?=\S)", r"。(?=\S)", r"\n")
_CONLLU_LINES = 10_000


@dataclass
class Passage:
    """Some whole sentences of one file. Each step of tagging fills in more of it."""

    path: str
    text: str | None = None
    start: int = 0  # of the text in its file, in code points
    is_cut: bool = False  # its last line or paragraph goes on in the next passage
    follows_cut: bool = False
    blocks: list[Block] = field(default_factory=list)  # in place of text, from CoNLL-U

    words: TokenBatch = field(default_factory=TokenBatch)
    starts: NDArray[np.int64] | None = None
    ends: NDArray[np.int64] | None = None
    continues: NDArray[np.uint8] | None = None  # the multiword token of the word before

    columns: dict[str, Column] = field(default_factory=dict)  # by their names in the output
    confidences: NDArray[np.float64] | None = None
    n_sentences_before: int = 0


def is_typed(path: str) -> bool:
    """Someone is waiting for each line's answer."""
    return path == STANDARD_INPUT and sys.stdin is not None and sys.stdin.isatty()


def read_raw_text(path: str, encoding: str, *, line_sentences: bool) -> Iterator[Passage]:
    ends = LINE_ENDS if line_sentences or is_typed(path) else _PARAGRAPH_ENDS
    follows_cut = False
    for piece in cut_pieces(read_text(path, encoding), ends, [*_LIKELY_SENTENCE_ENDS, *_SPACES]):
        yield Passage(path, piece.text, piece.start, piece.is_cut, follows_cut)
        follows_cut = piece.is_cut


def read_token_lines(path: str, encoding: str) -> Iterator[Passage]:
    for piece in cut_pieces(read_text(path, encoding), LINE_ENDS, _SPACES):
        if piece.is_cut and not piece.text[-1].isspace():
            raise ValueError(
                f"{display_name(path)} has a token of over {MAX_UNBROKEN:,} characters, "
                f"at offset {piece.start:,}"
            )
        yield Passage(path, piece.text, piece.start, piece.is_cut)


def read_treebank(path: str, encoding: str, on_error: OnError) -> Iterator[Passage]:
    from fasttag._formats.conllu import read_blocks

    most_lines = 1 if is_typed(path) else _CONLLU_LINES
    blocks, n_lines = [], 0
    for block in read_blocks(path, encoding=encoding, on_error=on_error):
        blocks.append(block)
        n_lines += len(block.lines)
        if n_lines >= most_lines:
            yield Passage(path, blocks=blocks)
            blocks, n_lines = [], 0
    if blocks:
        yield Passage(path, blocks=blocks)


def find_words(passage: Passage, pipeline: Pipeline, *, is_raw: bool, line_sentences: bool) -> None:
    """Text that is not raw is lines of tokens."""
    if passage.text is None:
        passage.words = TokenBatch(b.sentence.words for b in passage.blocks if b.word_lines)
    elif not is_raw:
        from fasttag._cli.token_lines import split_token_lines

        passage.words, passage.starts, passage.ends = split_token_lines(passage.text)
    else:
        found = pipeline.segment(passage.text, line_sentences=line_sentences)
        passage.words, passage.starts, passage.ends = found.batch, found.starts, found.ends
        passage.continues = found.continues.view(np.uint8)


def number_sentences(passages: Iterable[Passage]) -> Iterator[Passage]:
    n_sentences = 0
    for passage in passages:
        passage.n_sentences_before = n_sentences
        n_sentences += int(np.count_nonzero(np.diff(passage.words.sentence_offsets())))
        yield passage
