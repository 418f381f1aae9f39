"""From tagged sentences to a model: read, index, learn, round, compile."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from fasttag._chain.labels.constraints import forbidden_mask
from fasttag._chain.model.chain_model import ChainModel, Decoding
from fasttag._chain.model.training_log import TrainingLog
from fasttag._chain.model.weight_matrix import WeightMatrix
from fasttag._chain.predict.predictor import Predictor
from fasttag._chain.train.dev_set import DevSet
from fasttag._chain.train.rounding import round_weights
from fasttag._chain.train.training_data import StartingPoint, TaggedText, TrainingData, index

Progress = Callable[[int, int, float | None], None]
"""A callback that takes the passes made, the most passes, and the dev set's score or None."""


@dataclass(frozen=True, eq=False)
class Learned:
    """Weights as real numbers, and how to search with them."""

    weights: WeightMatrix
    decoding: Decoding


DevScore = Callable[[Learned], float]


class Learner(Protocol):
    @property
    def gives_probabilities(self) -> bool:
        """True if the learner's scores need no calibration to give probabilities."""

    def learn(
        self, data: TrainingData, dev_score: DevScore | None, on_progress: Progress
    ) -> tuple[Learned, dict[str, Any]]:
        """Return the weights, and the tagger's public attributes, such as `n_iter_`."""


def fit(
    text: TaggedText,
    start: StartingPoint,
    learner: Learner,
    *,
    dev: DevSet | None = None,
    max_features: int | None = None,
    forbidden_transitions: Any = None,
    on_progress: Progress | None = None,
) -> tuple[ChainModel, TrainingLog]:
    """Train a model on a text from `training_data.read`, and return it with its log."""
    data = index(text, start)
    forbidden = forbidden_mask(data.history.labels, forbidden_transitions)  # fails before the work

    def rounded(learned: Learned) -> ChainModel:
        features, weights, scale = round_weights(
            data.features, data.history.labels, learned.weights, max_features
        )
        return ChainModel(features, data.history, weights, scale, learned.decoding)

    def dev_score(learned: Learned) -> float:
        assert dev is not None
        return dev.score(Predictor(rounded(learned), forbidden=forbidden))

    on_progress = on_progress or (lambda *_: None)
    learned, results = learner.learn(data, dev_score if dev else None, on_progress)
    model = rounded(learned)
    if max_features is not None:
        model = replace(model, features=model.features.without_unused_values())
    if dev is not None and not learner.gives_probabilities:
        model = dev.calibrated(model)

    is_calibrated = learner.gives_probabilities or dev is not None
    log = TrainingLog(len(text.batch), text.batch.n_tokens, 0, is_calibrated, results)
    return model, log if start.training_log is None else start.training_log.followed_by(log)
