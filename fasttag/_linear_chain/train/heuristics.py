"""The perceptron's rules of thumb. Each was set on the dev sets of several treebanks.

Scores are measured in steps: one update moves a token's score by about one.
"""

from __future__ import annotations

import math

import numpy as np

from fasttag._linear_chain.features.template_features import TemplateFeatures
from fasttag._linear_chain.train.training_data import TrainingData

# Without `max_iter`, training sees about this many tags: a small treebank gains from more passes.
TAGS_TO_SEE = 3_000_000
MIN_PASSES, MAX_PASSES = 15, 40

# In gaps. Few labels pass the narrow beam, which is safe only where the word scores stand alone.
TRAINING_BEAM, NARROW_BEAM, WIDE_BEAM = 1.5, 1.45, 5.0
TRAINING_CANDIDATES = 6
UNCALIBRATED_TEMPERATURE = 1 / 3

# With so many features for a token, as the default templates give, they outweigh the history.
STRONG_STEP = 30


def step_size(data: TrainingData) -> float:
    """‖f‖² of the average token."""
    sets = data.feature_sets
    squares = len(sets.indices) if sets.values is None else np.square(sets.values).sum()
    return float(squares) / len(sets) or 1.0


def typical_gap(data: TrainingData, step: float, margin: float) -> float:
    """How far training pushes the right label ahead of the next."""
    return step * math.sqrt(_count_parts(data) / len(data.gold)) * max(1, margin)


def words_stand_alone(data: TrainingData, dropout: float) -> bool:
    """Whether dropout hides the history often enough for word scores to learn to do without."""
    return dropout >= 0.1 and isinstance(data.features, TemplateFeatures)


def history_rate(step: float) -> float:
    """The history has a few features whatever the templates, so beside few it learns slowly."""
    return math.sqrt(min(1, step / STRONG_STEP))


def most_rescued(step: float) -> float:
    """The share of tokens that the history may win from outside the beam before the beam widens."""
    return 0.002 * max(1, step / 8) ** 2 if step < STRONG_STEP else math.inf


def default_passes(data: TrainingData) -> int:
    return int(np.clip(TAGS_TO_SEE // _count_parts(data), MIN_PASSES, MAX_PASSES))


def smallest_useful_weight(data: TrainingData, step: float) -> float:
    """On a large corpus, weights of at most one update are half of the model and change next to
    nothing. On a small one, or with few templates, they are all that it knows."""
    return min(1, len(data.gold) / 100_000) * min(1, step / 40)


def known_rate(data: TrainingData) -> float:
    """The size of a step for weights that earlier tokens have set, which whole steps would undo.

    It is the new tokens' share. The noise of n steps grows as √n, so a few tokens can afford more,
    and need it to be learned at all. That n counts every token since `fit`, in however many calls.
    """
    n_new, earlier = len(data.gold), data.earlier
    if earlier is None:
        return 1
    share = n_new / (n_new + earlier.n_tokens)
    return min(1, max(share, 2 / math.sqrt(n_new + earlier.n_later_tokens)))


def _count_parts(data: TrainingData) -> int:
    return int(np.array([len(parts) for parts in data.history.labels.parts_of])[data.gold].sum())
