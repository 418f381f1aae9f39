"""CoNLL-U, the format of Universal Dependencies: universaldependencies.org/format.html.

`conllu_rows.pyx` parses it. This module makes sentences of the rows, and explains their faults.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fasttag._formats.atomic import StrPath
from fasttag._formats.conllu_rows import ConlluRows
from fasttag._formats.sentence import Sentence
from fasttag._formats.text_files import (
    BYTE_ORDER_MARK,
    FormatError,
    OnError,
    lines_with_marks,
    report,
)

COLUMNS = {"lemma": 2, "upos": 3, "xpos": 4, "feats": 5}
"""Where each layer of tags stands in a row. Any other is written in MISC, as `name=tag`."""
FORM, MISC = 1, 9

NAMES = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_KEPT = ("lemma", "upos", "xpos", "feats", "HEAD", "DEPREL", "DEPS", "MISC")
_INDENT = f" {BYTE_ORDER_MARK}"
_LINE_END = " \t\v\f\r\n"
_RANGE = re.compile(r"([0-9]+)-([0-9]+)")
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_NEW_PARAGRAPH = re.compile(r"#\s*new(par|doc)\b")


@dataclass(slots=True)
class Block:
    """A sentence with its lines exactly as the file has them, up to the blank one that ends it."""

    sentence: Sentence
    lines: list[str]
    word_lines: list[int]


def read_conllu(
    path: StrPath, *, encoding: str = "utf-8", on_error: OnError = None
) -> Iterator[Sentence]:
    blocks = read_blocks(path, encoding=encoding, on_error=on_error)
    return (block.sentence for block in blocks if block.word_lines)


def read_blocks(path: StrPath, *, encoding: str, on_error: OnError) -> Iterator[Block]:
    return blocks_of(path, lines_with_marks(path, encoding), on_error)


def blocks_of(
    path: StrPath, lines: Iterable[tuple[int, str]], on_error: OnError
) -> Iterator[Block]:
    """Yield all the lines, so a spare blank line or a stray comment is a block with no words."""
    for numbers, texts in _paragraphs(lines):
        rows = ConlluRows("".join(texts))
        if rows.has_fault:
            problem = _diagnose(_cells(texts[rows.n_lines]), len(rows.word_lines) + 1)
            report(FormatError(path, numbers[rows.n_lines], problem), on_error)
        else:
            yield Block(_sentence_of(rows, texts), texts, rows.word_lines)


def with_attribute(misc: str, name: str, value: str) -> str:
    """Return a cell of MISC in which this attribute has this value."""
    others = [item for item in misc.split("|") if item != "_" and not item.startswith(f"{name}=")]
    return "|".join([*others, f"{name}={value}"])


def _paragraphs(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[list[int], list[str]]]:
    numbers, texts = [], []
    for number, line in lines:
        numbers.append(number)
        texts.append(line)
        if not line.lstrip(_INDENT).strip(_LINE_END):
            yield numbers, texts
            numbers, texts = [], []
    if texts:
        yield numbers, texts


def _sentence_of(rows: ConlluRows, lines: list[str]) -> Sentence:
    columns = {name: rows.column(i) for i, name in enumerate(_KEPT, FORM + 1)}
    unspaced = {i for i, misc in enumerate(columns["MISC"]) if "SpaceAfter=No" in misc}
    text, starts_paragraph, fused = None, False, {}
    for index in sorted(set(range(len(lines))).difference(rows.word_lines)):
        line = lines[index].lstrip(_INDENT)
        if match := _TEXT.match(line):
            text = match[1].strip()
        elif match := _RANGE.match(line):
            row, words = _cells(line), range(int(match[1]) - 1, int(match[2]))
            fused[words[0]] = row[FORM], len(words)
            unspaced.difference_update(words)
            if "SpaceAfter=No" in row[MISC]:
                unspaced.add(words[0])
        starts_paragraph |= bool(_NEW_PARAGRAPH.match(line))
    return Sentence(rows.column(FORM), columns, text, starts_paragraph, fused, sorted(unspaced))


def _cells(line: str) -> list[str]:
    return [cell.strip(" ") for cell in line.lstrip(_INDENT).rstrip(_LINE_END).split("\t")]


def _diagnose(row: list[str], expected_id: int) -> str:
    if len(row) != 10:
        start = "\t".join(row)[:40]
        problem = f"a CoNLL-U row has 10 columns separated by tabs, and this has {len(row)}"
        advice = "; a title needs a # before it, and another format must be named (`format=`)"
        return f"{problem} ({start!r}){advice if expected_id == 1 else ''}"
    if not all(row):
        return f"the {NAMES[row.index('')]} column is empty: CoNLL-U writes _ for no value"
    if _RANGE.fullmatch(row[0]):
        return f"the range {row[0]} does not fit the words after it"
    problem = f"expected word number {expected_id}, not {row[0]!r:.40}"
    if row[0] == "1":
        return f"{problem}: sentences need a blank line between them"
    return f"{problem}: a header row needs a # before it" if row[0].isalpha() else problem
