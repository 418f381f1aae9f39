"""`tag_file`: read, tag and write files as a stream, keeping their order."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from fasttag._batches.batch import layer_names
from fasttag._estimator import count_threads
from fasttag._files.formats import OUTPUT_FORMATS, choose_format, layers_to_write, target_class
from fasttag._files.mixed import Router
from fasttag._files.outputs import check_output, open_output
from fasttag._files.passages import Passage, number_sentences
from fasttag._files.reading import Input
from fasttag._files.row_targets import as_spans
from fasttag._files.targets import Columns
from fasttag._formats.atomic import StrPath
from fasttag._formats.naming import suffix_of
from fasttag._formats.option_error import OptionError
from fasttag._formats.text_files import FormatError, OnError, Paths
from fasttag._languages import catalogue
from fasttag._languages.models import AUTO, shared_tagger
from fasttag._languages.opening import model_path, open_word_tagger
from fasttag._taggers.interface import AnyTagger, Pipeline, pipeline_of
from fasttag._threads import ordered_map

Watcher = Callable[[Iterator[Passage]], Iterator[Passage]]
"""A function that yields the passages unchanged, and may show progress."""


def tag_file(
    paths: Paths,
    output: StrPath,
    *,
    model: AnyTagger | StrPath | None = None,
    lang: str | None = None,
    format: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    keep_columns: str | Sequence[str] = (),
    separator: str | None = None,
    quoting: str | None = None,
    header: bool | None = None,
    line_sentences: bool = False,
    encoding: str = "utf-8",
    skip_bad: bool = False,
    to: str | None = None,
    layers: str | Sequence[str] | None = None,
    spans: str | None = None,
    confidence: bool = False,
    n_jobs: int | None = None,
) -> list[str]:
    """Tag files, folders or tables of any size, and write the result, as `fasttag tag` does.

    Parameters
    ----------
    paths : path or iterable of paths
        Files or folders. "-" is standard input.
    output : path
        The file to write, which appears only when it is complete. "-" is standard output.
    model : tagger or path, optional
        The tagger, or its model file. The default is the model of `lang`.
    lang : str, optional
        An installed language. The default is English. With "auto", each file or row goes to its
        own language's model, and the output names the language.
    format : str, optional
        The input's format: "text", "tokens", "conllu"; markup: "html", "srt", "vtt"; a table:
        "csv", "tsv", "jsonl", "json", "parquet"; or a corpus whose words are tagged anew:
        "columns", "vertical", "trees", "conllx". By default it follows each file's name.
    text_column : str, optional
        The column of a table that holds the texts. In a table with no header, its number from 1.
    id_column : str, optional
        The column that holds their ids. The default is the row's number, from 1.
    keep_columns : str or sequence of str, optional
        Other columns of a table, to be written beside each document's id.
    separator : str, optional
        The character between the cells of CSV or TSV. By default it is found from the header.
    quoting : {"double", "backslash", "none"}, optional
        How a quote is written inside a quoted cell; with "none", quotes are plain text. CSV is
        "double" by default. For TSV it is found from the file, and ambiguity is an error.
    header : bool, optional
        Whether CSV or TSV has a header. By default it has, unless the columns are given by number.
    line_sentences : bool, default=False
        Take each line of raw text as one sentence.
    encoding : str, default="utf-8"
        The input's encoding. The output is always UTF-8.
    skip_bad : bool, default=False
        Leave out each bad row, line or sentence, in place of raising `ValueError`.
    to : str, optional
        "inline", "sentences", "tokens", "lemmas", "conllu", "vrt", "tsv", "csv", "jsonl", "json",
        "parquet" or "html". By default it follows the output's name.
    layers : str or sequence of str, optional
        The layers to write. The default is those that were added to the model, or else its first.
        In CoNLL-U it is every column that the model can fill.
    spans : str, optional
        Write the spans of this layer, such as "np", one a row.
    confidence : bool, default=False
        Add the probability that each word's tags are right.
    n_jobs : int, optional
        The number of threads; -1 is one for each core. The output does not depend on it.

    Returns
    -------
    list of str
        A message for each part that `skip_bad` left out, and with "auto", for each language that
        was met and is not installed.

    Examples
    --------
    >>> import pathlib, tempfile, fasttag
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path, output = pathlib.Path(folder, "in.txt"), pathlib.Path(folder, "out.txt")
    ...     _ = path.write_text("The geese flew.")
    ...     skipped = fasttag.tag_file(path, output, to="lemmas")
    ...     print(output.read_text(), end="")
    the goose fly .
    """
    source = Input(
        paths,
        format=format,
        text_column=text_column,
        id_column=id_column,
        keep_columns=keep_columns,
        separator=separator,
        quoting=quoting,
        header=header,
        line_sentences=line_sentences,
        encoding=encoding,
    )
    skipped: list[FormatError] = []
    missing = tag_input(
        source,
        os.fspath(output),
        model=model,
        lang=lang,
        to=to,
        layers=None if layers is None else layer_names(layers),
        spans=spans,
        confidence=confidence,
        n_jobs=n_jobs,
        on_error=skipped.append if skip_bad else None,
    )
    return [*map(str, skipped), *missing]


def tag_input(
    source: Input,
    output: str,
    *,
    model: AnyTagger | StrPath | None,
    lang: str | None,
    to: str | None,
    layers: tuple[str, ...] | None,
    spans: str | None,
    confidence: bool,
    n_jobs: int | None,
    on_error: OnError,
    watch: Watcher = iter,
) -> list[str]:
    """Do the work of `tag_file`, and return a message for each language that is not installed."""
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

    is_auto = lang == AUTO and model is None
    if is_auto:
        if source.kind != "text":
            raise OptionError('`lang="auto"` needs raw text: for tokens, name their language')
        check_output(output, [str(path) for path in catalogue.home().glob("*.model")])
    pipeline = open_pipeline(model, None if is_auto else lang, source, output)
    names = layers_to_write(pipeline, layers, spans, format, source.kind)
    target = target_class(format, source, writes_spans=bool(spans))(
        source, format, list(names.values()), bool(spans), confidence, is_auto
    )
    tag_words = partial(tag_passage, names=names, confidence=confidence)

    def tag(passage: Passage) -> Passage:
        return tag_words(source.find_words(passage, pipeline), pipeline)

    def render(passage: Passage) -> Any:
        return target.render(as_spans(passage) if spans else passage)

    n_threads = 1 if source.is_interactive else count_threads(n_jobs)
    passages, router = source.passages(pipeline, on_error), Router(source, pipeline, tag_words)
    with open_output(output) as stream:
        # Two steps, because a sentence's number depends on all the passages before it.
        if is_auto:
            tagged = router.tag_all(passages, n_threads)
        else:
            tagged = number_sentences(ordered_map(tag, passages, n_threads))
        rendered = ordered_map(render, watch(tagged), n_threads)
        if isinstance(target, Columns) and to is None and suffix_of(output) == "tsv":
            rendered = _warn_of_quotes(rendered, output)
        target.write(rendered, stream)
    return router.missing_languages() if is_auto else []


def open_pipeline(
    model: AnyTagger | StrPath | None, lang: str | None, source: Input, output: str
) -> Pipeline:
    """Open the model, after checking that the output would replace neither it nor an input."""
    if model is not None and lang is not None:
        raise OptionError("give `model=` or `lang=`, not both")
    if isinstance(model, AnyTagger):
        check_output(output, source.paths)
        return pipeline_of(model)
    check_output(output, [*source.paths, model_path(model, lang)])
    return pipeline_of(shared_tagger(lang or "en") if model is None else open_word_tagger(model))


def tag_passage(
    passage: Passage, pipeline: Pipeline, names: Mapping[str, str], confidence: bool = False
) -> Passage:
    """Add the layers that a passage lacks. `names` gives each its name in `passage.columns`."""
    if confidence:
        # A probability is one tagger's: the first stage's, unless none of its layers is written.
        first = [layer for layer in names if layer in pipeline.layers]
        scored = first or [layer for layer in names if layer in pipeline.derived_layers]
        passage.confidences = pipeline.confidences(passage.words, scored or pipeline.layers[:1])
    given = passage.columns
    passage.columns = {
        name: given[name] if name in given else pipeline.column(passage.words, layer)
        for layer, name in names.items()
    }
    return passage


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
