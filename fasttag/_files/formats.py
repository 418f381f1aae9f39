"""The output formats, and the choice of a format and of the layers that it holds.

A new format is a subclass of `Target` and a line in `OUTPUT_FORMATS`.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from fasttag._batches.batch import are_span_tags
from fasttag._files import row_targets, targets
from fasttag._files.reading import Input
from fasttag._formats.conllu import COLUMNS
from fasttag._formats.layers import LEMMA
from fasttag._formats.naming import suffix_of
from fasttag._formats.option_error import OptionError
from fasttag._taggers.interface import Pipeline
from fasttag._taggers.layer_matching import match_layers

_ALL_OPTIONS = ("layers", "spans", "confidence")


@dataclass(frozen=True)
class OutputFormat:
    target: type[targets.Target]
    suffixes: tuple[str, ...] = ()
    options: tuple[str, ...] = _ALL_OPTIONS
    """Which of `tag_file`'s keywords it takes."""
    layers: tuple[str, ...] | None = None
    """The layers that it always writes, if they are not the user's choice."""


OUTPUT_FORMATS = {
    "inline": OutputFormat(targets.SentenceLines, ("inline",), ("layers",)),
    "sentences": OutputFormat(targets.SentenceLines, options=(), layers=()),
    "tokens": OutputFormat(targets.SentenceLines, options=(), layers=()),
    "lemmas": OutputFormat(targets.SentenceLines, options=(), layers=("lemma",)),
    "conllu": OutputFormat(targets.NewConllu, ("conllu",), ("layers", "confidence")),
    "vrt": OutputFormat(targets.Vertical, ("vrt", "vert"), ("layers", "confidence")),
    "tsv": OutputFormat(row_targets.Delimited, ("tsv",)),
    "csv": OutputFormat(row_targets.Delimited, ("csv",)),
    "jsonl": OutputFormat(targets.JsonObjects, ("jsonl", "ndjson")),
    "json": OutputFormat(targets.JsonObjects, ("json",)),
    "parquet": OutputFormat(row_targets.Parquet, ("parquet",)),
    "html": OutputFormat(targets.HtmlPage, ("html", "htm"), ("layers",)),
}


def choose_format(
    to: str | None, output: str, default: str, among: Collection[str] = OUTPUT_FORMATS
) -> str:
    """Return the format that was asked for, or that the output's name shows, or the default."""
    suffix = suffix_of(output)
    if to is None and suffix in ("xls", "xlsx", "ods", "xml", "conllup"):
        raise OptionError(f"fasttag does not write .{suffix} files: choose with `to=`")
    to = to or next((name for name, x in OUTPUT_FORMATS.items() if suffix in x.suffixes), default)
    if to not in among:
        raise OptionError(f"`to=` must be one of {', '.join(among)}, not {to!r}")
    return to


def target_class(format: str, source: Input, *, writes_spans: bool) -> type[targets.Target]:
    """Return the format's class, or the variant of it that this input or these spans need."""
    if format == "conllu" and source.kind == "conllu":
        return targets.RetaggedConllu
    if format == "tsv" and not (source.has_ids or writes_spans):
        return targets.Columns
    if format in ("jsonl", "json") and writes_spans:
        return row_targets.JsonSpans
    return OUTPUT_FORMATS[format].target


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
    """Raise an error if the format has no place for the layer, or cannot hold one of its tags."""
    if is_in_misc and layer not in pipeline.derived_layers:
        raise ValueError(
            f"CoNLL-U has no column for the layer {layer!r}: "
            'choose others with `layers=`, or use `to="tsv"`'
        )
    for tag in map(str, pipeline.tag_set(layer) or ()):
        if not tag or targets.TAB_OR_NEWLINE.search(tag) or (is_in_misc and "|" in tag):
            raise ValueError(f'the tag {tag!r} cannot be written as {format}: use `to="jsonl"`')
