"""The output formats. A new one is a subclass of `Target`, and a line in `OUTPUT_FORMATS`."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from fasttag._files import row_targets, targets
from fasttag._files.html_target import HtmlPage
from fasttag._files.reading import Input
from fasttag._formats.naming import suffix_of
from fasttag._formats.option_error import OptionError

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
    "html": OutputFormat(HtmlPage, ("html", "htm"), ("layers",)),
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


def target_class(format: str, source: Input, *, of_spans: bool) -> type[targets.Target]:
    """Return the format's class, or the variant of it that this input or these spans need."""
    if format == "conllu" and source.kind == "conllu":
        return targets.RetaggedConllu
    if format == "tsv" and not (source.has_ids or of_spans):
        return targets.Columns
    if format in ("jsonl", "json") and of_spans:
        return row_targets.JsonSpans
    return OUTPUT_FORMATS[format].target
