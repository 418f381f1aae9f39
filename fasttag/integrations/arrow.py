"""Tag an Arrow column into an Arrow column, with no Python object for any token."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fasttag._estimator import count_threads
from fasttag._taggers.interface import Pipeline, pipeline_of
from fasttag._text.batch import TokenBatch
from fasttag._text.column import Layer
from fasttag._threads import ordered_map
from fasttag.integrations._buffers import read_buffers, write_buffers
from fasttag.integrations._models import Model, as_tagger

__all__ = ["tag_column"]

# A thread takes about this many tokens, or bytes of text, at a time. It bounds the scratch memory.
_PIECE_SIZE = 1 << 18
_MOST_ARRAY_BYTES = 2**31 - 1

Errors = Literal["raise", "null"]

_STRINGS = (pa.string(), pa.large_string(), pa.string_view(), pa.null())
_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)


def tag_column(
    column: Any,
    model: Model = None,
    *,
    lang: str | None = None,
    layer: Layer = None,
    n_jobs: int | None = 1,
    errors: Errors = "raise",
) -> pa.Array | pa.ChunkedArray:
    """A list for each row: of tags for a list of tokens, and of tokens for a text.

    A text's token is a struct of `text`, `tag`, `start`, `end` and `sentence`. A null row or token
    stays null. `column` is an Array, which gives one if it fits 2 GB, or else a ChunkedArray or
    anything that exports one, such as a Polars Series. `layer` defaults to the model's first;
    several layers make each tag a struct. A row that is not UTF-8 is an error, or with
    `errors="null"` a null.
    """
    pipeline, chunked = pipeline_of(as_tagger(model, lang)), _as_chunked(column)
    if chunked.type == pa.null() and pipeline.segmenter is None:  # it could be either kind
        chunked = chunked.cast(pa.list_(pa.string()))
    holds_texts = _holds_texts(chunked.type)
    chunked = _valid_rows(chunked, errors)
    tag_rows = _tag_texts if holds_texts else _tag_token_lists
    tag_piece = partial(tag_rows, pipeline, layer or pipeline.layers[0])
    pieces = list(ordered_map(tag_piece, _pieces(chunked, holds_texts), count_threads(n_jobs)))
    is_one = isinstance(column, pa.Array) and sum(p.nbytes for p in pieces) < _MOST_ARRAY_BYTES
    return pa.concat_arrays(pieces) if is_one else pa.chunked_array(pieces)


def _tag_token_lists(pipeline: Pipeline, layer: Layer, rows: pa.Array) -> pa.Array:
    offsets = _offsets(pc.list_value_length(rows).fill_null(0).to_numpy())
    tokens = _plain_strings(rows.flatten())
    if not tokens.null_count:
        return _lists_like(rows, offsets, _tags(pipeline, layer, _batch(tokens, offsets)))
    # The sentence is tagged as if its null tokens were not there.
    is_valid = tokens.is_valid().to_numpy(zero_copy_only=False)
    before = _offsets(is_valid)
    tags = _tags(pipeline, layer, _batch(tokens.drop_null(), before[offsets]))
    return _lists_like(rows, offsets, tags.take(pa.array(before[:-1], mask=~is_valid)))


def _tag_texts(pipeline: Pipeline, layer: Layer, rows: pa.Array) -> pa.Array:
    texts = _batch(rows.fill_null(""), np.array([0, len(rows)]))
    segmented = pipeline.require_segmenter().segment_batch(texts)
    words, text_offsets = segmented.batch, segmented.text_offsets
    sentence_offsets = words.sentence_offsets()
    numbers = np.arange(len(words)) - text_offsets[:-1].repeat(np.diff(text_offsets))
    buffers = map(pa.py_buffer, write_buffers(words))
    fields = {
        "text": pa.LargeStringArray.from_buffers(words.n_tokens, *buffers).cast(pa.string()),
        "tag": _tags(pipeline, layer, words),
        "start": segmented.starts,
        "end": segmented.ends,
        "sentence": numbers.repeat(np.diff(sentence_offsets)),
    }
    tokens = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return _lists_like(rows, sentence_offsets[text_offsets], tokens)


def _as_chunked(column: Any) -> pa.ChunkedArray:
    if isinstance(column, pa.ChunkedArray):
        return column
    if isinstance(column, pa.Array):
        return pa.chunked_array([column])
    if hasattr(column, "__arrow_c_stream__"):
        return pa.chunked_array(column)
    if hasattr(column, "__arrow_c_array__"):
        return pa.chunked_array([pa.array(column)])
    raise TypeError(
        f"expected an Arrow column, not a {type(column).__name__}: make one with pyarrow.array()"
    )


def _valid_rows(column: pa.ChunkedArray, errors: Errors) -> pa.ChunkedArray:
    """The compiled code relies on valid UTF-8."""
    if errors not in ("raise", "null"):
        raise ValueError(f"errors must be 'raise' or 'null', not {errors!r}")
    chunks, first = [], 0
    for chunk in column.chunks:
        if not _is_valid(chunk):
            bad = list(_bad_rows(chunk, 0))
            if bad and errors == "raise":
                raise BadRowError(first + bad[0])
            chunk = chunk.take(
                pa.array(np.arange(len(chunk)), mask=np.isin(np.arange(len(chunk)), bad))
            )
        chunks.append(chunk)
        first += len(chunk)
    return pa.chunked_array(chunks, column.type)


class BadRowError(pa.ArrowInvalid):
    def __str__(self) -> str:
        return f"row {self.args[0]} is not valid UTF-8: mend it, or give errors='null'"


def _is_valid(rows: pa.Array) -> bool:
    strings = _plain_strings(rows.flatten() if isinstance(rows.type, _LISTS) else rows)
    try:
        strings.validate()
        # Arrow checks one string at a time, which is slow for tokens.
        if _bytes_of(strings)[1].max(initial=0) > 0x7F:
            strings.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _bad_rows(rows: pa.Array, first: int) -> Iterator[int]:
    if len(rows) == 1:
        yield first
        return
    middle = len(rows) // 2
    for half, offset in ((rows[:middle], 0), (rows[middle:], middle)):
        if not _is_valid(half):
            yield from _bad_rows(half, first + offset)


def _holds_texts(column_type: pa.DataType) -> bool:
    def is_string(kind: pa.DataType) -> bool:
        return (kind.value_type if pa.types.is_dictionary(kind) else kind) in _STRINGS

    if is_string(column_type):
        return True
    if isinstance(column_type, _LISTS) and is_string(column_type.value_type):
        return False
    raise TypeError(f"expected one column of texts or of lists of tokens, not {column_type}")


def _tags(pipeline: Pipeline, layer: Layer, batch: TokenBatch) -> pa.Array:
    if not isinstance(layer, str):
        names = pipeline.require_layers(layer)
        return pa.StructArray.from_arrays([_tags(pipeline, n, batch) for n in names], list(names))
    column = pipeline.column(batch, layer).compacted()
    kind = pa.array(pipeline.tag_set(layer) or [""]).type  # which no tokens would leave open
    return pa.array(column.tags, kind).take(column.ids)


def _pieces(column: pa.ChunkedArray, holds_texts: bool) -> Iterator[pa.Array]:
    # Even an empty column has one piece, which gives the result its type.
    for chunk in column.chunks or [pa.nulls(0, column.type)]:
        rows = _plain_strings(chunk) if holds_texts else chunk
        sizes = (pc.binary_length if holds_texts else pc.list_value_length)(rows)
        numbers = np.cumsum(sizes.fill_null(0).to_numpy() + 1, dtype=np.int64) // _PIECE_SIZE
        cuts = (np.flatnonzero(np.diff(numbers)) + 1).tolist()
        for start, stop in pairwise([0, *cuts, len(rows)]):
            yield rows[start:stop]


def _plain_strings(strings: pa.Array) -> pa.Array:
    """As `string` or `large_string`."""
    if pa.types.is_dictionary(strings.type):
        strings = _plain_strings(strings.dictionary).take(strings.indices)
    elif strings.type not in (pa.string(), pa.large_string()):
        # A cast allocates for all the rows before a slice too, and a copy has none before it.
        strings = pa.concat_arrays([strings]).cast(pa.large_string())
    return strings


def _batch(strings: pa.Array, sentence_offsets: NDArray[np.int64]) -> TokenBatch:
    offsets, data = _bytes_of(strings)
    return read_buffers(data, np.diff(offsets).astype(np.int64), np.diff(sentence_offsets))


def _bytes_of(strings: pa.Array) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """With the offsets of the strings, which need not start at 0."""
    offsets, data = np.zeros(1, np.int64), np.empty(0, np.uint8)
    if len(strings):
        _, offset_buffer, data_buffer = strings.buffers()
        offset_type = np.dtype(np.int32 if strings.type == pa.string() else np.int64)
        skipped = strings.offset * offset_type.itemsize
        offsets = np.frombuffer(offset_buffer, offset_type, len(strings) + 1, skipped)
        data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return offsets, data


def _offsets(lengths: NDArray[Any]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _lists_like(rows: pa.Array, offsets: NDArray[np.int64], values: pa.Array) -> pa.Array:
    nulls = rows.is_null() if rows.null_count else None
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values, mask=nulls)
