"""CoNLL-U Plus, whose first line names its columns, and CoNLL-X: both read as CoNLL-U."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from fasttag._formats.atomic import StrPath
from fasttag._formats.conllu import NAMES, blocks_of
from fasttag._formats.sentence import NO_TAG, Sentence
from fasttag._formats.text_files import FormatError, OnError, lines_with_marks

DECLARATION = re.compile(r"\ufeff?#\s*global\.columns\s*=(.*)")

_CONLLX = (*NAMES[:3], "CPOSTAG", "POSTAG", *NAMES[5:8], "PHEAD", "PDEPREL")
_SAME = {"CPOSTAG": "UPOS", "POSTAG": "XPOS"}


def read_any_conllu(
    path: StrPath, *, encoding: str, on_error: OnError, is_conllx: bool = False
) -> Iterator[Sentence]:
    lines = lines_with_marks(path, encoding)
    if (first := next(lines, None)) is None:
        return
    declared = DECLARATION.match(first[1])
    names = declared[1].split() if declared else _CONLLX if is_conllx else NAMES
    lines = chain([first], lines)
    if list(names) == list(NAMES):
        yield from (b.sentence for b in blocks_of(path, lines, on_error) if b.word_lines)
        return
    if "FORM" not in names:
        raise FormatError(path, 1, "the columns include no FORM")
    rows: list[dict[str, str]] = []
    for block in blocks_of(path, _as_conllu(path, lines, names, rows, is_conllx), on_error):
        if sentence := block.word_lines and block.sentence:
            own = rows[-len(sentence.words) :]
            more = {name: [row.get(name, NO_TAG) for row in own] for name in names}
            sentence.columns = {**{x.lower(): more[x] for x in names}, **more, **sentence.columns}
            yield sentence
        rows.clear()


def _as_conllu(
    path: StrPath,
    lines: Iterator[tuple[int, str]],
    names: Sequence[str],
    word_rows: list[dict[str, str]],
    may_be_short: bool,
) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        cells = line.lstrip("\ufeff").rstrip(" \t\r\n").split("\t")
        if line.isspace() or (len(cells) == 1 and cells[0].startswith("#")):
            yield number, line
            continue
        if len(cells) != len(names) and not (may_be_short and 5 <= len(cells) < len(names)):
            raise FormatError(path, number, f"expected {len(names)} columns, not {len(cells)}")
        row = {"ID": str(len(word_rows) + 1), **dict(zip(names, cells, strict=False))}
        if row["ID"].isdecimal():
            word_rows.append(row)
        standard = {_SAME.get(name, name): cell for name, cell in row.items()}
        yield number, "\t".join(standard.get(name, NO_TAG) for name in NAMES) + "\n"
