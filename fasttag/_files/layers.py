"""Choose the layers that an output holds, and check that it can hold their tags."""

from __future__ import annotations

from fasttag._batches.spans import are_span_tags
from fasttag._files.formats import OUTPUT_FORMATS
from fasttag._files.targets import BREAK
from fasttag._formats.conllu import COLUMNS
from fasttag._formats.sentence import LEMMA
from fasttag._taggers.interface import Pipeline
from fasttag._taggers.layer_matching import match_layers


def layers_to_write(
    pipeline: Pipeline, layers: tuple[str, ...] | None, spans: str | None, format: str, kind: str
) -> dict[str, str]:
    """Return the model's layers to write, each with its name in the output."""
    if (fixed := OUTPUT_FORMATS[format].layers) is not None:
        return {layer: layer for layer in fixed if pipeline.require_layers(layer)}
    names = match_layers(pipeline, (spans,) if spans else layers, format)
    if spans and not are_span_tags(pipeline.tag_set(next(iter(names))) or [None]):
        raise ValueError(f"the layer {spans!r} has no spans: its tags are not BIO or BIOES")
    if not layers and (format == "vrt" or (format == "conllu" and kind == "text")):
        usual = {LEMMA} if format == "vrt" else set(COLUMNS) - set(names.values())
        names |= {layer: layer for layer in pipeline.derived_layers if layer in usual}
    if not layers and format == "html":
        later = filter(pipeline.runner.has_spans, pipeline.derived_layers)
        names = {layer: layer for layer in (pipeline.layers[0], *names, *later)}
    if format in ("inline", "tsv", "conllu", "vrt"):
        for layer, name in names.items():
            _check_layer(pipeline, layer, format, format == "conllu" and name not in COLUMNS)
    return names


def _check_layer(pipeline: Pipeline, layer: str, format: str, is_in_misc: bool) -> None:
    if is_in_misc and layer not in pipeline.derived_layers:
        raise ValueError(
            f"CoNLL-U has no column for the layer {layer!r}: "
            'choose others with `layers=`, or use `to="tsv"`'
        )
    for tag in map(str, pipeline.tag_set(layer) or ()):
        if not tag or BREAK.search(tag) or (is_in_misc and "|" in tag):
            raise ValueError(f'the tag {tag!r} cannot be written as {format}: use `to="jsonl"`')
