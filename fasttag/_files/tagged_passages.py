"""Read files of tagged sentences as passages, with the tags of the requested layers."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from fasttag._batches.batch import Column, TokenBatch
from fasttag._files.passages import Passage
from fasttag._formats.conllu import COLUMNS, FORM, parse_blocks
from fasttag._formats.conllu_rows import ConlluRows
from fasttag._formats.layers import NO_TAG
from fasttag._formats.sentence import Sentence
from fasttag._formats.text_files import (
    PARAGRAPH_ENDS,
    OnError,
    count_line_ends,
    cut_pieces,
    read_text,
    split_lines,
)
from fasttag.integrations._buffers import read_buffers

_N_SENTENCES = 1000


def read_treebank(
    path: str, layers: Sequence[str], encoding: str, on_error: OnError
) -> Iterator[Passage]:
    """Yield passages of a CoNLL-U file, which keep their rows so that they can be rewritten."""
    n_lines = 0
    pieces = cut_pieces(read_text(path, encoding, keep_bom=True), PARAGRAPH_ENDS)
    for piece in pieces:
        if not piece.is_cut and not (rows := ConlluRows(piece.text)).has_fault:
            yield _treebank_passage(path, rows, layers)
            n_lines += rows.n_lines
            continue
        # Go sentence by sentence, to name each fault, or to find the end of a very long one.
        texts = (text for text, _, _ in chain([piece], pieces if piece.is_cut else []))
        blocks = parse_blocks(path, split_lines(path, texts, n_lines), on_error)
        while text := "".join(line for x in islice(blocks, _N_SENTENCES) for line in x.lines):
            yield _treebank_passage(path, ConlluRows(text), layers)
        n_lines += count_line_ends(piece.text)


def read_corpus_file(
    path: str, format: str, layers: Sequence[str], encoding: str, on_error: OnError
) -> Iterator[Passage]:
    from fasttag._formats.corpus import reader_of

    sentences = reader_of(format)(path, layers, encoding=encoding, on_error=on_error)
    while batch := list(islice(sentences, _N_SENTENCES)):
        columns = {layer: _column_of(batch, layer) for layer in layers}
        yield Passage(words=TokenBatch(sentence.words for sentence in batch), columns=columns)


def _treebank_passage(path: str, rows: ConlluRows, layers: Sequence[str]) -> Passage:
    words = read_buffers(*rows.column_buffers(FORM), np.array(rows.lengths, np.int64))
    columns = {
        layer: Column.of(rows.column(COLUMNS[layer])) for layer in layers if layer in COLUMNS
    }
    if others := [layer for layer in layers if layer not in COLUMNS]:
        lines = enumerate(io.StringIO(rows.data.decode(), newline=""))
        sentences = [block.sentence for block in parse_blocks(path, lines, None)]
        columns |= {layer: _column_of(sentences, layer) for layer in others}
    filled = {layer: column for layer, column in columns.items() if column.tags != [NO_TAG]}
    return Passage(rows=rows, words=words, columns=filled)


def _column_of(sentences: list[Sentence], layer: str) -> Column:
    return Column.of(tag for sentence in sentences for tag in sentence.tags(layer))
