"""Check a user's Arrow column, and read it into batches, a piece at a time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fasttag._io.buffers import read_buffers
from fasttag._io.text_files import valid_text
from fasttag._text.batch import TokenBatch
from fasttag._text.inputs import gathered, refuse_text, require_texts

# A thread takes about this many tokens, or bytes of text, at a time. It bounds the scratch memory.
_PIECE_SIZE = 1 << 19

# Arrow's own pool asks for huge pages. A result that is written once gains nothing by them, and on
# a virtual machine a fresh one can take longer to get than its rows take to tag.
POOL = pa.system_memory_pool()

Errors = Literal["raise", "null"]

_STRINGS = (pa.string(), pa.large_string(), pa.string_view(), pa.null())
_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)


def text_pieces(texts: Any, errors: Errors) -> tuple[Iterator[pa.Array], bool]:
    """Return the pieces of an Arrow column or of any strings, and whether the rows are texts."""
    is_arrow = hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")
    is_column = is_arrow and not hasattr(type(texts), "columns")
    if is_column and getattr(texts, "dtype", None) != np.dtype(object):
        column = valid_rows(as_chunked(texts), errors)
        return pieces_of(column, are_texts := holds_texts(column.type)), are_texts
    require_texts(texts)
    _require_choice(errors)
    lists = gathered(texts, _PIECE_SIZE, _missing)
    return map(_as_array, chain([next(lists, [])], lists)), True  # even no texts give a piece


def _as_array(rows: list[str]) -> pa.Array:
    try:
        return pa.array(rows, pa.large_string(), memory_pool=POOL)
    except UnicodeEncodeError:  # half an emoji, which UTF-8 cannot hold
        return _as_array(list(map(valid_text, rows)))


def _missing(value: object, index: int) -> str:
    """Return "" for None, NaN or pandas' NA, and refuse anything else."""
    is_nan = isinstance(value, float | np.floating) and np.isnan(value)
    if not (value is None or is_nan or type(value).__name__ == "NAType"):
        refuse_text(value, index)
    return ""


def as_chunked(column: Any) -> pa.ChunkedArray:
    if isinstance(column, pa.ChunkedArray):
        return column
    if hasattr(column, "__arrow_c_stream__"):
        return pa.chunked_array(column)
    if hasattr(column, "__arrow_c_array__"):
        return pa.chunked_array([column if isinstance(column, pa.Array) else pa.array(column)])
    raise TypeError(
        f"expected an Arrow column, not a {type(column).__name__}: make one with pyarrow.array()"
    )


def valid_rows(column: pa.ChunkedArray, errors: Errors) -> pa.ChunkedArray:
    """Refuse the rows that are not UTF-8, or make them null. Compiled code relies on this."""
    _require_choice(errors)
    chunks, first = [], 0
    for chunk in column.chunks:
        if not _is_valid(chunk):
            bad = list(_bad_rows(chunk, 0))
            if bad and errors == "raise":
                raise BadRowError(first + bad[0])
            chunk = _with_nulls(chunk, bad)
        chunks.append(chunk)
        first += len(chunk)
    return pa.chunked_array(chunks, column.type)


def _require_choice(errors: Errors) -> None:
    if errors not in ("raise", "null"):
        raise ValueError(f"errors must be 'raise' or 'null', not {errors!r}")


def _with_nulls(rows: pa.Array, places: list[int]) -> pa.Array:
    """Return the rows with nulls at `places`. Arrow cannot `take` from string views, so slice."""
    parts = [rows[start + 1 : stop] for start, stop in pairwise([-1, *places, len(rows)])]
    null = pa.nulls(1, rows.type)
    return pa.concat_arrays([array for part in parts for array in (null, part)][1:])


class BadRowError(pa.ArrowInvalid):
    """A row is not UTF-8. The argument is its index."""

    def __str__(self) -> str:
        return f"row {self.args[0]} is not valid UTF-8: mend it, or give errors='null'"


