"""The output formats of `fasttag tag` with a row for each word, or for each span."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from fasttag._cli.escapes import for_spreadsheets
from fasttag._cli.passages import Passage
from fasttag._cli.targets import JsonLines, Target, as_json, by_document, field
from fasttag._cli.writer import Writer
from fasttag._text.batch import TokenBatch
from fasttag._text.spans import find_spans

_ROW_GROUP = 1 << 18


@dataclass(frozen=True, kw_only=True)
class TableTarget(Target):
    headings: list[str]
    """`id`, `sentence`, the word, its layers, and any of `start`, `end` and `confidence`."""


@dataclass(frozen=True, kw_only=True)
class Delimited(TableTarget):
    separator: str

    def render(self, passage: Passage) -> bytes:
        fields = [field(self.separator, c, spell=self._cells) for c in passage.columns.values()]
        ids = self._cells(["" if id is None else id for id in passage.ids])
        words = for_spreadsheets(passage.words, ord(self.separator))
        openings = by_document(passage, "{}" + self.separator, ids)
        return Writer(replace(passage, words=words), fields, openings=openings).rows(
            ord(self.separator)
        )

    def write(self, rendered: Iterable[bytes], stream: Any) -> None:
        header = self.separator.join(self._cells(self.headings)).encode() + b"\n"
        remaining = iter(rendered)
        super().write(chain([header + next(remaining, b"")], remaining), stream)

    def _cells(self, values: list[Any]) -> list[str]:
        return for_spreadsheets(TokenBatch([map(str, values)]), ord(self.separator)).to_lists()[0]


@dataclass(frozen=True, kw_only=True)
class Parquet(TableTarget):
    id_type: Any

    def render(self, passage: Passage) -> Any:
        import pyarrow as pa

        from fasttag.integrations._buffers import write_buffers

        words, lengths = passage.words, np.diff(passage.words.sentence_offsets())
        is_text = self.id_type == pa.string()
        ids = [id if id is None else str(id) for id in passage.ids] if is_text else passage.ids
        buffers = map(pa.py_buffer, write_buffers(words))
        columns = [
            pa.array(ids, self.id_type).take(passage.documents.repeat(lengths)),
            (passage.n_sentences_before + np.cumsum(passage.has_words)).repeat(lengths),
            pa.LargeStringArray.from_buffers(words.n_tokens, *buffers).cast(pa.string()),
            *(
                pa.array(map(str, c.tags), pa.string()).take(c.ids)
                for c in passage.columns.values()
            ),
        ]
        if passage.starts is not None and passage.ends is not None:
            origins = passage.origins().repeat(lengths)
            columns += [passage.starts - origins, passage.ends - origins]
        if passage.confidences is not None:
            columns.append(passage.confidences)
        return pa.table(columns, schema=self._schema())

    def write(self, rendered: Iterable[Any], stream: Any) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        waiting, n_rows = [], 0
        repeated = self.headings[: 3 + len(self._layers())]
        with pq.ParquetWriter(
            stream, self._schema(), use_dictionary=repeated, write_statistics=False
        ) as writer:
            for table in rendered:
                waiting.append(table)
                if (n_rows := n_rows + len(table)) >= _ROW_GROUP:
                    writer.write_table(pa.concat_tables(waiting))
                    waiting, n_rows = [], 0
            if n_rows:
                writer.write_table(pa.concat_tables(waiting))

    def _layers(self) -> list[str]:
        return [name for name in self.headings[3:] if name not in ("start", "end", "confidence")]

    def _schema(self) -> Any:
        import pyarrow as pa

        types = {"id": self.id_type, "confidence": pa.float64()}
        types |= dict.fromkeys(("sentence", "start", "end"), pa.int64())
        return pa.schema([(name, types.get(name, pa.string())) for name in self.headings])


class SpanLines(JsonLines):
    def render(self, passage: Passage) -> bytes:
        openings, (labels,) = self.openings(passage), passage.columns.values()
        lengths = np.diff(passage.words.sentence_offsets())
        numbers = (passage.n_sentences_before + np.cumsum(passage.has_words)).repeat(lengths)
        documents = passage.documents.repeat(lengths) * self.has_ids
        places = [""] * passage.words.n_tokens
        if passage.starts is not None and passage.ends is not None:
            origins = passage.origins().repeat(lengths)
            edges = ((own - origins).tolist() for own in (passage.starts, passage.ends))
            places = list(map(',"start":{},"end":{}'.format, *edges))
        texts = as_json(list(chain(*passage.words.to_lists())))
        rows = (
            [openings[i] for i in documents.tolist()],
            numbers.tolist(),
            texts,
            as_json(labels.to_list()),
            places,
        )
        return "".join(map('{}"sentence":{},"text":{},"label":{}{}}}\n'.format, *rows)).encode()


def as_spans(passage: Passage) -> Passage:
    """With the spans of its one layer in place of its words."""
    (column,), offsets = passage.columns.values(), passage.words.sentence_offsets()
    spans = find_spans(column, offsets)
    if passage.text is None or passage.starts is None or passage.ends is None:
        words, starts, ends = list(chain(*passage.words.to_lists())), None, None
        edges = zip(spans.starts.tolist(), spans.stops.tolist(), strict=True)
        texts = [" ".join(words[start:stop]) for start, stop in edges]
    else:
        text, starts, ends = (
            passage.text,
            passage.starts[spans.starts],
            passage.ends[spans.stops - 1],
        )
        texts = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    bounds = np.searchsorted(spans.starts, offsets).tolist()
    batch = TokenBatch(texts[first:stop] for first, stop in pairwise(bounds))
    return replace(passage, words=batch, starts=starts, ends=ends, columns={"label": spans.kinds})
