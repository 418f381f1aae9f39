"""CoNLL-U, the format of Universal Dependencies: universaldependencies.org/format.html."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from fasttag._formats.atomic import StrPath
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

NAMES = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_KEPT = ("lemma", "upos", "xpos", "feats", "HEAD", "DEPREL", "DEPS", "MISC")
_INDENT = f" {BYTE_ORDER_MARK}"
_LINE_END = " \t\r\n"
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_NEW_PARAGRAPH = re.compile(r"#\s*new(par|doc)\b")


@dataclass(slots=True)
class Block:
    """A sentence with its lines exactly as the file has them, up to the blank one that ends it."""

    sentence: Sentence
    lines: list[str]
    word_lines: list[int]

    def retagged(self, tags: Mapping[str, Sequence[str]]) -> str:
        """The lines with these layers replaced."""
        lines = self.lines.copy()
        for word, index in enumerate(self.word_lines):
            row = lines[index].split("\t")
            for layer, column in tags.items():
                if layer in COLUMNS:
                    row[COLUMNS[layer]] = column[word]
                else:
                    row[9] = _with_attribute(row[9], f"{layer}={column[word]}")
            lines[index] = "\t".join(row)
        return "".join(lines)


def read_conllu(
    path: StrPath, *, encoding: str = "utf-8", on_error: OnError = None
) -> Iterator[Sentence]:
    blocks = read_blocks(path, encoding=encoding, on_error=on_error)
    return (block.sentence for block in blocks if block.word_lines)


def read_blocks(path: StrPath, *, encoding: str, on_error: OnError) -> Iterator[Block]:
    return blocks_of(path, lines_with_marks(path, encoding), on_error)


def blocks_of(
    path: StrPath, lines: Iterator[tuple[int, str]], on_error: OnError
) -> Iterator[Block]:
    """All the lines, so a spare blank line or a stray comment is a block with no words."""
    while True:
        try:
            block = _read_block(path, lines)
        except _BadRow as error:
            report(error, on_error)
            if not isinstance(error, _BadEnd):
                any(line.isspace() for _, line in lines)  # reads to the end of the sentence
            continue
        if not block.lines:
            return
        yield block


class _BadRow(FormatError):
    """A fault that spoils one sentence only."""


class _BadEnd(_BadRow):
    """One that shows only when the sentence is over."""


def _read_block(path: StrPath, numbered_lines: Iterator[tuple[int, str]]) -> Block:
    lines: list[str] = []
    word_lines: list[int] = []
    rows: list[list[str]] = []
    fused: dict[int, tuple[str, int]] = {}
    unspaced: list[int] = []
    text, starts_paragraph = None, False
    fused_end = fused_line = 0

    for number, line in numbered_lines:
        lines.append(line)
        line = line.lstrip(_INDENT).rstrip(_LINE_END)
        row = line.split("\t")
        if " " in line:
            row = [cell.strip(" ") for cell in row]
        n_words = len(rows)
        if len(row) == 10 and row[0] == str(n_words + 1) and all(row):
            word_lines.append(len(lines) - 1)
            rows.append(row)
            starts_token = n_words >= fused_end
        elif not line.strip():
            break
        elif line.startswith("#"):
            if match := _TEXT.match(line):
                text = match[1].strip()
            starts_paragraph |= bool(_NEW_PARAGRAPH.match(line))
            continue
        elif len(row) == 10 and _EMPTY_NODE.fullmatch(row[0]):
            continue
        elif len(row) == 10 and all(row) and (match := _RANGE.fullmatch(row[0])):
            if not fused_end < int(match[1]) == n_words + 1 <= int(match[2]):
                raise _BadRow(path, number, f"the range {row[0]} does not fit the next words")
            fused_end, fused_line = int(match[2]), number
            fused[n_words] = (row[1], fused_end - n_words)
            starts_token = True
        else:
            raise _BadRow(path, number, _diagnose(row, n_words + 1))
        if starts_token and "SpaceAfter=No" in row[9]:
            unspaced.append(n_words)

    if fused_end > len(rows):
        raise _BadEnd(path, fused_line, "the range reaches past the sentence's last word")
    _, words, *cells = zip(*rows, strict=True) if rows else [()] * len(NAMES)
    columns = dict(zip(_KEPT, cells, strict=True))
    sentence = Sentence(list(words), columns, text, starts_paragraph, fused, unspaced)
    return Block(sentence, lines, word_lines)


def _diagnose(row: list[str], expected_id: int) -> str:
    if len(row) != 10:
        start = "\t".join(row)[:40]
        problem = f"a CoNLL-U row has 10 columns separated by tabs, and this has {len(row)}"
        advice = "; a title needs a # before it, and another format must be named (--format)"
        return f"{problem} ({start!r}){advice if expected_id == 1 else ''}"
    if not all(row):
        return f"the {NAMES[row.index('')]} column is empty: CoNLL-U writes _ for no value"
    problem = f"expected word number {expected_id}, not {row[0]!r:.40}"
    if row[0] == "1":
        return f"{problem}: sentences need a blank line between them"
    return f"{problem}: a header row needs a # before it" if row[0].isalpha() else problem


def _with_attribute(misc: str, attribute: str) -> str:
    """`misc` is the last column, so it carries the line's end."""
    value = misc.rstrip(_LINE_END)
    name = attribute[: attribute.index("=") + 1]
    others = [item for item in value.split("|") if item != "_" and not item.startswith(name)]
    return "|".join([*others, attribute]) + misc[len(value) :]
