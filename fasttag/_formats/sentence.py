"""A sentence of a tagged corpus."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class SurfaceToken:
    """A token as the text spells it: one word, or several fused, as French `du` is `de le`."""

    form: str
    words: tuple[str, ...]
    space_after: bool


@dataclass(slots=True)
class Sentence:
    words: list[str]
    columns: Mapping[str, Sequence[str]]
    """The words' tags, by layer."""
    text: str | None = None
    starts_paragraph: bool = False
    fused: Mapping[int, tuple[str, int]] = field(default_factory=dict)
    """By the index of its first word, each multiword token's form and number of words."""
    unspaced: Sequence[int] = ()
    """The first word of each token that no space follows."""

    def tags(self, layer: str) -> list[str]:
        return list(self.columns[layer])

    def labels(self, layers: str | tuple[str, ...]) -> list[str] | list[tuple[str, ...]]:
        """As a tagger takes them: strings for one name, tuples for a tuple of names."""
        if isinstance(layers, str):
            return self.tags(layers)
        return list(zip(*(self.columns[layer] for layer in layers), strict=True))

    def surface_tokens(self) -> list[SurfaceToken]:
        tokens, first, unspaced = [], 0, set(self.unspaced)
        while first < len(self.words):
            form, n_words = self.fused.get(first, (self.words[first], 1))
            words = tuple(self.words[first : first + n_words])
            tokens.append(SurfaceToken(form, words, first not in unspaced))
            first += n_words
        return tokens
