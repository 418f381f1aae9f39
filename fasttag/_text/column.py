"""One layer of a batch: an integer for each token, and the tags that the integers stand for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._sparse.key_index import KeyIndex
from fasttag._text.tuples import join_columns

Layer = str | Sequence[str] | None
"""As users name layers: one, several for tuples of tags, or None for a default."""


@dataclass(frozen=True, eq=False)
class Column:
    """Token i has the tag `tags[ids[i]]`. A tag may be listed twice, or be no token's."""

    ids: NDArray[np.int32]
    tags: list[Any]

    @classmethod
    def of(cls, tags: Iterable[Hashable]) -> Column:
        numbers: dict[Hashable, int] = {}
        ids = [numbers.setdefault(tag, len(numbers)) for tag in tags]
        return cls(np.array(ids, np.int32), list(numbers))

    def to_list(self) -> list[Any]:
        return [self.tags[i] for i in self.ids.tolist()]

    def compacted(self) -> Column:
        """Without the tags that no token has, where those are surely the most."""
        if len(self.tags) <= 256:
            return self
        index = KeyIndex()
        ids = index.add(self.ids.astype(np.int64))
        return Column(ids, [self.tags[i] for i in index.keys().tolist()])

    def equals(self, other: Column) -> NDArray[np.bool_]:
        """For each token, whether the two columns give it the same tag."""
        numbers = Column.of([*self.tags, *other.tags]).ids
        return numbers[self.ids] == numbers[len(self.tags) + other.ids]


class PerTag:
    """An array made from lists of tags, and kept until other lists come.

    A stage gives the same list for every batch, or the same with more at its end.
    """

    _last: tuple[Sequence[list[Any]], list[tuple[int, int]], NDArray[Any]] | None = None

    def get(self, make: Callable[..., NDArray[Any]], *lists: list[Any]) -> NDArray[Any]:
        last, key = self._last, [(id(tags), len(tags)) for tags in lists]
        if last is None or last[1] != key:
            last = self._last = lists, key, make(*lists)  # the lists live on, so no id is reused
        return last[2]


def zipped(columns: Sequence[Column]) -> Column:
    """A column of tuples. Tokens that agree in every column share one."""
    return Column(*join_columns(columns))


def layer_names(layer: str | Iterable[str]) -> tuple[str, ...]:
    is_several = isinstance(layer, Iterable) and not isinstance(layer, str)
    names = tuple(layer) if is_several else (layer,)
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError(f"layers must be distinct names, such as ('upos', 'xpos'), not {layer!r}")
    return names  # type: ignore[return-value]
