"""Check a user's sentences and tags, and pair them as a stream."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from fasttag._batches.batch import as_list

Sentences = Iterable[Iterable[Any]]
Example = tuple[list[Any], list[Any]]

_END = object()


def as_sentences(X: Any) -> Iterable[Any]:
    if type(X) is list:
        return X
    if isinstance(X, str):
        raise TypeError("expected lists of tokens, not a string: use tag_text() for raw text")
    if not isinstance(X, Iterable) and not hasattr(X, "__getitem__"):
        raise TypeError(f"expected lists of tokens, not {type(X).__name__}")
    return X


def as_lists(X: Any) -> list[list[Any]]:
    """Only a list's own lists are not copied: an iterator may refill one."""
    is_whole, numbered = type(X) is list, enumerate(as_sentences(X))
    return [s if is_whole and type(s) is list else as_list(s, i) for i, s in numbered]


def in_step(X: Any, other: Any, name: str) -> Iterator[tuple[int, list[Any], Any]]:
    """Yield each sentence's index, its tokens, and its item of `other`."""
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
