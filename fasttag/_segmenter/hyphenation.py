"""Tell a word that is broken at a line's end from a compound that has a hyphen there."""

from __future__ import annotations

from itertools import takewhile

from fasttag._segmenter.characters import fold, kind
from fasttag._sparse.name_index import NameIndex
from fasttag._text.folding import plain_characters


def is_broken_word(before: str, after: str, words: NameIndex) -> bool:
    """Return whether the end of one line and the start of the next are parts of one word.

    Most such hyphens break a word. A compound has other hyphens, a capital, a part of one letter,
    or two parts that are among the language's common `words` while their sum is not.
    """
    head = _word_at_start(plain_characters(before[:-1])[::-1])[::-1]
    tail = _word_at_start(plain_characters(after))
    if before.endswith("\u00ad"):
        return bool(head and tail)
    if not before.endswith(("-", "\u2010")) or min(len(head), len(tail)) < 2:
        return False
    if tail[0].isupper() and not (head + tail).isupper():
        return False
    head, tail = fold(head), fold(tail)
    if "-" in head + tail or "0" in head + tail:
        return False
    return words.get(head + tail) >= 0 or words.get(head) < 0 or words.get(tail) < 0


def _word_at_start(text: str) -> str:
    return "".join(takewhile(lambda c: c in "-\u2010" or kind(c) in "Xxomd", text))
