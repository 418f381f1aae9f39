"""Sentences with their names marked."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import fasttag

Example = tuple[list[str], list[str]]
"""A sentence's words, and their BIO tags."""
Name = tuple[str, int, int]
"""A name's label, its first token, and the token after its last."""

WEB = "ewt"
"""The only web text that people labelled. It is small, and has no MISC."""
# These are no part of a person's name.
_TITLES = """Mr Mr. Mrs Mrs. Ms Ms. Miss Dr Dr. Prof Prof. Professor Sir Lord Lady President
Senator Sen. Rep. Gov. Governor Mayor Judge Captain Capt Capt. General Gen. Rev. Sheikh Aunt Uncle
Colonel Col. Lt. Sgt. Major Sergeant Inspector Father Madame Monsieur Dame Chancellor Minister"""
TITLES = _TITLES.split()


def read_names(path: Path) -> list[Example]:
    corpus = fasttag.read_corpus(path)
    return list(zip(corpus.tokens, corpus.labels, strict=True))


def spans_of(tags: Sequence[str]) -> list[Name]:
    names: list[Name] = []
    for i, tag in enumerate(tags):
        if tag[0] == "I" and names and names[-1][::2] == (tag[2:], i):
            names[-1] = (*names[-1][:2], i + 1)
        elif tag != "O":
            names.append((tag[2:], i, i + 1))
    return names


def tags_of(names: Iterable[Name], length: int) -> list[str]:
    tags = ["O"] * length
    for label, start, stop in names:
        tags[start:stop] = [f"B-{label}"] + [f"I-{label}"] * (stop - start - 1)
    return tags
