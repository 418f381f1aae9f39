"""All that the command and the integrations may do with a tagger, beyond its public methods.

They get its `Pipeline`, and put batches through that.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fasttag._batches.sentences import Example
from fasttag._pipeline.pipeline import Pipeline as Pipeline
from fasttag._taggers.trainable import TrainableTagger

if TYPE_CHECKING:
    from fasttag._chain.train.fit import Progress

AnyTagger = TrainableTagger


def pipeline_of(tagger: AnyTagger) -> Pipeline:
    """Return the tagger's pipeline: one object until it is trained or its search options change."""
    return tagger._current()


def train(
    tagger: AnyTagger,
    examples: Iterable[Example],
    dev: Iterable[Example] | None,
    *,
    on_progress: Progress | None = None,
) -> None:
    """Train as `fit` does, from pairs of a sentence's tokens and its tags."""
    tagger._train(examples, dev, on_progress=on_progress)


def model_bytes(model: Any) -> bytes:
    """Return the bytes that the model's `save` would write."""
    return model._to_bytes()


def named_weights(pipeline: Pipeline) -> tuple[dict[Any, float], dict[Any, float]]:
    """Return the weights by (feature, tag) and by (tag, next tag).

    The tagger must be of order 1, with one layer.
    """
    states: dict[Any, float] = {}
    transitions: dict[Any, float] = {}
    model = pipeline.first.model
    tags, n_features = [tag for _, tag in model.labels.parts], len(model.features)
    entries = model.weights.rows.tolist(), model.weights.parts.tolist(), model.real_weights.tolist()
    for row, part, weight in zip(*entries, strict=True):
        if row < n_features:
            states[model.features.name(row), tags[part]] = weight
        else:
            transitions[tags[row - n_features], tags[part]] = weight
    return states, transitions
