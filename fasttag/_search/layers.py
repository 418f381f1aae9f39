"""The layers that a search reads: where they come from, and whether the model has them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from fasttag._batches.batch import Column, Spans, TokenBatch, are_span_tags, find_spans
from fasttag._pipeline.runner import Runner
from fasttag._search.conditions import WORD, Condition
from fasttag.doc import Sentence, analysed_part

_MAX_LISTED = 20


@dataclass(frozen=True)
class BatchLayers:
    """The columns and spans of a batch that belongs to no `Doc`, with an `Analysis`'s methods."""

    batch: TokenBatch
    column: Callable[[str], Column]

    def spans(self, layer: str) -> Spans:
        column = self.column(layer)
        if not are_span_tags(column.tags):
            raise ValueError(_no_spans(layer))
        return find_spans(column, self.batch.sentence_offsets())


@dataclass(slots=True)
class Stretch:
    """The sentences of a batch from `first` to `stop`, which are to be searched."""

    batch: TokenBatch
    layers: Any
    first: int
    stop: int
    runner: Runner | None = None
    """The model that gives its layers, if that is known."""
    sentence: Sentence | None = None
    """The sentence that the batch was copied from, if it had no batch of its own."""


def stretches_of(text: object) -> list[Stretch]:
    """Return one stretch for a Doc or Sentence, or one for each sentence if it was edited."""
    if part := analysed_part(text):
        analysis, runner, first, stop = part
        return [Stretch(analysis.words.batch, analysis, first, stop, runner)]
    if isinstance(text, Sentence):
        batch = TokenBatch([[token.text for token in text]])
        layers = BatchLayers(batch, lambda name: Column.of(token.layer(name) for token in text))
        return [Stretch(batch, layers, 0, 1, sentence=text)]
    if isinstance(text, list) and all(isinstance(item, Sentence) for item in text):
        return [stretch for sentence in text for stretch in stretches_of(sentence)]
    raise TypeError(f"expected a Doc or Sentence, as tag_text() gives, not {type(text).__name__}")


def problem_with(condition: Condition, runner: Runner) -> str | None:
    """Return the reason why the model can never meet this condition, or None if it can."""
    layer = condition.layer
    if layer == WORD:
        return _no_spans(layer) if condition.is_on_spans else None
    if layer not in runner.stages:
        return f"this model has no layer {layer!r}; it has {', '.join([WORD, *runner.stages])}"
    if condition.is_on_spans and not runner.has_spans(layer):
        return _no_spans(layer)
    if not (values := condition.plain_values()) or not (tags := _tags_of(runner, layer)):
        return None
    if condition.is_on_spans:
        tags = sorted({tag.partition("-")[2] for tag in tags} - {""})
    normalise = str.casefold if condition.ignores_case else str
    known = set(map(normalise, tags))
    for value in (value for value in values if normalise(value) not in known):
        problem = f"this model never gives {value!r} in {layer}; {_suggestion(value, tags)}"
        for other in (name for name in runner.stages if value in _tags_of(runner, name)):
            return f'{problem}. Did you mean [{other}="{value}"]?'
        if any(value in tag.split("|") for tag in tags):
            return f'{problem}. Did you mean [{layer}=".*{value}.*"]?'
        return problem
    return None


def _tags_of(runner: Runner, layer: str) -> list[str]:
    return list(map(str, runner.stage_of(layer).tag_set(layer) or ()))


def _suggestion(value: str, tags: Iterable[str]) -> str:
    by_key = {tag.casefold(): tag for tag in sorted(tags)}
    if near := get_close_matches(value.casefold(), by_key, cutoff=0.6):
        return f"the nearest: {', '.join(by_key[key] for key in near)}"
    listed = list(by_key.values())
    return f"it gives {', '.join(listed[:_MAX_LISTED])}{' …' if listed[_MAX_LISTED:] else ''}"


def _no_spans(layer: str) -> str:
    return f"the layer {layer!r} has no spans: its tags are not BIO or BIOES"
