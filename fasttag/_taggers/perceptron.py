"""A Viterbi tagger trained by the averaged structured perceptron (Collins 2002)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fasttag._estimator import check_integer, check_number
from fasttag._taggers.trainable import TrainableTagger

if TYPE_CHECKING:
    from fasttag._chain.train.perceptron_learner import PerceptronLearner


@dataclass(kw_only=True, eq=False, repr=False)
class PerceptronTagger(TrainableTagger):
    """An averaged structured perceptron, the fastest tagger to train and to run.

    Options are keywords. They are stored unchanged, and checked in `fit`.

    Parameters
    ----------
    order : {1, 2}, default=2
        How many earlier tags a tag depends on. Of the tag two back, only the first layer counts.
    templates : iterable of Template, optional
        The feature templates. The default is `default_templates()`.
    lexicons : dict of str to mapping, optional
        Your own attributes of words, by name. Each maps words to classes, and is saved in the
        model. One that no template names is used at offsets -2 to 2.
    functions : dict of str to callable, optional
        Like `lexicons`, but each is a function from a word to a class or None. A model file holds
        only their names, so give them to `load` again.
    layers : str or tuple of str, optional
        The names of a label's layers. With several, a label is a tuple of a tag for each. The
        default is one layer, "tag".
    ambiguity_classes : bool, default=True
        False drops the templates that use `ambiguity`, the tags that a word often has in training.
    max_features : int, optional
        Keep only so many weights, the largest, in one byte each. `partial_fit` ignores it.
    pruning : bool, default=True
        Search only the labels whose word scores are near the best, which is faster but not exact.
        It can be changed on a trained tagger.
    forbidden_transitions : "bio" or pairs of tags, optional
        Pairs (tag before, tag) that may not occur, where None is the start of a sentence. "bio"
        lets I-X follow only B-X or I-X. It can be changed on a trained tagger.
    max_iter : int, optional
        The most passes over the data. The default is 15, or up to 40 for a small corpus.
    margin : float, default=1.0
        How far the right tag must lead in training, in units of what one update adds to a score.
        0 is the plain perceptron.
    dropout : float, default=0.25
        The share of features left out of each training step, from 0 to 0.95.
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
        The labels: tags, or with several layers tuples of tags.
    layers_, derived_layers_ : tuple of str
        The layers of the first stage, and those of the later stages.
    weights_ : ndarray
        The weights, which `active_features` indexes.
    n_iter_ : int
        The number of passes made.
    converged_ : bool
        True if the last pass made no mistake.
    dev_scores_ : list of float
        The dev set's score after each pass: the F1 of spans if the tags mark spans, or else the
        accuracy. It is empty if there was no dev set.
    mistakes_ : list of int
        The number of sentences that each pass got wrong.

    Notes
    -----
    A trained tagger can be pickled and copied. Many threads can tag with it at once: each call sees
    one whole model, even while another thread trains it or changes its options.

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

    max_iter: int | None = None
    margin: float = 1.0
    dropout: float = 0.25
    patience: int | None = 10
    shuffle: bool = True
    random_state: int | None = 0
    n_jobs: int | None = 1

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

    def _learner(self) -> PerceptronLearner:
        from fasttag._chain.train.perceptron_learner import PerceptronLearner

        return PerceptronLearner(
            max_iter=self.max_iter,
            margin=self.margin,
            dropout=self.dropout,
            patience=self.patience,
            shuffle=self.shuffle,
            random_state=self.random_state,
            pruning=self.pruning,
        )

    def _stage_learner(self, max_iter: int | None) -> PerceptronLearner:
        return replace(self._learner(), pruning=True, max_iter=max_iter or self.max_iter)
