"""The output formats with a row for each word, or for each span."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from fasttag._batches.batch import TokenBatch, find_spans
from fasttag._files.escapes import for_spreadsheets
from fasttag._files.passages import Passage
from fasttag._files.reading import Input
from fasttag._files.rows import SEPARATORS, arrow_array, delimited_rows, write_parquet
from fasttag._files.targets import (
    JsonObjects,
    Target,
    as_json_strings,
    by_document,
    document_values,
    tag_field,
)
from fasttag._files.writer import Writer
from fasttag._formats.tables import fold_name, import_pyarrow, parquet_file
from fasttag._threads import built_once
from fasttag.integrations._buffers import write_buffers

_NUMBERS = {"sentence": "int64", "start": "int64", "end": "int64", "confidence": "double"}


class TableTarget(Target):
    """The base of the formats that have a header of column names."""

    def headings(self) -> list[str]:
        names = ["sentence", *(["text", "label"] if self.writes_spans else ["word", *self.layers])]
        if self.source.kind in ("text", "tokens"):
            names += ["start", "end"]
        if self.has_confidences:
            names.append("confidence")
        names = ["id", *self.kept_names(names), *names]
        if len(set(names)) < len(names):
            raise ValueError(f"two columns would have one name, among {', '.join(names)}")
        return names


class Delimited(TableTarget):
    """CSV or TSV, with a header and a row for each word or span."""

    def render(self, passage: Passage) -> bytes:
        mark = SEPARATORS[self.format]

        def as_cells(tags: list[Any]) -> list[str]:
            return for_spreadsheets(TokenBatch([map(str, tags)]), ord(mark)).to_lists()[0]

        fields = [tag_field(mark, column, escape=as_cells) for column in passage.columns.values()]
        openings = by_document(passage, delimited_rows(document_values(passage), mark, mark))
        guarded = replace(passage, words=for_spreadsheets(passage.words, ord(mark)))
        return Writer(guarded, fields, (), openings).rows(ord(mark))

    def write(self, rendered: Iterable[bytes], stream: Any) -> None:
        (header,) = delimited_rows([self.headings()], SEPARATORS[self.format], "\n")
        remaining = iter(rendered)  # a fault in the first passage comes before any output
        super().write(chain([header.encode() + next(remaining, b"")], remaining), stream)


class Parquet(TableTarget):
    @built_once
    def schema(self) -> Any:
        types = [*document_types(self.source)]
        types += [_NUMBERS.get(name, "string") for name in self.headings()[len(types) :]]
        return import_pyarrow().schema(zip(self.headings(), types, strict=True))

    def render(self, passage: Passage) -> list[Any]:
        pa, words = import_pyarrow(), passage.words
        lengths = np.diff(words.sentence_offsets())
        documents = passage.documents.repeat(lengths)
        of_documents = map(arrow_array, passage.document_columns(), self.schema.types)
        buffers = map(pa.py_buffer, write_buffers(words))
        columns = [
            *(values.take(documents) for values in of_documents),
            passage.sentence_numbers().repeat(lengths),
            pa.LargeStringArray.from_buffers(words.n_tokens, *buffers).cast(pa.string()),
            *(pa.array(map(str, c.tags), "string").take(c.ids) for c in passage.columns.values()),
        ]
        if passage.starts is not None and passage.ends is not None:
            origins = passage.origins().repeat(lengths)
            columns += [passage.starts - origins, passage.ends - origins]
        return columns if passage.confidences is None else [*columns, passage.confidences]

    def write(self, rendered: Iterable[Any], stream: Any) -> None:
        write_parquet(rendered, self.schema, stream)


class JsonSpans(JsonObjects):
    """JSON with an object for each span."""

    def render(self, passage: Passage) -> bytes:
        openings = self.openings(passage, ["sentence", "text", "label", "start", "end"])
        lengths = np.diff(passage.words.sentence_offsets())
        places = [""] * passage.words.n_tokens
        if passage.starts is not None and passage.ends is not None:
            origins = passage.origins().repeat(lengths)
            edges = ((edge - origins).tolist() for edge in (passage.starts, passage.ends))
            places = list(map(',"start":{},"end":{}'.format, *edges))
        rows = (
            [openings[i] for i in passage.documents.repeat(lengths).tolist()],
            passage.sentence_numbers().repeat(lengths).tolist(),
            as_json_strings(list(chain(*passage.words.to_lists()))),
            as_json_strings(passage.columns["label"].to_list()),
            places,
        )
        return "".join(map('{}"sentence":{},"text":{},"label":{}{}}}\n'.format, *rows)).encode()


def document_types(source: Input) -> list[Any]:
    """Return the Arrow types of the id and the kept columns.

    A column keeps its type if all the inputs are Parquet and agree on it. Otherwise it is a string.
    """
    pa, names = import_pyarrow(), [source.id_column, *source.keep_columns]
    found: list[set[Any]] = [set() for _ in names]
    without_views = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}
    for file in source.files:
        types = {}
        if file.format == "parquet":
            with parquet_file(file.path) as parquet:
                types = {fold_name(x.name): x.type for x in parquet.schema_arrow}
                types |= {x.name: x.type for x in parquet.schema_arrow}
        for name, column_types in zip(map(str, names), found, strict=True):
            type = types.get(name, types.get(fold_name(name), pa.string()))
            type = type.value_type if pa.types.is_dictionary(type) else type
            column_types.add(without_views.get(type, type))
    if source.id_column is None:
        found[0] = {pa.int64() if source.is_table and len(source.files) == 1 else pa.string()}
    return [types.pop() if len(types) == 1 else pa.string() for types in found]


def as_spans(passage: Passage) -> Passage:
    """Return the passage with the spans of its one layer in place of its words."""
    (column,), offsets = passage.columns.values(), passage.words.sentence_offsets()
    spans = find_spans(column, offsets)
    if passage.text is None or passage.starts is None or passage.ends is None:
        words, starts, ends = list(chain(*passage.words.to_lists())), None, None
        edges = zip(spans.starts.tolist(), spans.stops.tolist(), strict=True)
        texts = [" ".join(words[start:stop]) for start, stop in edges]
    else:
        starts, ends = passage.starts[spans.starts], passage.ends[spans.stops - 1]
        edges = zip(starts.tolist(), ends.tolist(), strict=True)
        texts = [passage.text[start:end] for start, end in edges]
    bounds = np.searchsorted(spans.starts, offsets).tolist()
    batch = TokenBatch(texts[first:stop] for first, stop in pairwise(bounds))
    return replace(passage, words=batch, starts=starts, ends=ends, columns={"label": spans.kinds})