def _is_valid(rows: pa.Array) -> bool:
    strings = plain_strings(rows.flatten() if isinstance(rows.type, _LISTS) else rows)
    try:
        strings.validate()
        # Arrow checks one string at a time, which is slow for tokens.
        if _bytes_of(strings)[1].max(initial=0) > 0x7F:
            strings.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _bad_rows(rows: pa.Array, first: int) -> Iterator[int]:
    """Yield the indices of the invalid rows, counted from `first`, by bisection."""
    if len(rows) == 1:
        yield first
        return
    middle = len(rows) // 2
    for half, offset in ((rows[:middle], 0), (rows[middle:], middle)):
        if not _is_valid(half):
            yield from _bad_rows(half, first + offset)


def holds_texts(column_type: pa.DataType) -> bool:
    """Return True for a column of texts, and False for one of token lists. Refuse any other."""

    def is_string(kind: pa.DataType) -> bool:
        return (kind.value_type if pa.types.is_dictionary(kind) else kind) in _STRINGS

    if is_string(column_type):
        return True
    if isinstance(column_type, _LISTS) and is_string(column_type.value_type):
        return False
    raise TypeError(f"expected one column of texts or of lists of tokens, not {column_type}")


def pieces_of(column: pa.ChunkedArray, are_texts: bool) -> Iterator[pa.Array]:
    """Yield slices of the column, each small enough for a thread to take at once."""
    # Even an empty column has one piece, which gives the result its type.
    for chunk in column.chunks or [pa.nulls(0, column.type)]:
        rows = plain_strings(chunk) if are_texts else chunk
        sizes = (pc.binary_length if are_texts else pc.list_value_length)(rows)
        numbers = np.cumsum(sizes.fill_null(0).to_numpy() + 1, dtype=np.int64) // _PIECE_SIZE
        cuts = (np.flatnonzero(np.diff(numbers)) + 1).tolist()
        for start, stop in pairwise([0, *cuts, len(rows)]):
            yield rows[start:stop]


def plain_strings(strings: pa.Array) -> pa.Array:
    """Return the strings as `string` or `large_string`."""
    if pa.types.is_dictionary(strings.type):
        strings = plain_strings(strings.dictionary).take(strings.indices)
    elif strings.type not in (pa.string(), pa.large_string()):
        # A cast allocates for all the rows before a slice too, and a copy has none before it.
        strings = pa.concat_arrays([strings]).cast(pa.large_string())
    return strings


def token_batch(rows: pa.Array) -> tuple[TokenBatch, NDArray[np.int64], NDArray[np.bool_]]:
    """Return lists of tokens without their nulls, the rows' offsets, and which tokens are there."""
    offsets = offsets_of(pc.list_value_length(rows).fill_null(0).to_numpy())
    tokens = plain_strings(rows.flatten())
    if not tokens.null_count:
        return _to_batch(tokens, offsets), offsets, np.ones(len(tokens), bool)
    is_valid = tokens.is_valid().to_numpy(zero_copy_only=False)
    return _to_batch(tokens.drop_null(), offsets_of(is_valid)[offsets]), offsets, is_valid


def text_batch(rows: pa.Array) -> TokenBatch:
    """Return a batch in which each token is a text."""
    return _to_batch(rows.fill_null("") if rows.null_count else rows, np.array([0, len(rows)]))


def _to_batch(strings: pa.Array, sentence_offsets: NDArray[np.int64]) -> TokenBatch:
    offsets, data = _bytes_of(strings)
    return read_buffers(data, np.diff(offsets).astype(np.int64), np.diff(sentence_offsets))


def _bytes_of(strings: pa.Array) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """Return the strings' offsets, which need not start at 0, and their bytes."""
    offsets, data = np.zeros(1, np.int64), np.empty(0, np.uint8)
    if len(strings):
        _, offset_buffer, data_buffer = strings.buffers()
        offset_type = np.dtype(np.int32 if strings.type == pa.string() else np.int64)
        skipped = strings.offset * offset_type.itemsize
        offsets = np.frombuffer(offset_buffer, offset_type, len(strings) + 1, skipped)
        data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return offsets, data


def offsets_of(lengths: NDArray[Any]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
