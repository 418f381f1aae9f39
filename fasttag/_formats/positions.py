"""Which column holds a layer, in files whose columns have no names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

LAST = -1


def find_positions(
    layers: Sequence[str], n_tags: int, usual: Mapping[str, int], *, first_number: int = 2
) -> dict[str, int]:
    """Return each layer's position among the columns of tags, from 0.

    A layer is named as is usual in the format, or by its column's number. Failing that, layers
    are the columns in order, as `fasttag tag` writes them.
    """
    found = {}
    for layer in layers:
        position = int(layer) - first_number if layer.isdecimal() else usual.get(layer)
        if position is not None and (layer in usual or position >= 0) and position < n_tags > 0:
            found[layer] = position % n_tags
    is_named = len(set(found.values())) == len(layers)
    is_written_by_us = len(layers) > 1 and layers[0] in ("upos", "xpos", "lemma", "feats")
    fills_file = len(layers) == n_tags or 1 < len(layers) == n_tags - 1
    if not any(map(str.isdecimal, layers)) and (
        (len(layers) == n_tags and is_written_by_us) or (fills_file and not is_named)
    ):
        return {layer: i for i, layer in enumerate(layers)}
    if is_named:
        return found
    for layer in layers:
        if layer not in found:
            raise LookupError(
                f"no column for the layer {layer!r}: the word has {n_tags} after it. "
                f"Use {', '.join(usual)} or a column's number, from {first_number}"
            )
    raise LookupError(f"two of the layers {', '.join(layers)} are one column")
