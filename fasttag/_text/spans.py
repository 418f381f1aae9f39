"""The spans that BIO, BIOES or BILOU tags mark. As in CoNLL's script, I may begin one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._text.column import Column

_SPAN_TAG = re.compile(r"O|[BIESLU](-.+)?")


@dataclass(frozen=True, eq=False)
class Spans:
    """Span i is the tokens from starts[i] to stops[i], and is of the kind `kinds` gives it."""

    starts: NDArray[np.intp]
    stops: NDArray[np.intp]
    kinds: Column

    def as_set(self) -> set[tuple[str, int, int]]:
        return set(
            zip(self.kinds.to_list(), self.starts.tolist(), self.stops.tolist(), strict=True)
        )


def are_span_tags(tags: Iterable[Any]) -> bool:
    return all(isinstance(tag, str) and _SPAN_TAG.fullmatch(tag) for tag in tags)


def find_spans(column: Column, sentence_offsets: NDArray[np.int64]) -> Spans:
    kinds, roles = _read_tags(tuple(column.tags))
    token_kinds = kinds.ids[column.ids]
    is_inside, may_follow, may_lead = roles.take(column.ids, axis=1)

    goes_on = np.zeros(len(column.ids) + 1, bool)  # from the token before
    goes_on[1:-1] = may_lead[:-1] & may_follow[1:] & (token_kinds[:-1] == token_kinds[1:])
    goes_on[sentence_offsets] = False
    starts = np.flatnonzero(is_inside & ~goes_on[:-1])
    stops = np.flatnonzero(is_inside & ~goes_on[1:]) + 1
    return Spans(starts, stops, Column(token_kinds[starts], kinds.tags))


@lru_cache(maxsize=16)
def _read_tags(tags: tuple[Any, ...]) -> tuple[Column, NDArray[np.bool_]]:
    """Each one's kind; and whether it is in a span, may follow a token of it, and may lead one."""
    prefixes = np.array([str(tag).partition("-")[0] for tag in tags], str)
    roles = [prefixes != "O", np.isin(prefixes, [*"IEL"]), ~np.isin(prefixes, [*"OELSU"])]
    return Column.of(str(tag).partition("-")[2] for tag in tags), np.array(roles)


def span_f1(gold: Column, predicted: Column, sentence_offsets: NDArray[np.int64]) -> float:
    """F1 = 2 · right / (gold + predicted), where a span must match in kind and extent."""
    one, other = (find_spans(column, sentence_offsets).as_set() for column in (gold, predicted))
    return 2 * len(one & other) / max(len(one) + len(other), 1)


def are_bio_tags(tags: Iterable[Any]) -> bool:
    """Or IOB1: span tags that mark no ends, and at least one span."""
    tags = set(tags)
    return are_span_tags(tags) and {tag[0] for tag in tags} - {"O"} in ({"B"}, {"I"}, {"B", "I"})


def as_bio(tags: Sequence[str]) -> list[str]:
    """One sentence's BIO or IOB1 tags, with B for the first token of every span."""
    return [
        "B" + tag[1:] if tag[0] == "I" and (before == "O" or before[1:] != tag[1:]) else tag
        for before, tag in zip(["O", *tags], tags, strict=False)
    ]


def as_bioes(tags: Sequence[str]) -> list[str]:
    """One sentence's BIO tags, with E for the last token of a span and S for the only one."""
    return [
        tag if tag == "O" or following == "I" + tag[1:] else "SE"[tag[0] == "I"] + tag[1:]
        for tag, following in zip(tags, [*tags[1:], "O"], strict=False)
    ]
