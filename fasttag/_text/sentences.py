"""Check a user's sentences and tags, and pair them as a stream."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from fasttag._tagging.labels.label_set import Label
from fasttag._text.batch import as_list

Example = tuple[list[Any], list[Any]]

_END = object()


def as_sentences(X: Any) -> Iterable[Any]:
    if isinstance(X, str):
        raise TypeError("expected lists of tokens, not a string: use tag_text() for raw text")
    return X


def as_lists(X: Any) -> list[list[Any]]:
    """Those sentences that are lists already are not copied."""
    numbered = enumerate(as_sentences(X))
    return [tokens if type(tokens) is list else as_list(tokens, i) for i, tokens in numbered]


def in_step(X: Any, other: Any, name: str) -> Iterator[tuple[int, list[Any], Any]]:
    """Each sentence's index, its tokens, and its item of `other`."""
    for index, (tokens, item) in enumerate(zip_longest(as_sentences(X), other, fillvalue=_END)):
        if tokens is _END or item is _END:
            longer, shorter = (name, "X") if tokens is _END else ("X", name)
            raise ValueError(f"sentence {index} is in {longer}, but {shorter} ends before it")
        yield index, as_list(tokens, index), item


def paired(X: Any, y: Any, name: str = "y") -> Iterator[Example]:
    if X is None or y is None:
        raise TypeError(f"{name} and its sentences must be given together")
    for index, tokens, tags in in_step(X, y, name):
        if isinstance(tags, str) or not isinstance(tags, Iterable):
            raise TypeError(f"sentence {index}: {name} must hold a list of tags, not {tags!r:.40}")
        tags = list(tags)
        if len(tags) != len(tokens):
            raise ValueError(f"sentence {index} has {len(tokens)} tokens but {len(tags)} tags")
        yield tokens, tags


def as_label(given: Any, n_layers: int) -> Label:
    """One tag for each layer, of types that a model file can hold."""
    is_tuple = isinstance(given, tuple | list | np.ndarray)
    tags = tuple(given) if is_tuple else (given,)
    if len(tags) != n_layers:
        raise TypeError(
            f"expected a tag for each of {n_layers} layers, not {given!r:.40}: "
            "name the layers with layers=(...)"
        )
    if not all(isinstance(tag, str | int | np.integer) for tag in tags):
        raise TypeError(f"a tag must be a string or an integer, not {given!r:.40}")
    return tuple(str.__str__(tag) if isinstance(tag, str) else int(tag) for tag in tags)
