"""`fasttag tag`: read, tag and write as a stream, in order."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import click

from fasttag._cli import options, passages, rendering
from fasttag._cli.models import match_layers, open_word_tagger, require_segmenter
from fasttag._cli.outputs import STANDARD_OUTPUT, check_output, open_output
from fasttag._cli.passages import Passage
from fasttag._estimator import count_threads
from fasttag._formats.conllu import COLUMNS
from fasttag._formats.text_files import STANDARD_INPUT, OnError
from fasttag._taggers.interface import pipeline_of
from fasttag._threads import ordered_map

_TARGETS = ["inline", "conllu", "tsv", "jsonl"]


class _FileNotText(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if " " in value and not os.path.exists(value):
            problem = (
                f"File {value!r} does not exist. To tag text, pipe it: echo TEXT | fasttag tag"
            )
            self.fail(problem, param, ctx)
        return options.INPUT_FILE.convert(value, param, ctx)


@click.command()
@click.argument("files", nargs=-1, type=_FileNotText())
@options.model
@click.option(
    "--from",
    "source",
    type=click.Choice(["text", "tokens", "conllu"]),
    help="Raw text; a sentence a line with spaces between tokens; or CoNLL-U. "
    "[default: conllu for files named so, otherwise text]",
)
@click.option(
    "--to",
    "target",
    type=click.Choice(_TARGETS),
    help="[default: as the output file is named; conllu from conllu; otherwise inline]",
)
@options.layers("The layers of tags to write. [default: all in CoNLL-U, otherwise the first]")
@click.option("--confidence", is_flag=True, help="Add each tag's probability (TSV by default).")
@click.option("--line-sentences", is_flag=True, help="Take each line of raw text as one sentence.")
@click.option("-o", "--output", metavar="FILE", default=STANDARD_OUTPUT, help="Write to a file.")
@options.jobs
@options.encoding
@options.skip_bad
def tag(
    files: tuple[str, ...],
    model: str | None,
    source: str | None,
    target: str | None,
    layers: tuple[str, ...] | None,
    confidence: bool,
    line_sentences: bool,
    output: str,
    n_jobs: int,
    encoding: str,
    skip_bad: bool,
) -> None:
    """Tag FILES, or standard input."""
    files = files or (STANDARD_INPUT,)
    source = source or _default_source(files)
    target = target or _default_target(output, source, confidence)
    if confidence and target == "inline":
        raise click.UsageError("--confidence needs --to tsv, jsonl or conllu")
    if line_sentences and source != "text":
        raise click.UsageError("--line-sentences applies only to --from text")
    if skip_bad and source != "conllu":
        raise click.UsageError("--skip-bad applies only to --from conllu")
    n_threads = 1 if any(map(passages.is_typed, files)) else count_threads(n_jobs)
    check_output(output, [*files, model])

    pipeline = pipeline_of(open_word_tagger(model))
    if source == "text":
        require_segmenter(pipeline, "use --from tokens")
    matched = match_layers(pipeline, layers, target)
    if target == "conllu":
        _require_columns(matched, pipeline.derived_layers)
        if not layers and source == "text":
            derived = set(pipeline.derived_layers) & set(COLUMNS) - set(matched.values())
            matched |= {layer: layer for layer in sorted(derived)}
    tag_sets = {name: pipeline.tag_set(layer) or () for layer, name in matched.items()}
    rendering.check_tags(tag_sets, target)
    # A probability is one tagger's: the first stage's, unless none of its layers is written.
    scored = [layer for layer in matched if layer in pipeline.layers] or list(matched)

    if target == "conllu" and source == "conllu":
        render = rendering.retagged_conllu(joins_files=len(files) > 1)
    elif target == "conllu":
        render = rendering.new_conllu(has_paragraphs=source == "text" and not line_sentences)
    elif target == "jsonl":
        render = rendering.jsonl(names_files=len(files) > 1)
    else:
        render_lines = rendering.inline if target == "inline" else rendering.tsv
        render = render_lines(mends_cuts=source == "tokens" or line_sentences)

    def read(on_error: OnError) -> Iterator[Passage]:
        for path in files:
            if source == "text":
                yield from passages.read_raw_text(path, encoding, line_sentences=line_sentences)
            elif source == "tokens":
                yield from passages.read_token_lines(path, encoding)
            else:
                yield from passages.read_treebank(path, encoding, on_error)

    def label(passage: Passage) -> Passage:
        is_raw = source == "text"
        passages.find_words(passage, pipeline, is_raw=is_raw, line_sentences=line_sentences)
        if confidence:
            passage.confidences = pipeline.confidences(passage.words, scored)
        for layer, name in matched.items():
            passage.columns[name] = pipeline.column(passage.words, layer).compacted()
        return passage

    with options.skipping(skip_bad) as on_error, open_output(output) as stream:
        # Two steps, because a sentence's number depends on all the passages before it.
        labelled = passages.number_sentences(ordered_map(label, read(on_error), n_threads))
        for data in ordered_map(render, labelled, n_threads):
            stream.write(data)
            stream.flush()


def _require_columns(matched: dict[str, str], derived: tuple[str, ...]) -> None:
    if unknown := [name for name in matched.values() if name not in (*COLUMNS, *derived)]:
        raise ValueError(
            f"CoNLL-U has no column for the layer {unknown[0]!r}: "
            "choose others with --layers, or use --to tsv"
        )


def _named_format(path: str) -> str:
    return PurePath(path.lower().removesuffix(".gz")).suffix[1:]


def _default_source(files: tuple[str, ...]) -> str:
    sources = {"conllu" if _named_format(path) == "conllu" else "text" for path in files}
    if len(sources) > 1:
        raise click.UsageError("only some of the files are named .conllu: give --from")
    return sources.pop()


def _default_target(output: str, source: str, confidence: bool) -> str:
    if _named_format(output) in _TARGETS:
        return _named_format(output)
    return "conllu" if source == "conllu" else "tsv" if confidence else "inline"
