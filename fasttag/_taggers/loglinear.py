"""The two log-linear taggers: one normalises each tag, the other the whole sequence."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partialmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from fasttag._estimator import check_integer, check_number, count_threads
from fasttag._taggers.tagger import path_of
from fasttag._taggers.trainable import TrainableTagger
from fasttag._tagging.features.templates import Template
from fasttag._tagging.features.vocabulary import Lexicons, WordFunctions
from fasttag._text.column import Layer

if TYPE_CHECKING:
    from fasttag._tagging.train.fit import Learner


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

    def _learner(self) -> Learner:
        from fasttag._tagging.train.likelihood_learner import LikelihoodLearner

        return LikelihoodLearner(
            is_local=self._is_local,
            max_iter=self.max_iter,
            l2=self.l2,
            l1=self.l1,
            tol=self.tol,
            min_count=self.min_count,
            all_possible_features=bool(self.all_possible_features),
            all_possible_transitions=bool(self.all_possible_transitions),
            n_threads=count_threads(self.n_jobs),
        )


class LogLinearTagger(_LikelihoodTagger):
    """p(tag | sentence, position, the tags before), as in Ratnaparkhi (1996)."""

    __module__ = "fasttag"
    _kind = "loglinear-tagger"
    _is_local = True

    def tag_probabilities(
        self, tokens: Iterable[Any], previous_tags: Iterable[Any], *, layer: Layer = None
    ) -> dict[Any, float]:
        """The distribution of the next tag, given the labels of the sentence so far."""
        pipeline = self._current()
        batch = pipeline.new_batch().read([tokens])
        if isinstance(previous_tags, str):
            raise TypeError("previous_tags must be a list of tags, not a string")
        path = path_of(pipeline.first, previous_tags)
        if len(path) >= batch.n_tokens:
            raise ValueError(f"{len(path)} tags leave none of {batch.n_tokens} tokens to tag")
        scores = pipeline.first.inspect(batch).label_scores(len(path), path)
        tags, groups = pipeline.first.model.labels.groups(layer)
        probabilities = np.bincount(groups, np.exp(scores - np.logaddexp.reduce(scores)))
        return dict(zip(tags, probabilities.tolist(), strict=True))


class CRFTagger(_LikelihoodTagger):
    """A linear-chain conditional random field: p(all the tags | sentence)."""

    __module__ = "fasttag"
    _kind = "crf-tagger"
    # Training sums over every path, which at order 2 costs the cube of the number of tags.
    __init__ = partialmethod(_LikelihoodTagger.__init__, order=1)
