"""`fasttag.tag_file`: open the model that a user names, and tag files with it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from fasttag._core.atomic import StrPath
from fasttag._core.checks import require_options
from fasttag._core.docstrings import documented_like
from fasttag._io.outputs import check_output
from fasttag._io.reading import Input, read_texts
from fasttag._io.tagging import tag_input
from fasttag._io.text_files import FormatError, Paths
from fasttag._models import catalogue
from fasttag._models.loading import Model, model_path
from fasttag._models.routing import InstalledRouter, open_model
from fasttag._pipeline.pipeline import PipelineOwner
from fasttag._text.batch import layer_names


@documented_like(read_texts)
def tag_file(
    paths: Paths,
    output: StrPath,
    *,
    model: Model = None,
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
        The input's format: "text", "tokens", "conllu"; a document: "html", "markdown", "docx",
        "pdf", "eml", "srt", "vtt"; a table: "csv", "tsv", "jsonl", "json", "parquet", "xlsx"; or a
        corpus whose words are tagged anew: "columns", "vertical", "wordtag", "trees", "conllx". By
        default it follows each file's name.
    keep_columns : str or sequence of str, optional
        Other columns of a table, to be written beside each document's id.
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
    opened = open_for_files(model, lang, source, output := os.fspath(output))
    tag_input(
        source,
        output,
        opened,
        to=to,
        layers=None if layers is None else layer_names(layers),
        spans=spans,
        confidence=confidence,
        n_jobs=n_jobs,
        on_error=skipped.append if skip_bad else None,
    )
    return [*map(str, skipped), *missing_languages(opened)]


def missing_languages(opened: object) -> list[str]:
    """Return a message for each language that a router has met and that is not installed."""
    return opened.missing_languages() if isinstance(opened, InstalledRouter) else []


def open_for_files(
    model: Model, lang: str | None, source: Input, output: str, terms: str | None = None
) -> Any:
    """Open a model with any file of terms, and check that the output would replace no input."""
    if terms is None:
        opened = open_model(model, lang)
    else:
        from fasttag._training.terms import TermList, with_terms

        check_output(output, [terms])
        opened = open_model(model, lang, cache(partial(with_terms, new=TermList.read(terms))))
    if isinstance(opened, InstalledRouter):
        require_options(
            source.kind == "text", '`lang="auto"` needs raw text: for tokens, name their language'
        )
        check_output(output, [*map(str, catalogue.home().glob("*.model")), model_path(None)])
    elif not isinstance(model, PipelineOwner):
        check_output(output, [model_path(model, lang)])
    check_output(output, source.paths)
    return opened
