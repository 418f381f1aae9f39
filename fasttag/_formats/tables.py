"""Tables with named columns, as a stream of rows: CSV, TSV, JSON Lines, JSON and Parquet."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from fasttag._formats.atomic import StrPath
from fasttag._formats.text_files import (
    FormatError,
    OnError,
    display_name,
    has_bad_bytes,
    read_lines,
    read_text,
    report,
)

TABLE_FORMATS = ("csv", "tsv", "jsonl", "json", "parquet")

MAX_ROW = 1 << 28  # characters
_PARQUET_ROWS = 2048
_EXCELS_SEPARATOR = re.compile(r'"?sep=(.)"?\s*')
_QUOTED_CELL = re.compile(r'"[^"]*"')

Row = tuple[int, list[str]]
"""With the number of its first line."""
Record = tuple[int, dict[str, Any]]


class Number(str):
    """A number in JSON, as the file spelled it."""


_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=lambda _: None)


def read_rows(path: StrPath, format: str, *, encoding: str, on_error: OnError) -> Iterator[Row]:
    """The header first. Its commonest separator is the file's: some spreadsheets write `;`."""
    lines = (x for _, x in read_lines(path, encoding, lenient=bool(on_error), longest=MAX_ROW))
    skipped = []
    for first in lines:
        skipped.append("\n")
        if first.strip(" \t\r\n,;"):
            break
    else:
        return
    separators = "\t" if format == "tsv" else ",;\t|"
    if stated := _EXCELS_SEPARATOR.fullmatch(first):
        separator, first = stated[1], "\n"
    else:
        separator = max(separators, key=_QUOTED_CELL.sub("", first).count)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    # In TSV a quote is mostly just a character, which must not swallow the rows after it.
    source = chain(skipped[1:], [first], map(_quotes_mended, lines) if format == "tsv" else lines)
    reader = csv.reader(source, delimiter=separator, strict=True)
    while True:
        number = reader.line_num + 1
        try:
            row = next(reader, None)
        except csv.Error as error:
            problem = f"not valid {format.upper()} ({error}): a quote in a quoted cell is doubled"
            report(FormatError(path, number, problem), on_error)
            continue
        if row is None:
            return
        if on_error and has_bad_bytes("".join(row)):
            on_error(FormatError(path, number, f"not {encoding} text"))
        else:
            yield number, row


def read_records(
    path: StrPath, format: str, *, encoding: str, on_error: OnError, columns: Sequence[str] = ()
) -> Iterator[Record]:
    """Of JSON or Parquet, where only the given `columns` are read, if it has them."""
    if format == "parquet":
        yield from enumerate(_parquet_records(path, columns), 1)
        return
    if format == "json":
        text = "".join(read_text(path, encoding))
        try:
            whole = _DECODER.decode(text)
            values: Iterable[tuple[int, Any]] = enumerate(
                whole if type(whole) is list else [whole], 1
            )
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise FormatError(path, error.lineno, f"not JSON: {error.msg}") from None
            values = _json_lines(path, enumerate(text.split("\n"), 1), encoding, on_error)
    else:
        lines = read_lines(path, encoding, lenient=bool(on_error), longest=MAX_ROW)
        values = _json_lines(path, lines, encoding, on_error)
    for number, value in values:
        if type(value) is dict:
            yield number, value
        else:
            report(FormatError(path, number, f"expected an object, not {value!r:.40}"), on_error)


def find_column(names: Sequence[str], name: str) -> int | None:
    """By its exact name or, failing that, whatever its case and the spaces around it."""
    for key in (str, lambda text: text.strip().casefold()):
        places = [i for i, own in enumerate(names) if key(own) == key(name)]
        if len(places) > 1:
            raise LookupError(f"{len(places)} columns are named {name!r}: rename all but one")
        if places:
            return places[0]
    return None


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in list(names)[:40]) or "none"


def import_pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ValueError("Parquet needs pyarrow: pip install pyarrow") from None
    return pyarrow


def parquet_file(path: StrPath) -> Any:
    pyarrow = import_pyarrow()
    try:
        return pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20)
    except pyarrow.ArrowInvalid as error:
        raise ValueError(f"{display_name(path)} is not a Parquet file: {error}") from None


def _parquet_records(path: StrPath, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    with parquet_file(path) as file:
        has_all = columns and set(columns) <= set(file.schema_arrow.names)
        for batch in file.iter_batches(
            _PARQUET_ROWS, columns=list({*columns}) if has_all else None
        ):
            yield from batch.to_pylist()


def _json_lines(
    path: StrPath, lines: Iterable[tuple[int, str]], encoding: str, on_error: OnError
) -> Iterator[tuple[int, Any]]:
    for number, line in lines:
        if on_error and has_bad_bytes(line):
            on_error(FormatError(path, number, f"not {encoding} text"))
        elif line.strip():
            try:
                value = _DECODER.decode(line)
            except (json.JSONDecodeError, RecursionError) as error:
                cause = getattr(error, "msg", "it is nested too deeply")
                problem = f"not a line of JSON ({cause}); for one whole value, name the file .json"
                report(FormatError(path, number, problem), on_error)
                continue
            yield number, value


def _quotes_mended(line: str) -> str:
    """A cell that starts with a quote and does not end with its partner is text: quote it."""
    if '"' not in line:
        return line
    text = line.rstrip("\r\n")
    cells = text.split("\t")
    for i, cell in enumerate(cells):
        inner = cell[1:].replace('""', "")
        if cell.startswith('"') and '"' in inner[:-1]:
            cells[i] = '"' + cell.replace('"', '""') + '"'
    return "\t".join(cells) + line[len(text) :]
