"""A Viterbi tagger trained by the averaged structured perceptron (Collins 2002)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fasttag._batches.column import Layer
from fasttag._estimator import check_integer, check_number
from fasttag._linear_chain.features.templates import Template
from fasttag._linear_chain.features.vocabulary import Lexicons, WordFunctions
from fasttag._taggers.trainable import TrainableTagger

if TYPE_CHECKING:
    from fasttag._linear_chain.train.fit import Learner


class PerceptronTagger(TrainableTagger):
    """An averaged structured perceptron, the fastest tagger to train and to run.

    Parameters
    ----------
    order : {1, 2}, default=2
        How many earlier tags a tag depends on.
    templates : iterable of Template, optional
        The feature templates. The default is `default_templates()`.
    lexicons : dict of str to mapping, optional
        Your own attributes of words, by name. Each maps words to classes.
    functions : dict of str to callable, optional
        Your own attributes of words, by name. Each is a function of a word.
    layers : str or tuple of str, optional
        The names of a label's layers. The default is one layer, "tag".
    ambiguity_classes : bool, default=True
        False drops the templates that use `ambiguity`.
    max_features : int, optional
        Keep only so many weights, the largest.
    pruning : bool, default=True
        Search only the labels whose word scores are near the best.
    forbidden_transitions : "bio" or pairs of tags, optional
        Tags that may not be adjacent. The first of a pair may be None, for a sentence's start.
    max_iter : int, optional
        The most passes over the data. The default is 15, or up to 40 for a small corpus.
    margin : float, default=1.0
        The right tag must win by this many updates' worth. 0 is the plain perceptron.
    dropout : float, default=0.25
        The share of features left out of each training step.
    patience : int or None, default=10
        With a dev set, stop after so many passes with no gain. The best pass is kept.
    shuffle : bool, default=True
        Shuffle the sentences before each pass.
    random_state : int or None, default=0
        The seed. None draws one.
    n_jobs : int, default=1
        Threads for tagging. -1 is one for each core that the process may use.

    Attributes
    ----------
    classes_ : list
        The labels.
    layers_, derived_layers_ : tuple of str
        The layers of the first stage, and those of the later stages.
    weights_ : ndarray
        The weights, which `active_features` indexes.
    n_iter_ : int
        The number of passes made.
    converged_ : bool
        True if the last pass made no mistake.
    dev_scores_ : list of float
        The scores on the dev set, if there was one.
    mistakes_ : list of int
        The number of sentences that each pass got wrong.

    Examples
    --------
    >>> import fasttag
    >>> X, y = [["dogs", "bark"], ["cats", "purr"]], [["NOUN", "VERB"]] * 2
    >>> fasttag.PerceptronTagger().fit(X, y).tag(["cats", "bark"])
    [('cats', 'NOUN'), ('bark', 'VERB')]
    """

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
        from fasttag._linear_chain.train.perceptron_learner import PerceptronLearner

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
