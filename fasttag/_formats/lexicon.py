"""Lexicon files: a word and its class on each line."""

from __future__ import annotations

from fasttag._formats.atomic import StrPath
from fasttag._formats.columns import check_first_row, split_row
from fasttag._formats.text_files import FormatError, display_name, read_lines


def read_lexicon(path: StrPath, *, encoding: str = "utf-8") -> dict[str, str]:
    """A word listed with several classes gets one that names them all, such as `NOUN|VERB`."""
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
    return {word: "|".join(sorted(names)) for word, names in classes.items()}
