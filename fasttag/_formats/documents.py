"""Texts to tag, each with its id, from one column of a table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from fasttag._formats.atomic import StrPath
from fasttag._formats.tables import find_column, listed, read_records, read_rows
from fasttag._formats.text_files import FormatError, OnError, report

Text = tuple[Any, str]
"""With its id: that in the id column, or else its row's number, from 1."""


def read_texts(
    path: StrPath,
    format: str,
    text_column: str | None,
    id_column: str | None,
    *,
    encoding: str,
    on_error: OnError,
) -> Iterator[Text]:
    """A missing text is an empty one. With no `text_column`, the error lists the columns."""
    read = _read_delimited if format in ("csv", "tsv") else _read_records
    return read(path, format, text_column, id_column, encoding, on_error)


def _read_delimited(
    path: StrPath, format: str, text: str | None, id: str | None, encoding: str, on_error: OnError
) -> Iterator[Text]:
    rows = read_rows(path, format, encoding=encoding, on_error=on_error)
    header_line, header = next(((n, row) for n, row in rows if row), (0, []))
    if not header:
        return
    text_place = _place(path, header_line, header, text, "--text-column")
    id_place = None if id is None else _place(path, header_line, header, id, "--id-column")
    width, count = len(header), 0
    for number, row in rows:
        if not row or row == header:
            continue
        count += 1
        if len(row) != width:
            if any(row[width:]):
                problem = f"{len(row)} cells under {width} headings: a text needs quotes around it"
                report(FormatError(path, number, problem), on_error)
                continue
            row += [""] * (width - len(row))
        yield count if id_place is None else row[id_place], row[text_place]


def _read_records(
    path: StrPath, format: str, text: str | None, id: str | None, encoding: str, on_error: OnError
) -> Iterator[Text]:
    wanted = [name for name in (text, id) if name is not None]
    records = read_records(path, format, encoding=encoding, on_error=on_error, columns=wanted)
    for count, (number, record) in enumerate(records, 1):
        if count == 1:
            keys = list(record)
            text = keys[_place(path, number, keys, text, "--text-column")]
            id = None if id is None else keys[_place(path, number, keys, id, "--id-column")]
        assert text is not None
        value = record.get(text)
        if isinstance(value, str | None) and (id is None or id in record):
            yield count if id is None else record[id], str(value or "")
        else:
            is_text = isinstance(value, str | None)
            problem = f"no {id!r}" if is_text else f"{text!r} is not a text but {value!r:.40}"
            report(FormatError(path, number, problem), on_error)


def _place(path: StrPath, line: int, names: Sequence[str], name: str | None, option: str) -> int:
    try:
        place = None if name is None else find_column(names, name)
    except LookupError as error:
        raise FormatError(path, line, error.args[0]) from None
    if place is None:
        problem = "this is a table" if name is None else f"no column {name!r}"
        advice = f"give {option} one of {listed(names)}"
        if name is None:
            advice += "; or, to tag it all as prose, --from text"
        elif len(list(filter(None, names))) == 1:
            advice += "; if this line is a title, remove it"
        raise FormatError(path, line, f"{problem}: {advice}")
    return place
