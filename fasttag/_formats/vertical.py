"""Vertical text, as CWB, Sketch Engine and TreeTagger use: a token a line, among XML tags."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from fasttag._formats.atomic import StrPath
from fasttag._formats.positions import find_positions
from fasttag._formats.sentence import Sentence
from fasttag._formats.text_files import (
    FormatError,
    Line,
    OnError,
    Row,
    errors_at,
    read_lines,
    report,
)

MARKUP = re.compile(r"\s*<[/?!]?[\w-][^\t]*>\s*")

_POSITIONS = {"tag": 0, "pos": 0, "upos": 0, "xpos": 0, "lemma": 1}
_BREAK = re.compile(r"\s*(</?(s|p|text|doc)(\s[^\t]*)?/?>\s*)?")
_DECLARED = re.compile(r"\s*<!--\s*#vrt positional-attributes:\s*\S+(.*?)-->")
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);")
_TREETAGGER_SENTENCE_END = "SENT"


def read_vertical(
    path: StrPath, layers: Sequence[str], *, encoding: str, on_error: OnError
) -> Iterator[Sentence]:
    lines = read_lines(path, encoding)
    head = list(islice(lines, 10))
    declared = next((m[1].split() for _, line in head if (m := _DECLARED.match(line))), [])
    names = {name.removesuffix("/"): i for i, name in enumerate(declared)}
    width = first_line = 0
    for rows in _rows_by_sentence(chain(head, lines)):
        if not width:
            first_line, width = rows[0][0], len(rows[0][1])
            with errors_at(path, first_line):
                is_declared = all(names.get(layer, width) < width - 1 for layer in layers)
                positions = names if is_declared else find_positions(layers, width - 1, _POSITIONS)
        if number := next((n for n, row in rows if len(row) != width or not all(row)), 0):
            problem = f"expected {width} columns with tabs between them, as on line {first_line}"
            report(FormatError(path, number, problem), on_error)
            continue
        words, *tags = zip(*(row for _, row in rows), strict=True)
        yield Sentence(list(words), {layer: tags[positions[layer]] for layer in layers})


def _rows_by_sentence(lines: Iterator[Line]) -> Iterator[list[Row]]:
    rows: list[Row] = []
    has_sentence_tags = False
    for number, line in lines:
        is_end = bool(_BREAK.fullmatch(line))
        if is_end or MARKUP.fullmatch(line):
            has_sentence_tags |= line.lstrip().startswith(("<s>", "<s "))
            is_end &= not (has_sentence_tags and line.isspace())
        else:
            row = [cell.strip(" ") for cell in line.rstrip(" \t\r\n").split("\t")]
            rows.append((number, [_unescaped(x) for x in row] if "&" in line else row))
            is_end = not has_sentence_tags and row[1:2] == [_TREETAGGER_SENTENCE_END]
        if is_end and rows:
            yield rows
            rows = []
    if rows:
        yield rows


def _unescaped(cell: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell)
