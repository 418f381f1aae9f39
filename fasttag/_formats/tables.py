"""Tables with named columns, as a stream of rows: CSV, TSV, JSON Lines, JSON and Parquet."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

from fasttag._formats.atomic import StrPath
from fasttag._formats.delimited import MAX_ROW
from fasttag._formats.text_files import (
    BYTE_ORDER_MARK,
    FormatError,
    Line,
    OnError,
    display_name,
    encoding_error,
    has_bad_bytes,
    read_text,
    report,
    split_lines,
)

TABLE_FORMATS = ("csv", "tsv", "jsonl", "json", "parquet")

_PARQUET_ROWS = 64  # few, since a row may be long
_TOO_DEEP = "it is nested more deeply than Python's recursion limit"

NumberedRecord = tuple[int, dict[str, Any]]
"""The number of a line of JSON Lines, or of a row of JSON or Parquet, and its object."""


class JsonNumber(str):
    """A JSON number, kept as the text that the file has."""


class ArrowValue(str):
    """A value that Python cannot hold, such as a date past the year 9999, as Arrow spells it."""

    scalar: Any


_DECODER = json.JSONDecoder(
    parse_int=JsonNumber, parse_float=JsonNumber, parse_constant=lambda _: None
)


def read_records(
    path: StrPath, format: str, *, encoding: str, on_error: OnError, columns: Sequence[str] = ()
) -> Iterator[NumberedRecord]:
    """Yield the numbered objects of JSON or JSON Lines, or the numbered rows of Parquet.

    From Parquet only `columns` are read, if the file has them all.
    """
    if format == "parquet":
        yield from enumerate(_parquet_records(path, columns), 1)
        return
    texts = read_text(path, encoding, lenient=bool(on_error))
    lines = split_lines(path, texts, longest=MAX_ROW)
    first = next((line for line in lines if not line[1].isspace()), None)
    if first is None:
        return
    lines = chain([first], lines)
    if format == "json" and not _is_json_object(first[1]):  # Spark names JSON Lines .json
        values, unit = _json_array(path, first[0], lines, encoding), "row"
    else:
        values, unit = _json_lines(path, lines, encoding, on_error), "line"
    for number, value in values:
        if type(value) is dict:
            yield number, value
        else:
            problem = f"expected an object, not {value!r:.40}"
            report(FormatError(path, number, problem, unit), on_error)


def find_column(names: Sequence[str], name: str) -> int | None:
    """Find a column by its exact name or, failing that, whatever its case and padding."""
    for key in (str, fold_name):
        places = [i for i, heading in enumerate(names) if key(heading) == key(name)]
        if len(places) > 1:
            raise LookupError(f"{len(places)} columns are named {name!r}: rename all but one")
        if places:
            return places[0]
    return None


def fold_name(name: str) -> str:
    return name.strip().casefold()


def quote_names(names: Iterable[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in list(names)[:40]) or "none"


def import_pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ValueError("Parquet needs pyarrow: pip install 'fasttag-nlp[arrow]'") from None
    return pyarrow


@contextmanager
def parquet_file(path: StrPath) -> Iterator[Any]:
    """Open a Parquet file. Damage that shows while it is read is an error that names it."""
    pyarrow = import_pyarrow()
    with open(path, "rb") as file:
        try:
            yield pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise ValueError(f"{display_name(path)} is not a sound Parquet file: {error}") from None


def _parquet_records(path: StrPath, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    with parquet_file(path) as file:
        wanted = set(map(fold_name, columns))
        names = [name for name in file.schema_arrow.names if fold_name(name) in wanted]
        if not wanted or len(names) < len(wanted):
            names = file.schema_arrow.names
        for batch in file.iter_batches(_PARQUET_ROWS, columns=names, use_threads=False):
            names = batch.schema.names
            for row in zip(*map(_python_values, batch.columns), strict=True):
                yield dict(zip(names, row, strict=True))


def _python_values(array: Any) -> list[Any]:
    """Return an Arrow array's values, with an `ArrowValue` for each that Python cannot hold."""
    try:
        return array.to_pylist()
    except (OverflowError, ValueError):
        if len(array) > 1:
            return [_python_values(array[i : i + 1])[0] for i in range(len(array))]
    value = ArrowValue(array.cast("string")[0].as_py())
    value.scalar = array[0]
    return [value]


def _is_json_object(line: str) -> bool:
    try:
        return line.lstrip().startswith("{") and _DECODER.decode(line) is not None
    except (json.JSONDecodeError, RecursionError):
        return False


def _json_array(
    path: StrPath, first_line: int, lines: Iterable[Line], encoding: str
) -> Iterator[tuple[int, Any]]:
    texts = []
    for number, line in lines:
        if has_bad_bytes(line):
            raise encoding_error(path, number, encoding)
        texts.append(line)
    try:
        whole = _DECODER.decode("".join(texts))
    except json.JSONDecodeError as error:
        problem = f'not JSON ({error.msg}); for an object a line, give `format="jsonl"`'
        raise FormatError(path, first_line + error.lineno - 1, problem) from None
    except RecursionError:
        raise FormatError(path, first_line, _TOO_DEEP) from None
    return enumerate(whole if type(whole) is list else [whole], 1)


def _json_lines(
    path: StrPath, lines: Iterable[Line], encoding: str, on_error: OnError
) -> Iterator[tuple[int, Any]]:
    for number, line in lines:
        if on_error and has_bad_bytes(line):
            on_error(encoding_error(path, number, encoding))
        elif not line.isspace():
            try:
                value = _DECODER.decode(line.removeprefix(BYTE_ORDER_MARK))
            except json.JSONDecodeError as error:
                advice = 'for one whole value, give `format="json"`'
                problem = f"not a line of JSON ({error.msg}); {advice}"
            except RecursionError:
                problem = _TOO_DEEP
            else:
                yield number, value
                continue
            report(FormatError(path, number, problem), on_error)
