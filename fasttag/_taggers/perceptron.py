"""A Viterbi tagger trained by the averaged structured perceptron (Collins 2002)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fasttag._estimator import check_integer, check_number
from fasttag._taggers.trainable import TrainableTagger
from fasttag._tagging.features.templates import Template
from fasttag._tagging.features.vocabulary import Lexicons, WordFunctions
from fasttag._text.column import Layer

if TYPE_CHECKING:
    from fasttag._tagging.train.fit import Learner


class PerceptronTagger(TrainableTagger):
    """The fastest tagger to train and to run. docs/reference.md describes each option."""

    __module__ = "fasttag"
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

    def _learner(self) -> Learner:
        from fasttag._tagging.train.perceptron_learner import PerceptronLearner

        return PerceptronLearner(
            max_iter=self.max_iter,
            margin=self.margin,
            dropout=self.dropout,
            patience=self.patience,
            shuffle=self.shuffle,
            random_state=self.random_state,
            pruning=self.pruning,
        )

    def _stage_learner(self) -> Learner:
        return self._snapshot().set_params(pruning=True)._learner()
