"""An even sample of a corpus of any size, for the stages that follow the first."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from sys import intern

from fasttag._formats.sentence import Sentence

EXCERPT_WORDS = 2_000
MAX_EXCERPTS = 250


class Sample:
    """A reservoir sample of whole excerpts, in order, since the segmenter needs running text."""

    def __init__(self, seed: int | None) -> None:
        self._random = random.Random(None if seed is None else int(seed))
        self._excerpts: list[list[Sentence]] = []

    def drawing_from(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Yield every sentence, and keep the sample on the way."""
        n_excerpts, n_words, is_kept = 0, EXCERPT_WORDS, False
        for sentence in sentences:
            if n_words >= EXCERPT_WORDS:
                n_excerpts, n_words = n_excerpts + 1, 0
                place = self._random.randrange(n_excerpts)
                if is_kept := place < MAX_EXCERPTS:
                    if n_excerpts > MAX_EXCERPTS:
                        del self._excerpts[place]
                    self._excerpts.append([])
            if is_kept:
                self._excerpts[-1].append(_interned(sentence))
            n_words += len(sentence.words)
            yield sentence

    def sentences(self) -> list[Sentence]:
        return [sentence for excerpt in self._excerpts for sentence in excerpt]


def _interned(sentence: Sentence) -> Sentence:
    """Return the sentence with one copy of each string, which takes a fraction of the memory."""
    columns = {name: tuple(map(intern, cells)) for name, cells in sentence.columns.items()}
    return replace(sentence, words=list(map(intern, sentence.words)), columns=columns)
