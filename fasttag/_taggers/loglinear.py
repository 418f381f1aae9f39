"""The two log-linear taggers: one normalises each tag, the other the whole sequence."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fasttag._batches.batch import Layer
from fasttag._estimator import check_integer, check_number, count_threads
from fasttag._taggers.tagger import label_ids_of
from fasttag._taggers.trainable import TrainableTagger

if TYPE_CHECKING:
    from fasttag._chain.train.fit import Learner


@dataclass(kw_only=True, eq=False, repr=False)
class _LikelihoodTagger(TrainableTagger):
    """A tagger that is trained by maximising the penalised likelihood of the tags."""

    _results = ("history_", "dev_scores_", "converged_", "n_iter_")

    max_iter: int = 200
    l2: float = 1.0
    l1: float = 0.0
    tol: float = 2e-3
    min_count: float = 1
    all_possible_features: bool = False
    all_possible_transitions: bool = True
    random_state: int | None = 0
    n_jobs: int | None = 1

    def _check_options(self) -> None:
        super()._check_options()
        check_integer("max_iter", self.max_iter, 1)
        for name in ("l2", "l1", "tol", "min_count"):
            check_number(name, getattr(self, name), 0)

    def _learner(self) -> Learner:
        from fasttag._chain.train.likelihood_learner import LikelihoodLearner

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
    """A tagger that models p(tag | sentence, position, the tags before), as in Ratnaparkhi (1996).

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
    max_iter : int, default=200
        The most iterations of L-BFGS.
    l2, l1 : float, default=1.0 and 0.0
        The penalty is (l2 / 2) ‖v‖² + l1 ‖v‖₁.
    tol : float, default=0.002
        Stop when five iterations gain less than this share of the objective each, on average.
    min_count : float, default=1
        A feature and a tag need to be seen together so often to get a weight.
    all_possible_features : bool, default=False
        Give every feature that is seen `min_count` times a weight for every tag.
    all_possible_transitions : bool, default=True
        Give every pair of adjacent tags a weight.
    random_state : int or None, default=0
        The seed for the segmenter and the later layers, which are perceptrons. `fit` ignores it.
    n_jobs : int, default=1
        Threads for tagging and for the gradient. -1 is one for each core that may be used.

    Attributes
    ----------
    classes_ : list
        The labels: tags, or with several layers tuples of tags.
    layers_, derived_layers_ : tuple of str
        The layers of the first stage, and those of the later stages.
    weights_ : ndarray
        The weights, which `active_features` indexes.
    n_iter_ : int
        The number of iterations made.
    converged_ : bool
        True if training met `tol`. If not, it gave a `ConvergenceWarning`.
    dev_scores_ : list of float
        The dev set's one score, after training: the F1 of spans if the tags mark spans, or else
        the accuracy. It is empty if there was no dev set.
    history_ : list of float
        The penalised log-likelihood after each iteration.

    Notes
    -----
    A trained tagger can be pickled and copied. Many threads can tag with it at once: each call sees
    one whole model, even while another thread trains it or changes its options.

    Examples
    --------
    >>> import fasttag
    >>> X, y = [["dogs", "bark"], ["cats", "purr"]], [["NOUN", "VERB"]] * 2
    >>> fasttag.LogLinearTagger().fit(X, y).tag(["cats", "bark"])
    [('cats', 'NOUN'), ('bark', 'VERB')]
    """

    __module__ = "fasttag"
    _kind = "loglinear-tagger"
    _is_local = True

    def tag_probabilities(
        self, tokens: Iterable[Any], previous_tags: Iterable[Any], *, layer: Layer = None
    ) -> dict[Any, float]:
        """Return the distribution of the next tag, given the labels of the sentence so far.

        Parameters
        ----------
        tokens : iterable
            The whole sentence.
        previous_tags : iterable of labels
            The labels of its first tokens, fewer than it has.
        layer : str or tuple of str, optional
            The first-stage layers whose tags are wanted. The default is whole labels.

        Returns
        -------
        dict
            From each tag to its probability.
        """
        pipeline = self._current()
        batch = pipeline.new_batch().read([tokens])
        if isinstance(previous_tags, str):
            raise TypeError("previous_tags must be a list of tags, not a string")
        path = label_ids_of(pipeline.first, previous_tags)
        if len(path) >= batch.n_tokens:
            raise ValueError(f"{len(path)} tags leave none of {batch.n_tokens} tokens to tag")
        scores = pipeline.first.inspect(batch).label_scores(len(path), path)
        tags, groups = pipeline.first.model.labels.groups(layer)
        probabilities = np.bincount(groups, np.exp(scores - np.logaddexp.reduce(scores)))
        return dict(zip(tags, probabilities.tolist(), strict=True))


@dataclass(kw_only=True, eq=False, repr=False)
class CRFTagger(_LikelihoodTagger):
    """A linear-chain conditional random field, which models p(all the tags | sentence).

    Options are keywords. They are stored unchanged, and checked in `fit`.

    Parameters
    ----------
    order : {1, 2}, default=1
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
    max_iter : int, default=200
        The most iterations of L-BFGS.
    l2, l1 : float, default=1.0 and 0.0
        The penalty is (l2 / 2) ‖v‖² + l1 ‖v‖₁.
    tol : float, default=0.002
        Stop when five iterations gain less than this share of the objective each, on average.
    min_count : float, default=1
        A feature and a tag need to be seen together so often to get a weight.
    all_possible_features : bool, default=False
        Give every feature that is seen `min_count` times a weight for every tag.
    all_possible_transitions : bool, default=True
        Give every pair of adjacent tags a weight.
    random_state : int or None, default=0
        The seed for the segmenter and the later layers, which are perceptrons. `fit` ignores it.
    n_jobs : int, default=1
        Threads for tagging and for the gradient. -1 is one for each core that may be used.

    Attributes
    ----------
    classes_ : list
        The labels: tags, or with several layers tuples of tags.
    layers_, derived_layers_ : tuple of str
        The layers of the first stage, and those of the later stages.
    weights_ : ndarray
        The weights, which `active_features` indexes.
    n_iter_ : int
        The number of iterations made.
    converged_ : bool
        True if training met `tol`. If not, it gave a `ConvergenceWarning`.
    dev_scores_ : list of float
        The dev set's one score, after training: the F1 of spans if the tags mark spans, or else
        the accuracy. It is empty if there was no dev set.
    history_ : list of float
        The penalised log-likelihood after each iteration.

    Notes
    -----
    A trained tagger can be pickled and copied. Many threads can tag with it at once: each call sees
    one whole model, even while another thread trains it or changes its options.

    Examples
    --------
    >>> import fasttag
    >>> X, y = [["dogs", "bark"], ["cats", "purr"]], [["NOUN", "VERB"]] * 2
    >>> fasttag.CRFTagger().fit(X, y).tag(["cats", "bark"])
    [('cats', 'NOUN'), ('bark', 'VERB')]
    """

    __module__ = "fasttag"
    _kind = "crf-tagger"
    # Training sums over every path, which at order 2 costs the cube of the number of tags.
    order: int = 1
