"""Turn trained weights into the integers that are the model."""

from __future__ import annotations

import numpy as np

from fasttag._chain.features.template_features import TemplateFeatures
from fasttag._chain.labels.label_set import LabelSet
from fasttag._chain.model.chain_model import MAX_WORD_SCORE, Features
from fasttag._chain.model.weight_matrix import WeightMatrix

# Users' own features may have values of any size, so their weights keep more digits.
MAX_OWN_WEIGHT = 2**30


def round_weights(
    features: Features, labels: LabelSet, weights: WeightMatrix, max_features: int | None
) -> tuple[Features, WeightMatrix, float]:
    """Return the features that keep a weight, the integer weights, and the value of their unit.

    With `max_features` the model is meant to be small, so templates' weights take one byte each.
    """
    if max_features is not None:
        weights = strongest(weights, max_features)
    largest = float(np.abs(weights.values).max(initial=0))
    if not np.isfinite(largest):
        raise ValueError("the weights overflowed: scale the feature values down")
    scale = largest / MAX_OWN_WEIGHT
    if isinstance(features, TemplateFeatures):
        # Tagging is quickest where a whole label's score fits in 16 bits, so give up precision.
        n_summed = labels.depth if labels.depth <= (12 if len(labels) <= 128 else 3) else 1
        # Rounding may add a half for each template.
        room = MAX_WORD_SCORE // n_summed - len(features.templates)
        scale = max(weights.largest_sum(features.starts) / room, largest / MAX_WORD_SCORE)
        if max_features is not None:
            scale = max(scale, largest / 127)
    scale = max(scale, 1e-30)
    values = np.rint(weights.values * (1 / scale)).astype(np.int32)
    weights = weights.with_values(values).select(values != 0)

    is_kept = weights.sizes > 0
    is_kept[len(features) :] = True
    starts = np.append(weights.starts[:-1][is_kept], len(weights))
    kept_features = features.select(is_kept[: len(features)])
    return kept_features, WeightMatrix(starts, weights.parts, weights.values), scale


def strongest(weights: WeightMatrix, n: int) -> WeightMatrix:
    """Return the n largest weights. Favouring those of common features measured worse."""
    if len(weights) <= n:
        return weights
    is_kept = np.zeros(len(weights), bool)
    is_kept[np.argsort(-np.abs(weights.values), kind="stable")[:n]] = True
    return weights.select(is_kept)
