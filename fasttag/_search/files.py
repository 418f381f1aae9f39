"""Search files as a stream of passages, for a concordance or for counts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from fasttag._core.checks import count_threads
from fasttag._io.passages import Passage, map_passages, number_sentences, tag_passage
from fasttag._io.routing import Router
from fasttag._io.rows import as_list, as_text
from fasttag._io.tagged_input import TaggedInput
from fasttag._io.tagging import Watcher
from fasttag._io.text_files import OnError
from fasttag._io.writer import span_slices
from fasttag._pipeline.pipeline import Pipeline
from fasttag._search.conditions import WORD
from fasttag._search.counting import Items, compare
from fasttag._search.fitting import Tagset
from fasttag._search.matcher import ItemTally, contexts
from fasttag._search.query import Found, Query, find
from fasttag._text.batch import Column, Spans, TokenBatch
from fasttag._text.layers import FULL_NAME, LEMMA, NAMES_LAYER
from fasttag.doc import Analysis

_N_ROWS = 1 << 13

Results = Iterable[tuple[Passage, Found]]


def search_files(
    source: TaggedInput,
    query: Query | None,
    model: Pipeline | Router,
    *,
    by: str = WORD,
    n_jobs: int,
    on_error: OnError,
    watch: Watcher,
) -> Results:
    """Return each passage with its matches, lazily. Only the query's layers and `by` are run."""
    default = model.english if isinstance(model, Router) else model

    def source_of(by: str, tagset: Tagset) -> str:
        return NAMES_LAYER if by == FULL_NAME and by not in tagset.layers else by

    def needs(tagset: Tagset) -> list[str]:
        layers = list(query.program_for(tagset).layers if query else ())
        if (layer := tagset.name_of(source_of(by, tagset))) != WORD:
            layers += [layer] if layer in tagset.given else default.require_layers(layer)
        return layers

    def tag(passage: Passage, pipeline: Pipeline) -> Passage:
        if not passage.words.is_raw_text:  # so that a tagged file gives what its text would
            passage.join_sentences()
        given = passage.columns
        passage.given_layers = tuple(given)
        layers = needs(Tagset(default.runner, passage.given_layers))
        if by == LEMMA and LEMMA not in given and "upos" in default.layers:
            layers.append("upos")  # which tells the proper nouns, and is worked out anyway
        return tag_passage(passage, pipeline, {layer: layer for layer in (*given, *layers)})

    def match(passage: Passage) -> tuple[Passage, Found]:
        passage.join_sentences()  # once more, if it was merged from several languages
        analysis = Analysis.of_batch(passage.words, passage.columns)
        if spacing := passage.spacing():
            analysis.words.set_offsets(*spacing)
        tagset = Tagset(default.runner, passage.given_layers)
        return passage, find(query, by, analysis, 0, len(passage.words), tagset)

    if source.kind in ("text", "tokens"):
        needs(Tagset(default.runner, ()))  # before anything is read or written
    n_threads = 1 if source.is_interactive else count_threads(n_jobs)
    counted = source_of(by, Tagset(default.runner, ()))
    source.wanted = {*(query.layers if query else ()), counted} - {WORD, "s"}
    passages = source.passages(default, on_error)
    if isinstance(model, Router):
        return map(match, watch(model.tag_passages(source, passages, tag, n_threads)))
    tagged = map_passages(lambda x: tag(source.find_words(x, model), model), passages, n_threads)
    return map(match, watch(number_sentences(tagged)))


