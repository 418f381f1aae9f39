"""A word whose gold and predicted tags differ, in its context."""

from __future__ import annotations

from dataclasses import dataclass

from fasttag._formats.sentence import Sentence

CONTEXT = 6  # words on each side


@dataclass(frozen=True)
class Mistake:
    """`sentence` and `position` count from 0. `confidence` is that of `predicted`, if known."""

    __module__ = "fasttag"

    sentence: int
    position: int
    layer: str
    gold: str
    predicted: str
    before: str
    word: str
    after: str
    confidence: float | None = None


def mistake_at(
    sentence: Sentence,
    index: int,
    position: int,
    layer: str,
    tags: tuple[str, str],
    confidence: float | None = None,
) -> Mistake:
    words = sentence.words
    before = " ".join(words[max(position - CONTEXT, 0) : position])
    after = " ".join(words[position + 1 : position + 1 + CONTEXT])
    return Mistake(index, position, layer, *tags, before, words[position], after, confidence)
