"""The two log-linear taggers: one normalises each tag, the other the whole sequence."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from functools import partialmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from fasttag._estimator import ConvergenceWarning, check_integer, check_number, count_threads
from fasttag._taggers.trainable import Lexicons, Progress, TrainableTagger
from fasttag._tagging.features.own_features import OwnFeatures
from fasttag._tagging.features.templates import Template
from fasttag._tagging.features.vocabulary import WordFunctions
from fasttag._tagging.labels.label_set import Layer
from fasttag._tagging.model.chain_model import ChainModel
from fasttag._tagging.predict.predictor import Predictor

if TYPE_CHECKING:
    from fasttag._tagging.train.dev_set import DevSet
    from fasttag._tagging.train.training_data import TrainingData

# In nats. Users' own features cost more to read than any search, so their beam is far wider.
LOCAL_BEAM, SEQUENCE_BEAM, OWN_FEATURES_BEAM = 5.0, 9.0, 30.0


class _LikelihoodTagger(TrainableTagger):
    _results = ("history_", "dev_scores_", "converged_", "n_iter_")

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
        max_iter: int = 200,
        l2: float = 1.0,
        l1: float = 0.0,
        tol: float = 2e-3,
        min_count: float = 1,
        all_possible_features: bool = False,
        all_possible_transitions: bool = True,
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
        self.l2 = l2
        self.l1 = l1
        self.tol = tol
        self.min_count = min_count
        self.all_possible_features = all_possible_features
        self.all_possible_transitions = all_possible_transitions
        self.random_state = random_state  # for one interface: this training draws nothing
        self.n_jobs = n_jobs

    def _check_options(self) -> None:
        super()._check_options()
        check_integer("max_iter", self.max_iter, 1)
        for name in ("l2", "l1", "tol", "min_count"):
            check_number(name, getattr(self, name), 0)

    def _learn(
        self,
        data: TrainingData,
        dev: DevSet | None,
        max_features: int | None,
        on_progress: Progress,
    ) -> ChainModel:
        from fasttag._learning.objective import Objective
        from fasttag._learning.owlqn import owlqn
        from fasttag._tagging.train.likelihoods import LocalLikelihood, SequenceLikelihood
        from fasttag._tagging.train.rounding import round_weights
        from fasttag._tagging.train.support import choose_weights

        start, squares = choose_weights(
            data,
            all_features=bool(self.all_possible_features),
            all_transitions=bool(self.all_possible_transitions),
            min_count=self.min_count,
        )
        likelihood = (LocalLikelihood if self._is_local else SequenceLikelihood)(data, start)
        centre = start.values if len(data.start) else None
        optimum = owlqn(
            Objective(likelihood, self.l2, centre=centre, n_threads=count_threads(self.n_jobs)),
            start.values,
            l1=self.l1,
            max_iter=self.max_iter,
            tol=self.tol,
            # p(1 − p) is small on average, and correlated features blunt the differences.
            curvatures=(self.l2 + 0.05 + 0.02 * squares) ** 0.75,
            on_iteration=lambda iteration: on_progress(iteration, self.max_iter, None),
        )
        weights = start.with_values(optimum.weights)
        features, weights, scale = round_weights(
            data.features, data.history.labels, weights, max_features
        )
        beam = LOCAL_BEAM if self._is_local else SEQUENCE_BEAM
        beam = OWN_FEATURES_BEAM if isinstance(features, OwnFeatures) else beam
        model = ChainModel(features, data.history, weights, scale, self._is_local, beam, 1.0)
        self.dev_scores_ = [] if dev is None else [dev.accuracy(Predictor(model))]
        self.history_, self.n_iter_ = optimum.history, len(optimum.history)
        self.converged_ = optimum.converged
        if self.dev_scores_:
            on_progress(self.n_iter_, self.max_iter, self.dev_scores_[0])
        if not optimum.converged:
            message = f"training had not converged after {self.max_iter} iterations: raise max_iter"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return model


class LogLinearTagger(_LikelihoodTagger):
    """p(tag | sentence, position, the tags before), as in Ratnaparkhi (1996)."""

    _kind = "loglinear-tagger"
    _is_local = True

    def tag_probabilities(
        self, tokens: Iterable[Any], previous_tags: Iterable[Any], *, layer: Layer = None
    ) -> dict[Any, float]:
        """The distribution of the next tag, given the labels of the sentence so far."""
        inspector = self._inspect(tokens)
        if isinstance(previous_tags, str):
            raise TypeError("previous_tags must be a list of tags, not a string")
        path = self._path(previous_tags)
        if len(path) >= len(inspector.tokens):
            raise ValueError(
                f"{len(path)} tags leave none of {len(inspector.tokens)} tokens to tag"
            )
        scores = inspector.label_scores(len(path), path)
        tags, groups = self._labels.groups(layer)
        probabilities = np.bincount(groups, np.exp(scores - np.logaddexp.reduce(scores)))
        return dict(zip(tags, probabilities.tolist(), strict=True))


class CRFTagger(_LikelihoodTagger):
    """A linear-chain conditional random field: p(all the tags | sentence)."""

    _kind = "crf-tagger"
    # Training sums over every path, which at order 2 costs the cube of the number of tags.
    __init__ = partialmethod(_LikelihoodTagger.__init__, order=1)
