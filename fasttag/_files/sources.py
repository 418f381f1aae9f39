"""Expand paths into files, and find the format of each."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from fasttag._formats.markup import MARKUP_FORMATS
from fasttag._formats.naming import corpus_format, named_format, suffix_of
from fasttag._formats.option_error import OptionError
from fasttag._formats.tables import TABLE_FORMATS
from fasttag._formats.text_files import STANDARD_INPUT, valid_text

KINDS = {
    **dict.fromkeys(("text", *MARKUP_FORMATS, *TABLE_FORMATS), "text"),
    "tokens": "tokens",
    "conllu": "conllu",
    **dict.fromkeys(("columns", "vertical", "trees", "conllx"), "words"),
}
"""Each input format, and what its passages hold. Files of one kind can be read together."""

_SUFFIXES = {
    **{name: name for name in ("tsv", *MARKUP_FORMATS)},
    **dict.fromkeys(("htm", "xhtml"), "html"),
    **dict.fromkeys(("conllup", "cupt"), "conllx"),  # whose reader follows declared columns
}
# Hidden files, and the notes that Spark and Hadoop leave beside their data.
_NOT_DATA = re.compile(r"\..*|_(SUCCESS|temporary|(common_|spark_)?metadata|(committ|start)ed_\w+)")


@dataclass(frozen=True)
class File:
    path: str
    id: str
    format: str


def find_files(paths: Sequence[str], format: str | None, encoding: str) -> list[File]:
    """Return the files in order. The files of a single folder have ids relative to it."""
    if format not in (*KINDS, None):
        raise OptionError(f"`format=` must be one of {', '.join(KINDS)}, not {format!r}")
    if not paths:
        raise ValueError("no files were given")
    files = []
    for path in paths:
        is_folder = path != STANDARD_INPUT and os.path.isdir(path)
        names = list(_files_under(path, set())) if is_folder else [path]
        if not names:
            raise ValueError(f"the folder {path} has no files")
        for name in names:
            id = PurePath(os.path.relpath(name, path) if is_folder and len(paths) == 1 else name)
            file_format = format or _format_of(name, encoding)
            files.append(File(name, valid_text(id.as_posix()), file_format))
    if odd := [file for file in files if KINDS[file.format] != KINDS[files[0].format]]:
        raise OptionError(
            f"only some of the files are named as {odd[0].format} ({odd[0].path}): give `format=`"
        )
    return files


def _format_of(path: str, encoding: str) -> str:
    suffix = suffix_of(path)
    if suffix in ("xls", "xlsx", "ods"):
        raise ValueError(f"{path} is a workbook: save it as CSV, and give `text_column=`")
    if suffix == "conll":
        return "conllu" if corpus_format(path, encoding) == "conllu" else "columns"
    return _SUFFIXES.get(suffix) or named_format(path) or "text"


def _files_under(folder: str, ancestors: set[str]) -> Iterator[str]:
    """Yield a folder's files in order of name, then its subfolders'. Links are followed."""
    if (real := os.path.realpath(folder)) in ancestors:
        return
    with os.scandir(folder) as entries:
        found = sorted((x.is_dir(), x.path) for x in entries if not _NOT_DATA.fullmatch(x.name))
    for is_folder, path in found:
        yield from _files_under(path, ancestors | {real}) if is_folder else [path]
