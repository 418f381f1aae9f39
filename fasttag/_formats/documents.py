"""Read the texts to tag, and other columns, from a table. Every row is yielded or reported."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from fasttag._formats.atomic import StrPath
from fasttag._formats.delimited import Dialect, read_delimited, strip_guard
from fasttag._formats.tables import find_column, fold_name, quote_names, read_records
from fasttag._formats.text_files import FormatError, OnError, errors_at, report, valid_text

_KEY_ROWS = 1000
"""Each named key must be in one of this many first objects."""

NamedColumns = Sequence[tuple[str, str | None]]
"""Pairs of a keyword and the column that it names: the texts, any ids, then the kept columns."""


def read_documents(
    path: StrPath,
    format: str,
    columns: NamedColumns,
    dialect: Dialect,
    *,
    encoding: str,
    on_error: OnError,
) -> Iterator[tuple[int, list[Any]]]:
    """Yield each row's number, from 1, and its values in the columns. A null text is empty."""
    if format not in ("csv", "tsv"):
        yield from _record_documents(path, format, columns, encoding, on_error)
        return
    names = [name or "" for _, name in columns]
    may_be_numbers = all(name.isdecimal() for name in names)
    count = 0

    def is_header(cells: list[str]) -> bool:
        if may_be_numbers and not dialect.header:
            return True
        return bool(names[0]) and set(map(fold_name, names)) <= set(map(fold_name, cells))

    def skip(error: FormatError) -> None:
        nonlocal count
        count += 1
        report(error, on_error)

    rows = read_delimited(
        path, format, dialect, is_header, encoding=encoding, on_error=on_error and skip
    )
    if (first := next(rows, None)) is None:
        return
    line, header = first
    width, has_header = len(header), dialect.header
    if has_header is None:
        has_header = not (may_be_numbers and all(0 < int(name) <= width for name in names))
        if not has_header and set(names) <= set(header):
            problem = "this may be a header or a row: give `header=True` or `header=False`"
            raise FormatError(path, line, problem)
    if not has_header:
        header, rows = [str(i + 1) for i in range(width)], chain([first], rows)
    indices = _find_columns(path, line, header, columns, "; without a header, a column's number")
    last_needed = max(indices[: _count_required(columns)])

    for line, row in rows:
        if any(row[width:]):
            problem = f"{len(row)} cells under {width} headings: a text needs quotes around it"
            skip(FormatError(path, line, problem))
        elif len(row) <= last_needed and "".join(row).strip():
            skip(FormatError(path, line, f"the row ends before its column {header[last_needed]!r}"))
        else:
            count += 1
            row += [""] * (width - len(row))
            yield count, [strip_guard(row[index]) for index in indices]


def _record_documents(
    path: StrPath, format: str, columns: NamedColumns, encoding: str, on_error: OnError
) -> Iterator[tuple[int, list[Any]]]:
    """Do the work of `read_documents` for JSON, JSON Lines and Parquet."""
    names = [name or "" for _, name in columns]
    records = read_records(path, format, encoding=encoding, on_error=on_error, columns=names)
    unit = "line" if format == "jsonl" else "row"
    head = []
    seen: dict[str, None] = {}
    for number, record in islice(records, _KEY_ROWS):
        head.append((number, record))
        seen |= dict.fromkeys(record)
        if not names[0] or set(map(fold_name, names)) <= set(map(fold_name, seen)):
            break
    if not head:
        return
    keys = [list(seen)[index] for index in _find_columns(path, head[0][0], list(seen), columns)]
    needed = set(keys[: _count_required(columns)])

    for number, record in chain(head, records):
        text, *others = map(record.get, keys)
        if not record.keys() >= needed:
            problem = f"no {min(needed - record.keys())!r} among {quote_names(record)}"
        elif text is None or isinstance(text, str):
            yield number, [valid_text(str(text or "")), *others]
            continue
        else:
            problem = f"{keys[0]!r} is not a text but {text!r:.40}"
        report(FormatError(path, number, problem, unit), on_error)


def _count_required(columns: NamedColumns) -> int:
    """Return how many columns every row must have. The kept ones follow, and may be missing."""
    return sum(keyword != "keep_columns" for keyword, _ in columns)


def _find_columns(
    path: StrPath, line: int, header: Sequence[str], columns: NamedColumns, more_advice: str = ""
) -> list[int]:
    """Return each column's index in the header, or raise an error that lists the choices."""
    indices = []
    for keyword, name in columns:
        with errors_at(path, line):
            index = None if name is None else find_column(header, name)
        if index is None:
            advice = f"give `{keyword}=` one of {quote_names(header)}{more_advice}"
            problem = f"no column {name!r}: {advice}"
            if name is None:
                problem = f'this is a table: {advice}; or, to tag it all as prose, `format="text"`'
            raise FormatError(path, line, problem)
        indices.append(index)
    return indices
