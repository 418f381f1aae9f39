"""Choose which of a model's layers to write, score or train, and name them as a file does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fasttag._io.corpora.conllu import COLUMNS
from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.batch import are_span_tags
from fasttag._text.layers import LEMMA, NOUN_PHRASES, UNIVERSAL_TAGS, UNNAMED_LAYER, VALUES

if TYPE_CHECKING:
    from fasttag._io.corpora.corpus import CorpusFiles


def added_layers(pipeline: Pipeline) -> tuple[str, ...]:
    """Return the later layers that are neither bundled nor among a treebank's usual ones."""
    usual = (*COLUMNS, NOUN_PHRASES, *pipeline.bundled_layers)
    return tuple(layer for layer in pipeline.derived_layers if layer not in usual)


def match_layers(pipeline: Pipeline, chosen: Sequence[str] | None, format: str) -> dict[str, str]:
    """Return the model's layers to use, each with its name in a file of this format.

    By default they are the layers that a user added, or else the first. Formats that are made for
    several layers get those of the first stage too.
    """
    first, derived, added = pipeline.layers, pipeline.derived_layers, added_layers(pipeline)
    is_treebank = format in ("conllu", "conllx")
    if first == (UNNAMED_LAYER,):
        # Trained on plain strings, so it does not know which column they came from.
        if chosen and len(set(chosen) - set(derived)) == 1:
            return {name if name in derived else UNNAMED_LAYER: name for name in chosen}
        if not chosen and is_treebank:
            is_universal = UNIVERSAL_TAGS.issuperset(pipeline.tag_set(UNNAMED_LAYER) or ())
            return {UNNAMED_LAYER: "upos" if is_universal else "xpos"} | {x: x for x in added}
    if chosen is None:
        holds_all = is_treebank or (format == "columns" and not set(first) & set(COLUMNS))
        usual = first if holds_all else first[:1]
        chosen = usual + added if is_treebank or format == "vrt" else added or usual
    if unknown := [layer for layer in chosen if layer not in first + derived]:
        raise ValueError(
            f"the model has no layer {unknown[0]!r}: it has {', '.join(first + derived)}"
        )
    return {layer: layer for layer in chosen}


def match_gold_layers(
    pipeline: Pipeline, chosen: Sequence[str] | None, gold: CorpusFiles
) -> dict[str, str]:
    """Return `match_layers` for files of gold tags: by default, the layers that the files have."""
    matched = match_layers(pipeline, chosen, gold.first_format)
    if chosen is not None:
        return matched
    if gold.has_offsets:
        names = [x for x in pipeline.all_layers if x not in (NOUN_PHRASES, VALUES)]
        span_layers = [x for x in names if are_span_tags(pipeline.tag_set(x) or [None])]
        if not span_layers:
            raise ValueError(f"{gold} has spans, and the model has only {', '.join(names)}")
        return {span_layers[-1]: span_layers[-1]}
    if gold.is_treebank:
        if not gold.can_be_read_twice:
            return {x: name for x, name in matched.items() if x in pipeline.layers}
        return {x: name for x, name in matched.items() if gold.first_tags(name)} or matched
    if gold.can_be_read_twice and (len(matched) == 1 or added_layers(pipeline)):
        # The file may not name its columns, so its tags must tell which layer each one is.
        others = [[x] for x in pipeline.all_layers if x != LEMMA]
        for guess in [dict.fromkeys([pipeline.layers[0], *matched]), *others]:
            if found := {x: x for x in guess if _fits(gold.first_tags(x), pipeline.tag_set(x))}:
                return found
    return matched


def _fits(gold: Sequence[str], tag_set: Sequence[object] | None) -> bool:
    """Return True if the model can give most of these tags, in any scheme of spans."""
    known = set(map(str, tag_set or ()))
    if are_span_tags({*known, *gold}):
        known, gold = {tag[1:] for tag in known}, [tag[1:] for tag in gold if tag != "O"]
    return sum(tag in known for tag in gold) > len(gold) / 2
