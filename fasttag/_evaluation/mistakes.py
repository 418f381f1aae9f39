"""A word whose gold and predicted tags differ, in its context."""

from __future__ import annotations

from dataclasses import dataclass

from fasttag._formats.sentence import Sentence

CONTEXT = 6  # words on each side


@dataclass(frozen=True)
class Mistake:
    """A word whose predicted tag differs from its gold tag.

    Attributes
    ----------
    sentence, position : int
        The index of the sentence, and of the word in it, both from 0.
    layer : str
        The layer of the tags.
    gold, predicted : str
        The two tags.
    before, word, after : str
        The word, and up to six words of its sentence on each side.
    confidence : float or None
        The probability of the predicted tag, if it is known.
    """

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
