"""`fasttag tag`: read, tag and write as a stream, in order."""

from __future__ import annotations

import os
import sys
from typing import Any

import click

from fasttag._cli import options, passages, targets
from fasttag._cli.models import match_layers, open_word_tagger, require_segmenter
from fasttag._cli.outputs import STANDARD_OUTPUT, check_output, open_output
from fasttag._cli.passages import Passage
from fasttag._cli.sources import SOURCES, Input, find_input
from fasttag._estimator import count_threads
from fasttag._formats.conllu import COLUMNS
from fasttag._formats.naming import suffix_of
from fasttag._formats.sentence import LEMMA
from fasttag._formats.text_files import STANDARD_INPUT
from fasttag._taggers.interface import Pipeline, pipeline_of
from fasttag._text.spans import are_span_tags
from fasttag._threads import ordered_map

_TARGETS = ["inline", "conllu", "tsv", "jsonl", "json", "csv", "parquet", "vrt"]
_OTHER_SUFFIXES = {"vert": "vrt", "ndjson": "jsonl"}
_FILE_OR_FOLDER = click.Path(exists=True, allow_dash=True)


class _FileNotText(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if " " in value and not os.path.exists(value):
            problem = (
                f"File {value!r} does not exist. To tag text, pipe it: echo TEXT | fasttag tag"
            )
            self.fail(problem, param, ctx)
        return _FILE_OR_FOLDER.convert(value, param, ctx)


@click.command()
@click.argument("files", nargs=-1, type=_FileNotText())
@options.model
@options.lang
@click.option(
    "--from",
    "source",
    type=click.Choice(SOURCES),
    help="Raw text; a sentence a line with spaces between tokens; a table; or tagged sentences. "
    "[default: as each file is named; otherwise text]",
)
@click.option("--text-column", metavar="NAME", help="The column of a table that holds the texts.")
@click.option("--id-column", metavar="NAME", help="That of their ids. [default: the row's number]")
@click.option(
    "--to",
    "target",
    type=click.Choice(_TARGETS),
    help="[default: as the output file is named; conllu from conllu; otherwise inline]",
)
@options.layers("The layers of tags to write. [default: all in CoNLL-U, otherwise the first]")
@click.option("--spans", metavar="LAYER", help="Write this layer's spans, such as np, one a row.")
@click.option("--confidence", is_flag=True, help="Add each tag's probability (TSV by default).")
@click.option("--line-sentences", is_flag=True, help="Take each line of raw text as one sentence.")
@click.option("-o", "--output", metavar="FILE", default=STANDARD_OUTPUT, help="Write to a file.")
@options.jobs
@options.encoding
@options.skip_bad
def tag(
    files: tuple[str, ...],
    model: str | None,
    lang: str | None,
    source: str | None,
    text_column: str | None,
    id_column: str | None,
    target: str | None,
    layers: tuple[str, ...] | None,
    spans: str | None,
    confidence: bool,
    line_sentences: bool,
    output: str,
    n_jobs: int,
    encoding: str,
    skip_bad: bool,
) -> None:
    """Tag FILES or folders, or standard input."""
    given = find_input(
        files or [STANDARD_INPUT],
        source,
        text_column=text_column,
        id_column=id_column,
        line_sentences=line_sentences,
        encoding=encoding,
    )
    paths = [file.path for file in given.files]
    format = target or _default_format(
        output, "words" if spans else given.kind, is_tabular=confidence or bool(spans)
    )
    if confidence and format == "inline":
        raise click.UsageError("--confidence needs another format than inline, such as --to tsv")
    if spans and (layers or confidence or format in ("inline", "conllu", "vrt")):
        raise click.UsageError("--spans writes a table or JSON, with no --layers or --confidence")
    if line_sentences and given.kind != "text":
        raise click.UsageError("--line-sentences applies only to --from text")
    n_threads = 1 if any(map(passages.is_typed, paths)) else count_threads(n_jobs)
    check_output(output, [*paths, model])

    pipeline = pipeline_of(open_word_tagger(model, lang))
    if given.kind == "text":
        require_segmenter(pipeline, "use --from tokens")
    matched = _layers_to_write(pipeline, (spans,) if spans else layers, format, given.kind)
    if spans and not are_span_tags(pipeline.tag_set(next(iter(matched))) or [None]):
        raise ValueError(f"the layer {spans!r} has no spans: its tags are not BIO or BIOES")
    # A probability is one tagger's: the first stage's, unless none of its layers is written.
    scored = [layer for layer in matched if layer in pipeline.layers] or list(matched)
    headings = ["text", "label"] if spans else ["word", *matched.values()]
    headings += ["start", "end"] * (given.kind in ("text", "tokens")) + ["confidence"] * confidence
    writer = _target(format, given, ["id", "sentence", *headings], of_spans=bool(spans))

    def label(passage: Passage) -> Passage:
        is_raw = given.kind == "text"
        passages.find_words(passage, pipeline, is_raw=is_raw, line_sentences=line_sentences)
        if confidence:
            passage.confidences = pipeline.confidences(passage.words, scored)
        for layer, name in matched.items():
            passage.columns[name] = pipeline.column(passage.words, layer).compacted()
        return passage

    def render(passage: Passage) -> Any:
        if spans:
            from fasttag._cli.row_targets import as_spans

            passage = as_spans(passage)
        return writer.render(passage)

    unit = "sentence" if given.kind in ("conllu", "words") else "part"
    with options.skipping(skip_bad, unit) as on_error, open_output(output) as stream:
        # Two steps, because a sentence's number depends on all the passages before it.
        labelled = passages.number_sentences(ordered_map(label, given.read(on_error), n_threads))
        if sys.stderr.isatty() and not stream.isatty() and STANDARD_INPUT not in paths:
            from fasttag._cli.counting import counted

            labelled = counted(labelled, len(paths))
        writer.write(ordered_map(render, labelled, n_threads), stream)


def _layers_to_write(
    pipeline: Pipeline, layers: tuple[str, ...] | None, format: str, kind: str
) -> dict[str, str]:
    matched = match_layers(pipeline, layers, format)
    if format == "conllu":
        _require_columns(matched, pipeline.derived_layers)
    if not layers and (format == "vrt" or (format == "conllu" and kind == "text")):
        usual = {LEMMA} if format == "vrt" else set(COLUMNS) - set(matched.values())
        matched |= {layer: layer for layer in pipeline.derived_layers if layer in usual}
    targets.check_tags({name: pipeline.tag_set(x) or () for x, name in matched.items()}, format)
    return matched


def _target(format: str, given: Input, headings: list[str], *, of_spans: bool) -> targets.Target:
    common: dict[str, Any] = {
        "has_ids": given.has_documents,
        "names_files": len(given.files) > 1,
        "mends_cuts": given.kind == "tokens" or given.line_sentences,
    }
    if format == "conllu" and given.kind == "conllu":
        return targets.RetaggedConllu(**common)
    if format == "conllu":
        has_paragraphs = given.kind == "text" and not given.line_sentences
        return targets.NewConllu(has_paragraphs=has_paragraphs, **common)
    if format in ("inline", "vrt") or (format == "tsv" and not (given.has_documents or of_spans)):
        kinds = {"inline": targets.Inline, "vrt": targets.Vertical, "tsv": targets.Columns}
        return kinds[format](**common)

    from fasttag._cli import row_targets

    if format in ("jsonl", "json"):
        lines = (row_targets.SpanLines if of_spans else targets.JsonLines)(**common)
        return lines if format == "jsonl" else targets.JsonArray(lines=lines, **common)
    if len(set(headings)) < len(headings):
        raise ValueError(f"a layer has the name of another column, among {', '.join(headings)}")
    if format == "parquet":
        return row_targets.Parquet(headings=headings, id_type=given.arrow_id_type(), **common)
    return row_targets.Delimited(
        headings=headings, separator="," if format == "csv" else "\t", **common
    )


def _require_columns(matched: dict[str, str], derived: tuple[str, ...]) -> None:
    if unknown := [name for name in matched.values() if name not in (*COLUMNS, *derived)]:
        raise ValueError(
            f"CoNLL-U has no column for the layer {unknown[0]!r}: "
            "choose others with --layers, or use --to tsv"
        )


def _default_format(output: str, kind: str, *, is_tabular: bool) -> str:
    suffix = suffix_of(output)
    if (named := _OTHER_SUFFIXES.get(suffix, suffix)) in _TARGETS:
        return named
    if suffix in ("xls", "xlsx", "ods", "xml", "conllup"):
        raise click.UsageError(f"fasttag does not write .{suffix} files: choose with --to")
    return "tsv" if is_tabular and kind != "conllu" else "conllu" if kind == "conllu" else "inline"
