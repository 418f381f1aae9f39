"""What `fasttag tag` was given: files and folders, and the format of each."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePath
from typing import Any

import click

from fasttag._cli import passages
from fasttag._cli.passages import Passage
from fasttag._formats.naming import corpus_format, named_format, suffix_of
from fasttag._formats.tables import TABLE_FORMATS, import_pyarrow, parquet_file
from fasttag._formats.text_files import FormatError, OnError, display_name

CORPUS_SOURCES = ("columns", "vertical", "trees", "conllx")
"""Of tagged sentences, whose words are tagged anew."""
SOURCES = ("text", "tokens", "conllu", *TABLE_FORMATS, *CORPUS_SOURCES)

_JSON = re.compile(r'\s*\[?\s*\{\s*"[^"\n]*"\s*:')


@dataclass(frozen=True)
class File:
    path: str
    id: str
    source: str


@dataclass(frozen=True, kw_only=True)
class Input:
    files: list[File]
    has_documents: bool
    """Whether the user expects ids, as for a table or a folder."""
    is_guessed: bool
    text_column: str | None
    id_column: str | None
    line_sentences: bool
    encoding: str

    @property
    def kind(self) -> str:
        """What the passages hold: "text", "tokens", "conllu" or "words"."""
        return _kind_of(self.files[0].source)

    def read(self, on_error: OnError) -> Iterator[Passage]:
        for number, file in enumerate(self.files):
            try:
                for passage in self._read_file(file, on_error):
                    passage.file_number = number
                    passage.ids = passage.ids or [file.id]
                    yield passage
            except FormatError as error:
                if on_error is None or file.source != "text":
                    raise
                on_error(error)

    def arrow_id_type(self) -> Any:
        """That of a Parquet file's own id column; integers for rows' numbers; or else strings."""
        pyarrow = import_pyarrow()
        if len(self.files) > 1 or self.files[0].source not in TABLE_FORMATS:
            return pyarrow.string()
        if self.id_column is None:
            return pyarrow.int64()
        if self.files[0].source == "parquet":
            schema = parquet_file(self.files[0].path).schema_arrow
            if self.id_column in schema.names:
                return schema.field(self.id_column).type
        return pyarrow.string()

    def _read_file(self, file: File, on_error: OnError) -> Iterator[Passage]:
        path, encoding = file.path, self.encoding
        if file.source in TABLE_FORMATS:
            from fasttag._formats.documents import read_texts

            columns = self.text_column, self.id_column
            texts = read_texts(path, file.source, *columns, encoding=encoding, on_error=on_error)
            if self.id_column is None and len(self.files) > 1:
                texts = ((f"{file.id}:{row}", text) for row, text in texts)
            return passages.gather_texts(path, texts)
        if file.source in CORPUS_SOURCES:
            return passages.read_words(path, file.source, encoding, on_error)
        if file.source == "conllu":
            return passages.read_treebank(path, encoding, on_error)
        if file.source == "tokens":
            return passages.read_token_lines(path, encoding, on_error)
        found = passages.read_raw_text(path, encoding, on_error, line_sentences=self.line_sentences)
        return _refusing_json(found) if self.is_guessed else found


def find_input(
    paths: Sequence[str],
    source: str | None,
    *,
    text_column: str | None,
    id_column: str | None,
    line_sentences: bool,
    encoding: str,
) -> Input:
    files = []
    for path in paths:
        names = list(_files_under(path)) if os.path.isdir(path) else [path]
        if not names:
            raise ValueError(f"the folder {path} has no files")
        is_relative = len(paths) == 1 and os.path.isdir(path)
        for name in names:
            id = PurePath(os.path.relpath(name, path) if is_relative else name).as_posix()
            files.append(File(name, id, source or _named_source(name, encoding)))
    is_table = [file.source in TABLE_FORMATS for file in files]
    if id_column is not None and text_column is None:
        raise click.UsageError("--id-column needs --text-column")
    if text_column is not None and not all(is_table):
        name = display_name(files[is_table.index(False)].path)
        raise click.UsageError(
            f"--text-column needs a table, and the name of {name} "
            f"does not say that it is one: give --from {', '.join(TABLE_FORMATS)}"
        )
    if odd := [file for file in files if _kind_of(file.source) != _kind_of(files[0].source)]:
        raise click.UsageError(
            f"only some of the files are named as {odd[0].source} ({odd[0].path}): give --from"
        )
    found = Input(
        files=files,
        has_documents=any(is_table) or any(map(os.path.isdir, paths)),
        is_guessed=source is None,
        text_column=text_column,
        id_column=id_column,
        line_sentences=line_sentences,
        encoding=encoding,
    )
    if text_column is None and any(is_table):  # fails, with its columns, before any output
        next(replace(found, files=[files[is_table.index(True)]]).read(None), None)
    return found


def _kind_of(source: str) -> str:
    return "text" if source in TABLE_FORMATS else "words" if source in CORPUS_SOURCES else source


def _named_source(path: str, encoding: str) -> str:
    suffix = suffix_of(path)
    if suffix in ("xls", "xlsx", "ods"):
        raise ValueError(f"{path} is a workbook: save it as CSV, and give --text-column")
    if suffix == "conll":
        return "conllu" if corpus_format(path, encoding) == "conllu" else "columns"
    if suffix in ("conllup", "cupt"):
        return "conllx"  # whose reader follows a declaration of the columns
    return "tsv" if suffix == "tsv" else named_format(path) or "text"


def _files_under(folder: str) -> Iterator[str]:
    """In order of name, without those that are hidden."""

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (
            os.path.join(parent, name) for name in sorted(names) if not name.startswith(".")
        )


def _refusing_json(found: Iterator[Passage]) -> Iterator[Passage]:
    if (first := next(found, None)) is None:
        return
    if _JSON.match(first.text or ""):
        raise ValueError(
            f"{display_name(first.path)} is JSON: give --from jsonl (or json) and --text-column; "
            "or, to tag it all as prose, --from text"
        )
    yield from chain([first], found)
