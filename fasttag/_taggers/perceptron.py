"""A Viterbi tagger trained by the averaged structured perceptron (Collins 2002)."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from fasttag._estimator import check_integer, check_number
from fasttag._taggers.trainable import Lexicons, Progress, TrainableTagger
from fasttag._tagging.features.template_features import TemplateFeatures
from fasttag._tagging.features.templates import Template
from fasttag._tagging.features.vocabulary import WordFunctions
from fasttag._tagging.labels.label_set import Layer
from fasttag._tagging.model.chain_model import ChainModel
from fasttag._tagging.predict.predictor import Predictor

if TYPE_CHECKING:
    from fasttag._tagging.train.dev_set import DevSet
    from fasttag._tagging.train.training_data import TrainingData

# Without `max_iter`, training sees about this many tags: a small treebank gains from more passes.
TAGS_TO_SEE = 3_000_000
MIN_PASSES, MAX_PASSES = 15, 40

# Gaps between scores, in updates. Few labels pass the narrow beam, which is safe only where dropout
# has taught the word scores to stand alone.
TRAINING_BEAM, NARROW_BEAM, WIDE_BEAM = 1.5, 1.45, 5.0
TRAINING_CANDIDATES = 6
UNCALIBRATED_TEMPERATURE = 1 / 3


class PerceptronTagger(TrainableTagger):
    """The fastest tagger to train and to run. docs/reference.md describes each option."""

    _kind = "perceptron-tagger"
    _results = ("mistakes_", "dev_scores_", "converged_", "n_iter_")

    def __init__(
        self,
        *,
        order: int = 2,
        templates: Iterable[Template] | None = None,
        lexicons: Lexicons | None = None,
        functions: WordFunctions | None = None,
        layers: Layer = None,
        ambiguity_classes: bool = True,
        max_features: int | None = None,
        pruning: bool = True,
        forbidden_transitions: Any = None,
        max_iter: int | None = None,
        margin: float = 1.0,
        dropout: float = 0.25,
        patience: int | None = 10,
        shuffle: bool = True,
        random_state: int | None = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.order = order
        self.templates = templates
        self.lexicons = lexicons
        self.functions = functions
        self.layers = layers
        self.ambiguity_classes = ambiguity_classes
        self.max_features = max_features
        self.pruning = pruning
        self.forbidden_transitions = forbidden_transitions
        self.max_iter = max_iter
        self.margin = margin
        self.dropout = dropout
        self.patience = patience
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_options(self) -> None:
        super()._check_options()
        check_number("margin", self.margin, 0)
        check_number("dropout", self.dropout, 0, 0.95)
        if self.max_iter is not None:
            check_integer("max_iter", self.max_iter, 1)
        if self.patience is not None:
            check_integer("patience", self.patience, 1)
        if self.random_state is not None:
            check_integer("random_state", self.random_state, 0)

    def _learn(
        self,
        data: TrainingData,
        dev: DevSet | None,
        max_features: int | None,
        on_progress: Progress,
    ) -> ChainModel:
        from fasttag._learning.passes import run_passes
        from fasttag._tagging.train.chain_problem import ChainProblem
        from fasttag._tagging.train.rounding import round_weights

        # An update moves a token's score by about this much, so it is the unit of all gaps.
        sets = data.feature_sets
        squares = len(sets.indices) if sets.values is None else np.square(sets.values).sum()
        step = float(squares) / len(sets) or 1.0
        n_parts = np.array([len(parts) for parts in data.history.labels.parts_of])[data.gold]
        gap = step * math.sqrt(n_parts.mean()) * max(1, self.margin)
        stands_alone = self.dropout >= 0.1 and isinstance(data.features, TemplateFeatures)
        beam = gap * (NARROW_BEAM if stands_alone else WIDE_BEAM)
        temperature = self._model.temperature if len(data.start) else gap * UNCALIBRATED_TEMPERATURE
        max_iter = self.max_iter or int(
            np.clip(TAGS_TO_SEE // n_parts.sum(), MIN_PASSES, MAX_PASSES)
        )
        n_earlier = max(self._size["tokens"], 0) if len(data.start) else 0
        rng = np.random.default_rng(self.random_state)
        problem = ChainProblem(
            data,
            margin=self.margin * step,
            dropout=self.dropout,
            beam=max(beam, gap * TRAINING_BEAM) if self.pruning else math.inf,
            limit=TRAINING_CANDIDATES if self.pruning else len(data.history.labels),
            seed=int(rng.integers(2**63)),
            known_rate=_known_rate(len(data.gold), n_earlier),
        )

        # On a large corpus, weights of at most one update are half of the model and change next to
        # nothing. On a small one, or with few templates, they are all that it knows.
        floor = (
            min(1, len(data.gold) / 100_000) * min(1, step / 40) * (self.pruning and stands_alone)
        )

        def snapshot() -> ChainModel:
            weights = problem.weights(averaged=True, floor=floor)
            features, weights, scale = round_weights(
                data.features, data.history.labels, weights, max_features
            )
            return ChainModel(features, data.history, weights, scale, False, beam, temperature)

        passes = run_passes(
            problem.learner,
            problem,
            snapshot,
            max_iter=max_iter,
            rng=rng if self.shuffle else None,
            dev_score=None if dev is None else lambda model: dev.accuracy(Predictor(model)),
            patience=self.patience,
            stop_when_clean=not self.dropout,
            on_pass=lambda n_passes, score: on_progress(n_passes, max_iter, score),
        )
        model = passes.model if dev is None else dev.calibrated(passes.model)
        self.mistakes_, self.dev_scores_ = passes.mistakes, passes.dev_scores
        self.converged_, self.n_iter_ = passes.converged, len(passes.mistakes)
        self._is_calibrated = dev is not None
        return model


def _known_rate(n_new: int, n_earlier: int) -> float:
    """The size of a step for weights that earlier tokens have set, which whole steps would undo.

    It is the new tokens' share. The noise of n steps grows as √n, so a few tokens can afford more,
    and need it to be learned at all.
    """
    return min(1, max(n_new / (n_new + n_earlier), 2 / math.sqrt(n_new)))
