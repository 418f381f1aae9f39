"""What is scored: a model, or tags that some tool has predicted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.sentence import Sentence
from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.batch import TokenBatch
from fasttag._text.column import Column


class System:
    """Layers are named as the gold sentences name them."""

    def predict(self, gold: Sequence[Sentence]) -> dict[str, list[str]]:
        """By layer, a tag for each word of the next sentences."""
        raise NotImplementedError

    def finish(self) -> None:
        """There are no more sentences."""

    def tag_set(self, layer: str) -> Sequence[Any] | None:
        return None

    def are_unknown(self, gold: Sequence[Sentence]) -> NDArray[np.bool_]:
        return np.zeros(sum(len(sentence.words) for sentence in gold), bool)

    def gives_bio(self, layer: str) -> bool:
        """Whether it begins every span with B, even if it learned from IOB1."""
        return False


class ModelSystem(System):
    def __init__(self, pipeline: Pipeline, layers: Mapping[str, str]) -> None:
        """`layers` gives the model's name for each."""
        self.pipeline, self.layers, self.batch = pipeline, layers, TokenBatch()

    def predict(self, gold: Sequence[Sentence]) -> dict[str, list[str]]:
        self.batch = TokenBatch(sentence.words for sentence in gold)
        columns = {name: self.pipeline.column(self.batch, own) for name, own in self.layers.items()}
        return {name: list(map(str, column.to_list())) for name, column in columns.items()}

    def confidences(self, layer: str) -> NDArray[np.float64]:
        """Of the last predictions."""
        return self.pipeline.confidences(self.batch, [self.layers[layer]])

    def tag_set(self, layer: str) -> Sequence[Any] | None:
        return self.pipeline.tag_set(self.layers[layer])

    def are_unknown(self, gold: Sequence[Sentence]) -> NDArray[np.bool_]:
        words = Column.of(word for sentence in gold for word in sentence.words)
        return ~np.array(list(map(self.pipeline.knows, words.tags)), bool)[words.ids]

    def gives_bio(self, layer: str) -> bool:
        stage = self.pipeline.stage_of(self.layers[layer]).opened()
        return str(getattr(stage, "forbidden_transitions", None)) == "bio"


class GivenSystem(System):
    def __init__(self, sentences: Iterable[Sentence], layers: Sequence[str], name: str) -> None:
        self.sentences = (sentence for sentence in sentences if sentence.words)
        self.layers, self.name, self.n_read = layers, name, 0

    def predict(self, gold: Sequence[Sentence]) -> dict[str, list[str]]:
        tags: dict[str, list[str]] = {layer: [] for layer in self.layers}
        for expected in gold:
            self.n_read += 1
            if (given := next(self.sentences, None)) is None:
                raise ValueError(f"{self.name} ends before gold sentence {self.n_read}")
            if given.words != expected.words:
                pairs = zip([*given.words, None], [*expected.words, None], strict=False)
                own, other = next(pair for pair in pairs if pair[0] != pair[1])
                raise ValueError(
                    f"sentence {self.n_read} of {self.name} has {own or 'no word'!r} where "
                    f"the gold has {other or 'no word'!r}: to score other tokens, use CoNLL-U "
                    "and --raw"
                )
            for layer, own_tags in tags.items():
                own_tags += given.tags(layer)
        return tags

    def finish(self) -> None:
        if next(self.sentences, None) is not None:
            raise ValueError(f"{self.name} goes on after the gold's {self.n_read} sentences")
