"""Noun chunks and entities in spaCy's documents.

spaCy derives noun chunks from a parse, and has no place to keep them. Ours are kept in
`Doc.user_data` with a hash of the text. A document that was cut from another, joined from several
or stored without its user data has no entry with its hash, so its chunks are found again.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import accumulate, islice, pairwise
from typing import Any

from spacy.attrs import ENT_IOB, IDX
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.tokens import Doc, Span
from spacy.tokens.doc import pickle_doc  # type: ignore[attr-defined]

from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.batch import Spans, TokenBatch, overlaid
from fasttag._text.layers import NOUN_PHRASES
from fasttag._text.segmenter.segmented import Segmented

Offsets = Sequence[tuple[int, int, str]]
"""The start, end and label of each span, in characters, which no merging of tokens changes."""

# `Doc.from_docs` warns of any key that does not have the form of an extension's.
_CHUNKS: Any = ("._.", "fasttag_noun_chunks", 0, None)
_UNHASHED_CHUNKS = "fasttag_noun_chunks"  # in documents that earlier releases stored
_SPACY_LABELS = {"PER": "PERSON", "LOC": "GPE"}
_IN_ENTITY = (1, 3)  # I and B. A blocked token is B, with no label


class TaggedDoc(Doc):
    """A document that our tokenizer made. Its sentences list their chunks in linear time."""

    name_offsets: Offsets
    """The names that the tokenizer found, until the component `ner` takes them."""

    @property
    def sents(self) -> Iterator[Span]:
        chunks = lru_cache(1)(lambda n_tokens: list(self.noun_chunks_iterator(self)))  # type: ignore[attr-defined]
        for span in super().sents:
            sentence = _Sentence(self, span.start, span.end)
            sentence.chunks_of_doc = chunks
            yield sentence

    def to_dict(self, *, exclude: Any = ()) -> Any:
        # spaCy would warn that the hook for `chunk.root` is lost, but reading chunks restores it.
        return super().to_dict(exclude=[*exclude, "user_hooks"])

    def __reduce__(self) -> Any:
        return pickle_doc(self)


class _Sentence(Span):
    """A sentence that finds its chunks by bisection, without listing the whole document's."""

    chunks_of_doc: Callable[[int], list[tuple[int, int, str]]]

    @property
    def noun_chunks(self) -> Iterator[Span]:
        chunks = self.chunks_of_doc(len(self.doc))  # a new length means that tokens were merged
        inside = chunks[bisect_left(chunks, (self.start,)) : bisect_left(chunks, (self.end,))]
        return iter([Span(self.doc, *chunk) for chunk in inside if chunk[1] <= self.end])


def keep_chunks(doc: Doc, text: str, offsets: Offsets) -> None:
    doc.user_data[_CHUNKS] = hash_string(text), tuple(offsets)


def noun_chunks(doc: Doc, pipeline: Pipeline | None) -> Iterator[tuple[int, int, str]]:
    """Return the chunks as ranges of tokens. The pipeline finds any that were not kept."""
    text = doc.text
    if doc.user_data.get(_CHUNKS, [None])[0] == hash_string(text):
        offsets = doc.user_data[_CHUNKS][1]
    elif pipeline is not None:
        keep_chunks(doc, text, offsets := next(_find_in_docs(pipeline, [doc], chunk_spans)))
    elif _UNHASHED_CHUNKS in doc.user_data:
        offsets = [(start, end, "NP") for start, end in doc.user_data[_UNHASHED_CHUNKS]]
    else:
        raise ValueError(
            "this document has no noun chunks, and a pickled vocabulary has no model to find "
            "them: use Doc(nlp.vocab).from_bytes(doc.to_bytes())"
        )
    return _token_ranges(doc, offsets)