def concordance(passage: Passage, found: Found, n_context: int) -> list[Any]:
    """Return the columns id, those kept, sentence, left, match, right, start, end and each capture.

    The context is `n_context` tokens on each side, within the sentence, and on one line.
    """

    def texts(spans: Spans, *, on_one_line: bool = False) -> TokenBatch:
        if passage.text is None or passage.starts is None or passage.ends is None:
            return found.analysis.spell(spans, WORD)
        return span_slices(passage.text, passage.starts, passage.ends, spans, on_one_line)

    matches = found.matches
    sentences = np.arange(len(passage.words)).repeat(np.diff(matches.sentence_offsets()))
    documents = passage.documents[sentences]
    places: list[Any] = [[None] * len(matches)] * 2
    if passage.starts is not None and passage.ends is not None:
        origins = passage.origins()[sentences]
        places = [
            passage.starts[matches.starts] - origins,
            passage.ends[matches.stops - 1] - origins,
        ]
    left, right = contexts(matches, found.sentences, n_context)
    return [
        *(Column(documents, values) for values in passage.document_columns()),
        passage.sentence_numbers()[sentences],
        texts(left, on_one_line=True),
        texts(matches),
        texts(right, on_one_line=True),
        *places,
        *(
            texts(x) if (x.starts < x.stops).all() else [text or None for text in as_list(texts(x))]
            for x in found.captures.values()
        ),
    ]


@dataclass
class Frequencies:
    """The counts of a group's items, and the number of tokens that they were found among."""

    tally: ItemTally = field(default_factory=ItemTally)
    n_tokens: int = 0

    def commonest(self, top: int | None) -> Iterator[list[Any]]:
        """Yield batches of the columns item and count, and documents if those were counted."""
        counts, documents = self.tally.counts(), self.tally.document_counts()
        ranking = np.argsort(-counts, kind="stable")[:top]
        for order in np.split(ranking, range(_N_ROWS, len(ranking), _N_ROWS)):
            more = [documents[order]] if len(documents) else []
            yield [self.tally.texts(order), counts[order], *more]


def count_groups(
    results: Results, items: Items, group_column: str | None, *, counts_documents: bool
) -> dict[str, Frequencies]:
    """Count the items for each value of `group_column`, or else in one group named ""."""
    groups: defaultdict[str, Frequencies] = defaultdict(Frequencies)
    for passage, found in results:
        texts, offsets = items.texts_in(found), passage.words.sentence_offsets().tolist()
        edges = [0, len(passage.words)]
        if counts_documents or group_column is not None:
            edges = passage.document_offsets().tolist()
        for i, (first, stop) in enumerate(pairwise(edges)):
            group = groups[
                "" if group_column is None else as_text(passage.kept[group_column][i]).strip()
            ]
            document = (passage.file_number << 40) + passage.first_row + i
            group.tally.add(texts, first, stop, document if counts_documents else None)
            group.n_tokens += offsets[stop] - offsets[first]
    return {name: group for name, group in groups.items() if group.n_tokens}


def key_items(groups: dict[str, Frequencies], top: int | None) -> Iterator[list[Any]]:
    """Yield each group's columns: item, count, group, per million, log ratio, G² and any documents.

    The scores are of a group against the rest. Its overused items come first, by falling G², and
    its most underused one last.
    """
    everywhere: defaultdict[str, int] = defaultdict(int)
    for group in groups.values():
        for item, n in zip(group.tally.items, group.tally.counts().tolist(), strict=True):
            everywhere[item] += n
    n_tokens = sum(group.n_tokens for group in groups.values())
    for name, group in groups.items():
        inside, documents = group.tally.counts(), group.tally.document_counts()
        outside = np.array([everywhere[item] for item in group.tally.items], np.int64) - inside
        sizes = np.array([group.n_tokens, n_tokens - group.n_tokens])
        log_ratios, g2 = compare(np.array([inside, outside]), sizes)
        is_overused = inside / sizes[0] >= outside / sizes[1]
        order = np.argsort(np.where(is_overused, -g2, g2), kind="stable")[:top]
        scores = (x[order].round(4) for x in (1e6 * inside / group.n_tokens, log_ratios, g2))
        more = [documents[order]] if len(documents) else []
        yield [group.tally.texts(order), inside[order], [name] * len(order), *scores, *more]
