"""Turn paths and reading options into texts, or into a stream of passages."""

from __future__ import annotations

import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from fasttag._core.checks import OptionError
from fasttag._io.buffers import split_token_lines
from fasttag._io.delimited import QUOTINGS, Dialect
from fasttag._io.file_passages import (
    PassageCutter,
    cut_lines,
    cut_paragraphs,
    cut_token_lines,
    gather_rows,
    read_corpus_file,
    read_treebank,
    read_valid_text,
    split_into_parts,
)
from fasttag._io.formats import KINDS, File, find_files
from fasttag._io.passages import Passage
from fasttag._io.prose import BINARY_FORMATS, MARKUP_FORMATS, read_prose
from fasttag._io.tables import READABLE_TABLES, read_documents
from fasttag._io.text_files import (
    STANDARD_INPUT,
    FormatError,
    OnError,
    Paths,
    binary_error,
    display_name,
    list_paths,
    report,
)
from fasttag._pipeline.pipeline import Pipeline

_JSON = re.compile(r'\s*\[?\s*\{\s*"[^"\n]*"\s*:')


def read_texts(
    paths: Paths,
    text_column: str | None = None,
    id_column: str | None = None,
    *,
    format: str | None = None,
    separator: str | None = None,
    quoting: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    skip_bad: bool = False,
) -> Iterator[tuple[Any, str]]:
    """Read the texts of files, folders and tables lazily, as `fasttag tag` does.

    Parameters
    ----------
    paths : path or iterable of paths
        Files or folders. Each file, or each row of a table, is one text.
    text_column : str, optional
        The column of a table that holds the texts. In a table with no header, its number from 1.
    id_column : str, optional
        The column that holds their ids. The default is the row's number, from 1.
    format : str, optional
        "text"; a document: "html", "markdown", "docx", "pdf", "eml", "srt" or "vtt"; or a table:
        "csv", "tsv", "jsonl", "json", "parquet" or "xlsx". By default it follows each file's name.
    separator : str, optional
        The character between the cells of CSV or TSV. By default it is found from the header.
    quoting : {"double", "backslash", "none"}, optional
        How a quote is written inside a quoted cell; with "none", quotes are plain text. CSV is
        "double" by default. For TSV it is found from the file, and ambiguity is an error.
    header : bool, optional
        Whether CSV or TSV has a header. By default it has, unless the columns are given by number.
    encoding : str, default="utf-8"
        Any of Python's text encodings.
    skip_bad : bool, default=False
        Leave out each bad row or file with a warning, in place of raising `ValueError`.

    Returns
    -------
    iterator of (id, str)
        Each text with its id, in order. A file's id is its path. A null text is "".

    Examples
    --------
    >>> import pathlib, tempfile, fasttag
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "reviews.csv")
    ...     _ = path.write_text("stars,review\\n5,Great fun.\\n1,Dull.\\n")
    ...     list(fasttag.read_texts(path, text_column="review"))
    [(1, 'Great fun.'), (2, 'Dull.')]
    """
    source = Input(
        paths,
        format=format,
        text_column=text_column,
        id_column=id_column,
        separator=separator,
        quoting=quoting,
        header=header,
        encoding=encoding,
    )
    if source.kind not in ("text", "tokens"):
        raise ValueError(f"{source.paths[0]} holds tagged sentences: read it with read_corpus()")
    return source.texts(
        (lambda error: warnings.warn(str(error), stacklevel=2)) if skip_bad else None
    )


