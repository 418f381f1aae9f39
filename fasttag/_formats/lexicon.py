"""Lexicon files: a word and its class on each line."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from fasttag._formats.atomic import StrPath
from fasttag._formats.columns import check_first_row, split_row
from fasttag._formats.positions import look_swapped
from fasttag._formats.text_files import FormatError, Paths, display_name, list_paths, read_lines


def read_lexicons(paths: Paths | Mapping[str, Any], encoding: str) -> dict[str, Any]:
    """Return the lexicons, each named after its file. A dict of lexicons is only copied."""
    if isinstance(paths, Mapping):
        return dict(paths)
    lexicons = {}
    for path in list_paths(paths):
        name = PurePath(os.fspath(path).removesuffix(".gz")).stem
        if name in lexicons:
            raise ValueError(f"two lexicon files are named {name}: rename one")
        lexicons[name] = read_lexicon(path, encoding=encoding)
    return lexicons


def read_lexicon(path: StrPath, *, encoding: str = "utf-8") -> dict[str, str]:
    """Return each word's class. Several classes of one word are joined, as in `NOUN|VERB`."""
    classes: dict[str, set[str]] = {}
    for number, line in read_lines(path, encoding):
        if line.isspace():
            continue
        row = split_row(line)
        if len(row) != 2:
            problem = f"expected a word, a tab and its class, not {line.strip()!r:.40}"
            raise FormatError(path, number, problem)
        if not classes:
            check_first_row(path, number, row)
            first_line, has_tabs = number, "\t" in line.strip()
        elif ("\t" in line.strip()) != has_tabs:
            problem = f"this and line {first_line} do not both have a tab: is one of them a title?"
            raise FormatError(path, number, problem)
        classes.setdefault(row[0], set()).add(row[1])
    if not classes:
        raise ValueError(f"the lexicon {display_name(path)} is empty")
    if look_swapped(classes, [name for names in classes.values() for name in names]):
        problem = "the first column looks like classes, and the second like words: swap them"
        raise FormatError(path, first_line, problem)
    return {word: "|".join(sorted(names)) for word, names in classes.items()}
