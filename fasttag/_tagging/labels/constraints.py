"""Users' constraints, as masks over labels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._tagging.labels.label_set import LabelSet, Layer


def token_masks(
    labels: LabelSet, layer: Layer, sentences: list[tuple[int, list[Any], Any]]
) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Each token's number in a table of masks, whose row 0 allows every label.

    A sentence's constraints are None, a list with an item for each token, or a mapping from
    position to item. An item is None, a tag, or a collection of tags.
    """
    tags = labels.tags(layer)
    # Where whole labels are tuples, a bare tag means the first layer's.
    bare_tags = labels.tags(labels.layers[0]) if layer is None else tags
    known = {*tags, *bare_tags}
    masks = [np.ones(len(labels), np.uint8)]
    numbers: dict[frozenset[Any], int] = {}
    result = np.zeros(sum(len(tokens) for _, tokens, _ in sentences), np.int32)
    first = 0
    for index, tokens, items in sentences:
        for position, item in _by_position(items, len(tokens), index):
            is_one = not isinstance(item, Iterable) or isinstance(item, str)
            choices = frozenset(
                [item] if is_one or (type(item) is tuple and item in known) else item
            )
            if choices not in numbers:
                place = f"sentence {index}, token {position}"
                if not choices:
                    raise ValueError(f"{place}: the constraint excludes every tag")
                if unknown := choices - known:
                    raise ValueError(f"{place}: the model has no tag {min(unknown, key=str)!r}")
                numbers[choices] = len(masks)
                pairs = zip(tags, bare_tags, strict=True)
                masks.append(np.array([not choices.isdisjoint(pair) for pair in pairs], np.uint8))
            result[first + position] = numbers[choices]
        first += len(tokens)
    return result, np.array(masks)


def _by_position(items: Any, length: int, index: int) -> list[tuple[int, Any]]:
    if items is None:
        return []
    if isinstance(items, str | set):
        raise TypeError(f"sentence {index}: allowed needs a list or a dict for each sentence")
    if not isinstance(items, Mapping):
        items = dict(enumerate(items))
        if len(items) != length:
            raise ValueError(f"sentence {index} has {length} tokens but {len(items)} constraints")
    for position in items:
        if position not in range(length):
            raise ValueError(f"sentence {index} has no token {position!r} to constrain")
    return [(int(position), item) for position, item in items.items() if item is not None]


def forbidden_mask(labels: LabelSet, rule: Any) -> NDArray[np.bool_] | None:
    """[b, y] is whether label y may not follow label b; the last b is the start of a sentence.

    `rule` is "bio", or pairs of tags, the first of which may be None for the start.
    """
    if rule is None:
        return None
    if isinstance(rule, str) and rule != "bio":
        raise ValueError(f"forbidden_transitions must be 'bio' or pairs of tags, not {rule!r}")
    mask = np.zeros((len(labels) + 1, len(labels)), bool)
    unknown = set() if rule == "bio" else {tuple(pair) for pair in rule}
    pairs = set(unknown)
    for layer in labels.layers:
        tags, groups = labels.groups(layer)
        columns = {tag: groups == i for i, tag in enumerate(tags)}
        rows = {tag: np.append(is_tag, False) for tag, is_tag in columns.items()}
        rows[None] = np.arange(len(labels) + 1) == len(labels)
        for before, tag in _bio_pairs(tags) if rule == "bio" else pairs:
            if before in rows and tag in columns:
                mask[np.ix_(rows[before], columns[tag])] = True
                unknown.discard((before, tag))
    if unknown:
        raise ValueError(f"the transition {min(unknown, key=str)!r} names a tag that is unknown")
    return mask


def _bio_pairs(tags: list[Any]) -> list[tuple[Any, Any]]:
    """I-X may only follow B-X or I-X."""
    insides = [tag for tag in tags if isinstance(tag, str) and (tag == "I" or tag[:2] == "I-")]
    return [
        (before, tag)
        for tag in insides
        for before in (None, *tags)
        if before not in (tag, "B" + tag[1:])
    ]
