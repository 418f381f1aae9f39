"""Read, tag and write files as a stream, keeping their order."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from fasttag._core.checks import OptionError, count_threads
from fasttag._core.threads import ordered_map
from fasttag._io.formats import suffix_of
from fasttag._io.output_formats import (
    OUTPUT_FORMATS,
    Columns,
    choose_format,
    layers_to_write,
    target_class,
)
from fasttag._io.outputs import open_output
from fasttag._io.passages import Passage, as_spans, map_passages, number_sentences, tag_passage
from fasttag._io.reading import Input
from fasttag._io.routing import Router
from fasttag._io.text_files import OnError
from fasttag._pipeline.pipeline import Pipeline

Watcher = Callable[[Iterator[Passage]], Iterator[Passage]]
"""A function that yields the passages unchanged, and may show progress."""


def tag_input(
    source: Input,
    output: str,
    model: Pipeline | Router,
    *,
    to: str | None,
    layers: tuple[str, ...] | None,
    spans: str | None,
    confidence: bool,
    n_jobs: int | None,
    on_error: OnError,
    watch: Watcher = iter,
) -> None:
    """Do the work of `tag_file`, once the model is open."""
    default = "tsv" if spans or confidence else "inline"
    if source.kind == "conllu" and not spans:
        default = "conllu"
    format = choose_format(to, output, default)
    given = {"layers=": layers, "spans=": spans, "confidence=True": confidence}
    for option, value in given.items():
        if value and option.partition("=")[0] not in OUTPUT_FORMATS[format].options:
            raise OptionError(f'`{option}` needs another format than {format}, such as `to="tsv"`')
    if spans and (layers or confidence):
        raise OptionError("`spans=` takes no `layers=` or `confidence=True`")

    pipeline = model.english if isinstance(model, Router) else model
    names = layers_to_write(pipeline, layers, spans, format, source.kind)
    target = target_class(format, source, writes_spans=bool(spans))(
        source, format, list(names.values()), bool(spans), confidence, isinstance(model, Router)
    )
    tag_words = partial(tag_passage, names=names, confidence=confidence)

    def tag(passage: Passage) -> Passage:
        return tag_words(source.find_words(passage, pipeline), pipeline)

    def render(passage: Passage) -> Any:
        return target.render(as_spans(passage) if spans else passage)

    n_threads = 1 if source.is_interactive else count_threads(n_jobs)
    passages = source.passages(pipeline, on_error)
    with open_output(output) as stream:
        # Two steps, because a sentence's number depends on all the passages before it.
        if isinstance(model, Router):
            tagged = model.tag_passages(source, passages, tag_words, n_threads)
        else:
            tagged = number_sentences(map_passages(tag, passages, n_threads))
        rendered = ordered_map(render, watch(tagged), n_threads)
        if isinstance(target, Columns) and to is None and suffix_of(output) == "tsv":
            rendered = _warn_of_quotes(rendered, output)
        target.write(rendered, stream)


def _warn_of_quotes(chunks: Iterator[bytes], output: str) -> Iterator[bytes]:
    """Yield a column file unchanged, and warn once if a reader of tables would merge its rows."""
    for chunk in chunks:
        yield chunk
        if chunk.startswith(b'"') or b'\n"' in chunk:
            warnings.warn(
                f"{output} is a column file, and its quotes are plain text. For a spreadsheet, "
                'write CSV; in pandas, give quoting=3. `to="tsv"` hides this warning',
                stacklevel=2,
            )
            yield from chunks
