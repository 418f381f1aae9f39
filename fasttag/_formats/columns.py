"""Column files, as in CoNLL-2000 and 2003: a word and its tags on each line."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from fasttag._formats.atomic import StrPath
from fasttag._formats.sentence import Sentence
from fasttag._formats.text_files import FormatError, OnError, read_lines, report

_LAST = -1
_POSITIONS = {"tag": _LAST, "ner": _LAST, "pos": 1, "upos": 1, "xpos": 1, "chunk": 2}
_WORD_HEADINGS = {"word", "words", "token", "tokens", "form", "text"}
_TAG_HEADINGS = {*_POSITIONS, "tags", "label", "labels", "class", "cluster", "entity"}
_FIELD = re.compile(r"[^ \t\r\n]+")


def read_columns(
    path: StrPath, layers: Sequence[str], *, encoding: str, on_error: OnError
) -> Iterator[Sentence]:
    positions = {layer: _position(layer) for layer in layers}
    first_line = width = n_fitting = 0
    for is_break, group in groupby(read_lines(path, encoding), _separates_sentences):
        if is_break:
            continue
        lines = list(group)
        rows = [(number, split_row(line)) for number, line in lines]
        if not width:
            _refuse_comment(path, lines)
            first_line, width = rows[0][0], len(rows[0][1])
            first_has_tab = "\t" in lines[0][1].strip()
            check_first_row(path, *rows[0])
            _check_layers(path, first_line, width, positions)
        elif n_fitting == 1 and not first_has_tab and "\t" in lines[0][1].strip():
            problem = "this line stands alone, and has no tab as the next have: is it a title?"
            raise FormatError(path, first_line, problem)
        n_fitting += sum(len(row) == width for _, row in rows)
        if misfit := next(((n, len(row)) for n, row in rows if len(row) != width), None):
            problem = f"expected {width} columns, as on line {first_line}, not {misfit[1]}"
            if n_fitting == 1:  # the first row is the odd one: skipping would lose all the others
                raise FormatError(path, misfit[0], f"{problem}: if that line is a title, remove it")
            report(FormatError(path, misfit[0], problem), on_error)
            continue
        columns = list(zip(*(row for _, row in rows), strict=True))
        yield Sentence(list(columns[0]), {layer: columns[i] for layer, i in positions.items()})


def split_row(line: str) -> list[str]:
    """Tabs or spaces separate columns; a word may hold spaces if a tab follows it."""
    word, tab, rest = line.strip(" \t\r\n").partition("\t")
    return [word.rstrip(" "), *_FIELD.findall(rest)] if tab else _FIELD.findall(word)


def check_first_row(path: StrPath, number: int, row: list[str]) -> None:
    """Refuse what a spreadsheet may have added, which would otherwise pass for words and tags."""
    if row[0].lower() in _WORD_HEADINGS and row[-1].lower() in _TAG_HEADINGS:
        raise FormatError(path, number, f"{' '.join(row)!r} is a header row: remove it")
    if all(len(cell) > 2 and cell[0] == cell[-1] == '"' for cell in row):
        raise FormatError(path, number, "every column is in quotes: save the file without them")


def _refuse_comment(path: StrPath, lines: list[tuple[int, str]]) -> None:
    """`#` is also a word, but then it has tabs after it if the other words do."""
    (number, first), (_, last) = lines[0], lines[-1]
    if first.startswith("#") and "\t" not in first and "\t" in last.strip():
        raise FormatError(path, number, "a column file has no comments: is this CoNLL-U?")


def _separates_sentences(numbered_line: tuple[int, str]) -> bool:
    line = numbered_line[1]
    return line.isspace() or line.startswith("-DOCSTART-")


def _position(layer: str) -> int:
    if layer.isdecimal() and int(layer) > 1:
        return int(layer) - 1
    if layer not in _POSITIONS:
        raise ValueError(
            f"a column file has no layer {layer!r}: "
            f"use {', '.join(_POSITIONS)} or a column's number, from 2"
        )
    return _POSITIONS[layer]


def _check_layers(path: StrPath, number: int, width: int, positions: dict[str, int]) -> None:
    taken: dict[int, str] = {}
    for layer, position in positions.items():
        if width <= max(position, 1):
            problem = f"no column for the layer {layer!r}: tabs or spaces split this into {width}"
            raise FormatError(path, number, problem)
        if (other := taken.setdefault(position % width, layer)) != layer:
            raise FormatError(path, number, f"the layers {other!r} and {layer!r} are one column")
