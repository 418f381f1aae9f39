"""A Viterbi tagger trained by the averaged structured perceptron (Collins 2002)."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from fasttag._estimator import check_integer, check_number
from fasttag._tagging.labels import Layer
from fasttag._tagging.model import ChainModel
from fasttag._tagging.predictor import Predictor
from fasttag._tagging.templates import Template
from fasttag._tagging.trainable import Lexicons, Progress, TrainableTagger
from fasttag._tagging.vocabulary import WordFunctions

if TYPE_CHECKING:
    from fasttag._tagging.dev_set import DevSet
    from fasttag._tagging.training_data import TrainingData

import os

E = lambda k, d: float(os.environ.get(k, d))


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
        max_iter: int = 15,
        margin: float = 1.0,
        dropout: float = 0.3,
        patience: int | None = 5,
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
        if self.patience is not None:
            check_integer("patience", self.patience, 1)
        if self.random_state is not None:
            check_integer("random_state", self.random_state, 0)

    def _learn(self, data: TrainingData, dev: DevSet | None, on_progress: Progress) -> ChainModel:
        from fasttag._learning.passes import run_passes
        from fasttag._tagging.chain_problem import ChainProblem
        from fasttag._tagging.rounding import round_weights

        # An update moves a token's score by about this much, so it is the unit of all gaps.
        sets = data.feature_sets
        squares = len(sets.indices) if sets.values is None else np.square(sets.values).sum()
        step = float(squares) / len(sets) or 1.0
        n_parts = np.mean([len(data.history.labels.parts_of[y]) for y in data.gold[:1000]]) ** E(
            "PP", 0.5
        )
        rng = np.random.default_rng(self.random_state)
        problem = ChainProblem(
            data,
            margin=self.margin * step,
            dropout=self.dropout,
            beam=E("TB", 2) * step * n_parts if self.pruning else math.inf,
            limit=int(E("TL", 8)) if self.pruning else len(data.history.labels),
            seed=int(rng.integers(2**63)),
        )
        problem.keep_gold = bool(E("KG", 1))

        def snapshot() -> ChainModel:
            features, weights, scale = round_weights(data, problem.weights(True), self.max_features)
            beam, temperature = E("PB", 2) * step * n_parts, step / 3
            return ChainModel(features, data.history, weights, scale, False, beam, temperature)

        passes = run_passes(
            problem.learner,
            problem,
            snapshot,
            max_iter=self.max_iter,
            rng=rng if self.shuffle else None,
            dev_score=dev and (lambda model: dev.accuracy(Predictor(model))),
            patience=self.patience,
            stop_when_clean=not self.dropout,
            on_pass=lambda n_passes, score: on_progress(n_passes, self.max_iter, score),
        )
        model = passes.model
        if dev is not None:
            model = dev.calibrated(model)
        elif len(data.start):
            model = dataclasses.replace(model, temperature=self._model.temperature)
        self.mistakes_, self.dev_scores_ = passes.mistakes, passes.dev_scores
        self.converged_, self.n_iter_ = passes.converged, len(passes.mistakes)
        self._is_calibrated = dev is not None
        return model
