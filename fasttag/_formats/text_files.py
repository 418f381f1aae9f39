"""Read a text file of any size as a stream of pieces or lines."""

from __future__ import annotations

import codecs
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from fasttag._formats.atomic import StrPath

STANDARD_INPUT = "-"
BYTE_ORDER_MARK = "\ufeff"
PIECE_SIZE = 1 << 18
"""Characters handled at a time: enough to hide Python's overhead, few enough to stay in cache."""
MAX_UNBROKEN = 1 << 21
"""The most characters held while waiting for a place to cut."""

_BAD_BYTE = re.compile("[\udc80-\udcff]")
_ENCODING_ADVICE = "name its encoding with --encoding (in Python, encoding=), such as {}"


class FormatError(ValueError):
    """A fault at one line of a file."""

    def __init__(self, path: StrPath, line: int, problem: str) -> None:
        super().__init__(path, line, problem)

    def __str__(self) -> str:
        path, line, problem = self.args
        return f"{display_name(path)}, line {line}: {problem}"


OnError = Callable[[FormatError], None] | None
"""Told of each bad sentence, which is then left out. With None, the first one is raised."""

Cuts = Sequence[re.Pattern[str]]
"""Places to cut text, best first."""


class Piece(NamedTuple):
    text: str
    start: int  # in code points from the start of the file
    is_cut: bool  # it ends before the line or paragraph does


def report(error: FormatError, on_error: OnError) -> None:
    if on_error is None:
        raise error
    on_error(error)


def display_name(path: StrPath) -> str:
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def up_to_last(*patterns: str) -> Cuts:
    """Each pattern should start with a plain character, which `re` finds ten times as fast."""
    return [re.compile(f"(?s:.*){pattern}") for pattern in patterns]


# A carriage return at the very end may be the first half of CRLF.
LINE_ENDS = up_to_last(r"\n", r"\r(?=[^\n])")


def has_bad_bytes(text: str) -> bool:
    return not text.isascii() and _BAD_BYTE.search(text) is not None


def read_text(
    path: StrPath, encoding: str, *, keep_mark: bool = False, lenient: bool = False
) -> Iterator[str]:
    """The text as it arrives, line ends untouched, so that a terminal is answered at once.

    `lenient` lets bytes that are not of the encoding through, for `has_bad_bytes` to find.
    """
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"{encoding!r} is not the name of a text encoding") from None
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if lenient else "strict")
    line, is_first, last = 1, True, ""
    for data in _read_bytes(path):
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            sound = getattr(error, "object", b"")[: getattr(error, "start", 0)]
            line += count_line_ends(last, sound.decode(encoding, "replace"))
            advice = _ENCODING_ADVICE.format("latin-1 or utf-16")
            problem = f"not {encoding} text: {advice}; a gzip file's name must end in .gz"
            if is_first and data.startswith(b"PK\3\4"):
                problem = "not text but an archive, such as a document or a model (which needs -m)"
            raise FormatError(path, line, problem) from None
        if text and is_first:
            is_first = False
            if "\0\0\0" in (text[0:6:2], text[1:6:2]):  # valid UTF-8, but surely not meant
                advice = _ENCODING_ADVICE.format("utf-16-le")
                raise FormatError(path, 1, f"every other character is NUL: {advice}")
            text = text if keep_mark else text.removeprefix(BYTE_ORDER_MARK)
        line, last = line + count_line_ends(last, text), text[-1:] or last
        if text:
            yield text


def cut_pieces(
    texts: Iterator[str], ends: Cuts, fallbacks: Cuts = (), longest: int | None = None
) -> Iterator[Piece]:
    """Regroup a stream so that each piece ends where a line or a paragraph does.

    One that is longer than PIECE_SIZE is cut by the first of `fallbacks` that matches, and failing
    that at `longest`, or MAX_UNBROKEN. Those cuts depend on the text alone, not on how it arrived.
    """
    pending, start, reach = "", 0, PIECE_SIZE
    for text in texts:
        pending += text
        while pending:
            size = _find_cut(pending, reach, ends)
            is_cut = not size
            if is_cut:
                if len(pending) <= reach:
                    break
                size = _find_cut(pending, reach, fallbacks)
                if not size and reach < (longest or MAX_UNBROKEN):
                    reach *= 2
                    continue
                size = size or reach
            yield Piece(pending[:size], start, is_cut)
            pending, start, reach = pending[size:], start + size, PIECE_SIZE
    if pending:
        yield Piece(pending, start, False)


def read_lines(
    path: StrPath, encoding: str, *, lenient: bool = False, longest: int | None = None
) -> Iterator[tuple[int, str]]:
    """A byte order mark after the first is where two files were joined, and gives a blank line."""
    n_lines = 0
    for piece in cut_pieces(read_text(path, encoding, lenient=lenient), LINE_ENDS, longest=longest):
        lines = list(lines_of(path, [piece], n_lines))
        n_lines += len(lines)
        has_marks = BYTE_ORDER_MARK in piece.text
        yield from _parted_at_marks(lines, are_rows=longest is not None) if has_marks else lines


def lines_with_marks(path: StrPath, encoding: str) -> Iterator[tuple[int, str]]:
    return lines_of(path, cut_pieces(read_text(path, encoding, keep_mark=True), LINE_ENDS), 0)


def lines_of(path: StrPath, pieces: Iterable[Piece], n_before: int) -> Iterator[tuple[int, str]]:
    """Numbered lines with their ends: LF, CRLF or CR, but not U+2028, which a word may hold."""
    for piece in pieces:
        if piece.is_cut and not piece.text.endswith(("\n", "\r")):
            raise FormatError(path, n_before + 1, f"longer than {len(piece.text):,} characters")
        lines = io.StringIO(piece.text, newline="").readlines()
        yield from enumerate(lines, n_before + 1)
        n_before += len(lines)


def _parted_at_marks(
    lines: Iterable[tuple[int, str]], *, are_rows: bool
) -> Iterator[tuple[int, str]]:
    """Inside a table's row, a mark is part of someone's text."""
    for number, line in lines:
        if are_rows:
            yield number, line.removeprefix(BYTE_ORDER_MARK)
            continue
        *ends, rest = line.split(BYTE_ORDER_MARK)
        for end in ends:
            yield from ((number, end + "\n"), (number, "\n"))
        yield number, rest or "\n"


def count_line_ends(last: str, text: str) -> int:
    """`last` is the character before, which may be the first half of CRLF."""
    n_ends = text.count("\n") - (last == "\r" and text.startswith("\n"))
    return n_ends + text.count("\r") - text.count("\r\n") if "\r" in text else n_ends


def _find_cut(text: str, reach: int, cuts: Cuts) -> int:
    return next((match.end() for cut in cuts if (match := cut.match(text, 0, reach))), 0)


def _read_bytes(path: StrPath) -> Iterator[bytes]:
    """Ends with an empty block."""
    with _open(path) as file:
        try:
            while data := file.read1(PIECE_SIZE):
                yield data
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f"{display_name(path)} cannot be read: {error}") from error
    yield b""


def _open(path: StrPath) -> AbstractContextManager[Any]:
    if path == STANDARD_INPUT:
        if sys.stdin is None:
            raise ValueError("standard input is closed")
        return nullcontext(sys.stdin.buffer)
    if os.fspath(path).lower().endswith(".gz"):
        import gzip

        return gzip.open(path)
    return open(path, "rb")
