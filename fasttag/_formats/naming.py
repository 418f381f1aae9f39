"""Find a file's format from its name or its first lines."""

from __future__ import annotations

import os
import re
from itertools import islice
from pathlib import PurePath

from fasttag._formats.atomic import StrPath
from fasttag._formats.text_files import read_lines
from fasttag._formats.vertical import MARKUP

TREEBANK_FORMATS = ("conllu", "conllx")
RECORD_FORMATS = ("jsonl", "json", "parquet")
_PLAIN_FORMATS = ("columns", "wordtag", "vertical", "trees", "csv")
CORPUS_FORMATS = (*TREEBANK_FORMATS, *_PLAIN_FORMATS, *RECORD_FORMATS)

_SUFFIXES = {
    **dict.fromkeys(("conllu", "conllup", "cupt"), "conllu"),
    **dict.fromkeys(("vrt", "vert"), "vertical"),
    **dict.fromkeys(("mrg", "ptb", "tree", "trees"), "trees"),
    **dict.fromkeys(("jsonl", "ndjson"), "jsonl"),
    **dict.fromkeys(("iob", "iob2", "bio"), "columns"),
    **{name: name for name in ("conllx", "csv", "json", "parquet")},
}
_SAMPLE_LINES = 40
_CONLLU_ROW = re.compile(r"\s*[\d.-]+ *(\t[^\t]*){9}\s*$")
_TREE = re.compile(r"\s*\(\s*(\(|$|[\w-]+\s*(\(|$))")


def suffix_of(path: StrPath) -> str:
    return PurePath(os.fspath(path).lower().removesuffix(".gz")).suffix[1:]


def named_format(path: StrPath) -> str | None:
    return _SUFFIXES.get(suffix_of(path))


def corpus_format(path: StrPath, encoding: str) -> str:
    """Return a tagged file's format, from its name or, as for .txt and .conll, its first lines."""
    if name := named_format(path):
        return name
    if not os.path.isfile(path):  # a pipe cannot be read twice
        return "conllu"
    head = islice(read_lines(path, encoding), _SAMPLE_LINES)
    lines = [line for _, line in head if line.strip()]
    rows = [line for line in lines if not line.startswith("#")]
    if rows and rows[0].startswith("id\t") and "\tsentence\t" in rows[0]:  # our own table
        return "columns"
    if not rows or "global.columns" in lines[0] or any(map(_CONLLU_ROW.match, rows)):
        return "conllu"
    if rows[0].lstrip().startswith('{"'):
        return "jsonl"
    if _TREE.match(rows[0]):
        return "trees"
    if MARKUP.fullmatch(rows[0]):
        return "vertical"
    items = " ".join(rows).split()
    is_inline = sum(any(mark in item[1:-1] for mark in "/_|") for item in items) > 0.75 * len(items)
    return "wordtag" if is_inline else "columns"
