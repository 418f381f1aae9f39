"""Make the table of `tag_table`: a row for each word, or for each span."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fasttag._batches.batch import Column, TokenBatch, layer_names
from fasttag._formats.layers import LEMMA
from fasttag._languages.routing import AUTO, Part, by_language
from fasttag._taggers.interface import Pipeline, pipeline_of
from fasttag._threads import ordered_map
from fasttag.integrations._arrow_columns import POOL, offsets_of, plain_strings, to_batch
from fasttag.integrations._buffers import repeated, take_buffers
from fasttag.integrations._models import Model, as_tagger

if TYPE_CHECKING:
    from fasttag._segmenter.segmented import Segmented


@dataclass(frozen=True)
class TableMaker:
    pipeline: Pipeline
    layers: tuple[str, ...]
    of_spans: bool
    is_auto: bool
    line_sentences: bool

    @classmethod
    def of(
        cls,
        model: Model,
        lang: str | None,
        layers: str | Sequence[str] | None,
        spans: str | None,
        line_sentences: bool,
    ) -> TableMaker:
        if spans is not None and layers is not None:
            raise ValueError("give layers or spans, not both")
        is_auto = lang == AUTO and model is None
        pipeline = pipeline_of(as_tagger(model, None if is_auto else lang))
        names = pipeline.require_layers(layer_names(spans or layers or pipeline.layers[0]))
        fixed = {"id", "sentence", "word", "start", "end", "lang"}
        if spans is None and len(fixed.union(names)) < len(fixed) + len(names):
            raise ValueError(f"a layer has the name of another column, among {', '.join(names)}")
        return cls(pipeline, names, spans is not None, is_auto, line_sentences)

    def table(self, pieces: Iterator[pa.Array], are_texts: bool, n_threads: int) -> pa.Table:
        if self.is_auto and not are_texts:
            raise ValueError("lang='auto' needs texts, not lists of tokens")

        def numbered() -> Iterator[tuple[int, pa.Array]]:
            first_id = 0
            for rows in pieces:
                yield first_id, rows
                first_id += len(rows)

        tables, n_sentences = [], 0
        tag = self._tag_texts if are_texts else self._tag_token_lists
        for table, n_own in ordered_map(tag, numbered(), n_threads):
            for numbers in filter(len, table["sentence"].chunks):  # in place, to spare fresh pages
                np.frombuffer(numbers.buffers()[1], np.int64)[:] += n_sentences
            tables.append(table)
            n_sentences += n_own
        return pa.concat_tables(tables)

    def _tag_texts(self, piece: tuple[int, pa.Array]) -> tuple[pa.Table, int]:
        """Return a piece's table, with sentences counted from 1, and the number of sentences."""
        first_id, rows = piece
        texts = to_batch(rows.fill_null("") if rows.null_count else rows, np.array([0, len(rows)]))
        if self.is_auto:
            parts = by_language(texts, line_sentences=self.line_sentences)
        else:
            words = self.pipeline.segment(texts, line_sentences=self.line_sentences)
            parts = [Part(None, self.pipeline, np.arange(len(rows)), words)]
        n_sentences = np.zeros(len(rows), np.int64)
        for part in parts:
            n_sentences[part.texts] = np.diff(part.words.text_offsets)
        firsts, tables = offsets_of(n_sentences), []
        for part in parts:
            counts, words = n_sentences[part.texts], part.words
            shifts = (firsts[part.texts] - words.text_offsets[:-1]).repeat(counts)
            numbers = 1 + shifts + np.arange(len(words.batch))
            ids = (first_id + part.texts).repeat(counts)
            table = self._rows(part.pipeline, words.batch, words, ids, numbers)
            if self.is_auto:
                table = table.add_column(1, "lang", pa.repeat(pa.scalar(part.lang), len(table)))
            tables.append(table)
        table = tables[0] if len(tables) == 1 else pa.concat_tables(tables).sort_by("id")
        return table, int(firsts[-1])

    def _tag_token_lists(self, piece: tuple[int, pa.Array]) -> tuple[pa.Table, int]:
        first_id, rows = piece
        offsets = offsets_of(pc.list_value_length(rows).fill_null(0).to_numpy())
        tokens = plain_strings(rows.flatten())
        offsets = offsets_of(tokens.is_valid().to_numpy(zero_copy_only=False))[offsets]
        numbers = offsets_of(np.diff(offsets) > 0)
        batch, ids = to_batch(tokens.drop_null(), offsets), first_id + np.arange(len(rows))
        return self._rows(self.pipeline, batch, None, ids, numbers[1:]), int(numbers[-1])

    def _rows(
        self,
        pipeline: Pipeline,
        batch: TokenBatch,
        words: Segmented | None,
        ids: NDArray[Any],
        numbers: NDArray[Any],
    ) -> pa.Table:
        """`ids` and `numbers` have an item for each sentence."""
        columns: dict[str, Any]
        first: Any = slice(None)
        last: Any = slice(None)
        if self.of_spans:
            spans = pipeline.spans(batch, self.layers[0])
            offsets, first, last = spans.sentence_offsets(), spans.starts, spans.stops - 1
            texts = _joined(batch, first, last) if words is None else words.span_texts(spans)
            columns = {"text": word_array(texts), "label": _string_array(spans.kinds)}
        else:
            offsets = batch.sentence_offsets()
            layers = {name: layer_array(pipeline, name, batch) for name in self.layers}
            columns = {"word": word_array(batch), **layers}
        if words is not None:
            columns |= {"start": words.starts[first], "end": words.ends[last]}
        lengths = np.diff(offsets)
        places = {"id": repeated(ids, lengths), "sentence": repeated(numbers, lengths)}
        return pa.table(places | columns)


def word_array(batch: TokenBatch) -> pa.Array:
    return _taken(batch, None)


def layer_array(pipeline: Pipeline, layer: str, batch: TokenBatch) -> pa.Array:
    if layer == LEMMA and (lemmas := pipeline.runner.spelled(batch, layer)) is not None:
        return word_array(lemmas)
    column = pipeline.column(batch, layer)
    if layer == LEMMA or all(isinstance(tag, str) for tag in column.tags):
        return _string_array(column)
    return pa.array(column.tags).take(column.ids)


def _string_array(column: Column) -> pa.Array:
    return _taken(TokenBatch([column.tags]), column)


def _taken(strings: TokenBatch, column: Column | None) -> pa.Array:
    n_rows = strings.n_tokens if column is None else len(column)
    allocate = partial(pa.allocate_buffer, memory_pool=POOL)
    return pa.StringArray.from_buffers(n_rows, *take_buffers(strings, column, allocate))


def _joined(batch: TokenBatch, firsts: NDArray[Any], lasts: NDArray[Any]) -> TokenBatch:
    edges = zip(firsts.tolist(), (lasts + 1).tolist(), strict=True)
    return TokenBatch([[" ".join(map(batch.word, range(*edge))) for edge in edges]])