class Input:
    """Files to read, and how. The keywords are those of `tag_file`, and are checked at once."""

    def __init__(
        self,
        paths: Paths,
        *,
        format: str | None = None,
        text_column: str | None = None,
        id_column: str | None = None,
        keep_columns: str | Sequence[str] = (),
        separator: str | None = None,
        quoting: str | None = None,
        header: bool | None = None,
        line_sentences: bool = False,
        encoding: str = "utf-8",
    ) -> None:
        given = [os.fspath(path) for path in list_paths(paths)]
        self.files = find_files(given, format, encoding)
        self.paths = [file.path for file in self.files]
        self.kind = KINDS[self.files[0].format]
        self.is_table = any(file.format in READABLE_TABLES for file in self.files)
        self.has_ids = self.is_table or given != self.paths
        """Whether the user expects documents' ids in the output, as for a table or a folder."""
        self.is_interactive = (
            STANDARD_INPUT in given and sys.stdin is not None and sys.stdin.isatty()
        )
        """Whether someone at a terminal is waiting for each line's answer."""
        self.text_column, self.id_column = text_column, id_column
        kept = [keep_columns] if isinstance(keep_columns, str) else keep_columns
        self.keep_columns = list(dict.fromkeys(map(str, kept)))
        separator = "\t" if separator in ("\\t", "tab") else separator
        self.dialect = Dialect(separator=separator, quoting=quoting, header=header)
        self.line_sentences, self.encoding = line_sentences, encoding
        self._is_guessed = format is None
        self._check()

    def texts(self, on_error: OnError) -> Iterator[tuple[Any, str]]:
        """Yield each document's id and whole text."""
        for _, file in self._readable_files(on_error):
            if file.format in READABLE_TABLES:
                yield from (row[1:3] for row in self._rows(file, on_error))
            elif file.format not in MARKUP_FORMATS:
                yield file.id, "".join(self._text(file, on_error))
            elif (prose := self._prose(file, on_error)) is not None:
                yield file.id, prose

    def passages(self, pipeline: Pipeline, on_error: OnError) -> Iterator[Passage]:
        """Yield the passages in order. `find_words` then completes each, on any thread."""
        if self.kind == "text":
            require_segmenter(pipeline)
        for number, file in self._readable_files(on_error):
            for passage in self._passages(file, pipeline, on_error):
                passage.path, passage.file_number = file.path, number
                passage.ids = passage.ids or [file.id]
                yield passage

    def find_words(self, passage: Passage, pipeline: Pipeline) -> Passage:
        """Give a passage its words, their offsets, and each sentence's document."""
        if passage.text is not None and self.kind == "tokens":
            passage.words, passage.starts, passage.ends = split_token_lines(passage.text)
        elif passage.text is not None:
            passage.take_words(pipeline.segment(passage.text, line_sentences=self.line_sentences))
        passage.find_documents()
        if passage.words.is_raw_text:
            passage.join_sentences()
        return passage

    def _passages(self, file: File, pipeline: Pipeline, on_error: OnError) -> Iterator[Passage]:
        path, encoding = file.path, self.encoding
        if self.kind == "conllu":
            return read_treebank(path, encoding, on_error)
        if self.kind == "words":
            return read_corpus_file(path, file.format, encoding, on_error)
        if self.kind == "tokens":
            return cut_token_lines(path, self._text(file, on_error))
        cut: PassageCutter = partial(cut_paragraphs, pipeline)
        if self.line_sentences or self.is_interactive:
            cut = cut_lines
        if file.format in READABLE_TABLES:
            return gather_rows(self._rows(file, on_error), self.keep_columns, cut)
        return cut(self._text(file, on_error))

    def _readable_files(self, on_error: OnError) -> Iterator[tuple[int, File]]:
        for number, file in enumerate(self.files):
            if file.format in BINARY_FORMATS or not (
                error := binary_error(file.path, self.encoding)
            ):
                yield number, file
            else:
                report(error, on_error)

    def _prose(self, file: File, on_error: OnError) -> str | None:
        try:
            return read_prose(file.path, file.format, self.encoding)
        except FormatError as error:
            report(error, on_error)
            return None

    def _text(self, file: File, on_error: OnError) -> Iterator[str]:
        if file.format in MARKUP_FORMATS:
            yield from split_into_parts(self._prose(file, on_error) or "")
            return
        for i, text in enumerate(read_valid_text(file.path, self.encoding, on_error)):
            if i == 0 and self._is_guessed and _JSON.match(text):
                raise ValueError(
                    f'{display_name(file.path)} is JSON: give `format="jsonl"` (or json) and '
                    '`text_column=`; or, to tag it all as prose, `format="text"`'
                )
            yield text

    def _rows(self, file: File, on_error: OnError) -> Iterator[tuple[int, Any, str, list[Any]]]:
        """Yield each row's number, id, text and kept values."""
        columns = [("text_column", None if self.text_column is None else str(self.text_column))]
        if self.id_column is not None:
            columns.append(("id_column", str(self.id_column)))
        columns += [("keep_columns", name) for name in self.keep_columns]
        for number, (text, *values) in read_documents(
            file.path, file.format, columns, self.dialect, encoding=self.encoding, on_error=on_error
        ):
            if self.id_column is None:
                yield number, f"{file.id}:{number}" if len(self.files) > 1 else number, text, values
            elif text or str(values[0]).strip():  # a blank row has no id to yield
                yield number, values[0], text, values[1:]

    def _check(self) -> None:
        """Raise an error if the options do not fit each other or the files."""
        dialect, tables = self.dialect, [x for x in self.files if x.format in READABLE_TABLES]
        if self.line_sentences and self.kind != "text":
            raise OptionError("`line_sentences=True` applies only to raw text")
        if dialect.quoting not in (*QUOTINGS, None):
            raise OptionError(f"`quoting=` must be one of {', '.join(QUOTINGS)}")
        if dialect.separator is not None and not re.fullmatch(r'[^"\\\r\n]', dialect.separator):
            raise OptionError("`separator=` must be one character, and no quote or line break")
        if dialect != Dialect() and not any(file.format in ("csv", "tsv") for file in tables):
            raise OptionError("`separator=`, `quoting=` and `header=` apply only to CSV and TSV")
        if self.text_column is None:
            if tables:  # fails, with a list of its columns, before any output
                next(self._rows(tables[0], None), None)
            if self.id_column is not None or self.keep_columns:
                raise OptionError("`id_column=` and `keep_columns=` need `text_column=`")
        elif other := next((x for x in self.files if x.format not in READABLE_TABLES), None):
            raise OptionError(
                f"`text_column=` needs a table, and the name of {display_name(other.path)} "
                f"does not say that it is one: give `format=` {', '.join(READABLE_TABLES)}"
            )


def require_segmenter(pipeline: Pipeline) -> None:
    if pipeline.segmenter is None:
        problem = "this model has no segmenter, so it needs tokens, not raw text"
        raise ValueError(f'{problem}: use `format="tokens"`')