def set_entities(docs: list[Doc], pipeline: Pipeline) -> None:
    """Add the model's entities to `doc.ents`, around any that are there and any blocked tokens."""
    if not pipeline.entity_layers:
        return
    known = [getattr(doc, "__dict__", {}).pop("name_offsets", None) for doc in docs]
    unsearched = [doc for doc, offsets in zip(docs, known, strict=True) if offsets is None]
    found = _find_in_docs(pipeline, unsearched, entity_spans)
    for doc, offsets in zip(docs, known, strict=True):
        is_taken = [iob in _IN_ENTITY for iob in doc.to_array([ENT_IOB]).ravel().tolist()]
        entities = [
            Span(doc, start, stop, label)
            for start, stop, label in _token_ranges(
                doc, next(found) if offsets is None else offsets
            )
            if not any(is_taken[start:stop])
        ]
        if not any(is_taken):
            doc.set_ents(entities)
            continue
        doc.set_ents(entities, default="unmodified")
        outside = [doc[token.i : token.i + 1] for token in doc if not token.ent_iob]
        doc.set_ents([], outside=outside, default="unmodified")


def entity_labels(pipeline: Pipeline) -> tuple[str, ...]:
    tags = (
        (layer, tag) for layer in pipeline.entity_layers for tag in pipeline.tag_set(layer) or ()
    )
    return tuple(sorted({_spacy_label(pipeline, x, tag[2:]) for x, tag in tags if tag != "O"}))


def entity_spans(pipeline: Pipeline, batch: TokenBatch) -> Spans:
    """Return the spans of every layer of entities, with spaCy's labels."""
    layers = ((layer, pipeline.spans(batch, layer)) for layer in pipeline.entity_layers)
    return reduce(
        overlaid,
        (
            x.with_labels([_spacy_label(pipeline, name, k) for k in x.kinds.tags])
            for name, x in layers
        ),
    )


def chunk_spans(pipeline: Pipeline, batch: TokenBatch) -> Spans:
    return pipeline.spans(batch, NOUN_PHRASES)


def span_offsets(words: Segmented, spans: Spans, text_offsets: Any) -> Iterator[Offsets]:
    """Yield the spans of each of the texts that were segmented into `words`."""
    starts, ends = words.starts[spans.starts].tolist(), words.ends[spans.stops - 1].tolist()
    offsets = list(zip(starts, ends, spans.kinds.to_list(), strict=True))
    bounds = spans.sentence_offsets()[text_offsets].tolist()
    return (offsets[first:stop] for first, stop in pairwise(bounds))


def _spacy_label(pipeline: Pipeline, layer: str, kind: str) -> str:
    """Return spaCy's label for a kind of span. A span of no kind gets its layer's name."""
    return _SPACY_LABELS.get(kind, kind) if layer in pipeline.bundled_layers else kind or layer


def _find_in_docs(
    pipeline: Pipeline, docs: list[Doc], find: Callable[[Pipeline, TokenBatch], Spans]
) -> Iterator[Offsets]:
    """Yield each document's spans by tagging its text, within any sentences set elsewhere."""
    parts = [
        [*doc.sents]
        if type(doc) is not TaggedDoc and doc.has_annotation("SENT_START")
        else [doc[:]]
        for doc in docs
    ]
    words = pipeline.segment(TokenBatch([[span.text for spans in parts for span in spans]]))
    part_offsets = words.text_offsets
    words.batch.set_texts(part_offsets[[*accumulate(map(len, parts), initial=0)]].tolist())
    found = span_offsets(words, find(pipeline, words.batch), part_offsets)
    for spans in parts:
        yield [
            (span.start_char + start, span.start_char + end, label)
            for span, offsets in zip(spans, islice(found, len(spans)), strict=True)
            for start, end, label in offsets
        ]


def _token_ranges(doc: Doc, offsets: Offsets) -> Iterator[tuple[int, int, str]]:
    """Widen spans to whole tokens. Of two that share a token, the first is kept."""
    token_starts = doc.to_array([IDX]).ravel().tolist()  # faster than `char_span` for each
    last_stop = 0
    for start, end, label in offsets:
        first, stop = bisect_right(token_starts, start) - 1, bisect_left(token_starts, end)
        if last_stop <= first < stop:
            last_stop = stop
            yield first, stop, label
