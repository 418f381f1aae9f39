"""Notice a file that has its tags before its words, which would be learned as words."""

from __future__ import annotations

import re
from collections.abc import Collection

from fasttag._formats.sentence import UNIVERSAL_TAGS

_SPAN_TAG = re.compile(r"O|[BIESLU]-.+")
_NUMBER = re.compile(r"[-+.0-9e]+")


def are_surely_tags(first: Collection[str], other: Collection[str]) -> bool:
    """Return True if the first column holds span tags or UPOS tags, and the other does not."""

    def are_tags(column: Collection[str]) -> bool:
        return UNIVERSAL_TAGS.issuperset(column) or all(map(_SPAN_TAG.fullmatch, column))

    return are_tags(first) and len(set(first)) > 1 and not are_tags(other) and _has_words(other)


def look_swapped(first: Collection[str], other: Collection[str]) -> bool:
    """Return True if the first column looks like tags, and the other like their words.

    A text has more kinds of word than of tag, unless its words are single letters.
    """
    words, tags = set(first), set(other)
    if max(map(len, words), default=0) < 2 or all(map(_NUMBER.fullmatch, tags)):
        return False
    if all(word.isascii() and word == word.upper() for word in words) and _has_words(tags):
        return len(tags) > len(words) or are_surely_tags(first, other)
    return len(tags) >= 2 * len(words) + 2


def _has_words(column: Collection[str]) -> bool:
    return sum(cell != cell.upper() or not cell.isascii() for cell in column) > len(column) / 2
