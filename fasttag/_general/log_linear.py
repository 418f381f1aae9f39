"""The log-linear model: p(y | x) = exp(v·f(x, y)) / Σ_y′ exp(v·f(x, y′)).

Training maximises Σᵢ log p(yᵢ | xᵢ) − (λ/2)‖v‖².
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fasttag._estimator import (
    Functions,
    check_flag,
    check_integer,
    check_number,
    count_threads,
    reads_model,
    trains_model,
    warn_unconverged,
)
from fasttag._formats.model_file import (
    Sections,
    get_array,
    get_functions,
    label_from_json,
    label_to_json,
    require,
)
from fasttag._general.candidates import (
    Lister,
    Scored,
    list_answers,
    position_of_answer,
    score_candidates,
)
from fasttag._general.examples import (
    Example,
    is_same,
    read_dev_examples,
    read_examples,
    read_inputs,
)
from fasttag._general.features import FeatureFunction, in_order
from fasttag._general.log_linear_training import SOLVERS, Trainer
from fasttag._general.model import Convert, GeneralModel, check_function

if TYPE_CHECKING:
    from typing_extensions import Self


class LogLinearModel(GeneralModel):
    """A distribution over a finite set of labels, for any input and any feature function.

    Args:
        features: f(x, y), which returns names, a mapping of name to value, or a NumPy vector.
        labels: the possible labels, a function of x that lists them, or None for those in `y`.
        l2: λ, or several to choose from: on the dev set if there is one, else by cross-validation.
        all_possible_features: also give weights to features that fire only on wrong labels.
        solver: "lbfgs" or "gradient_ascent".
        max_iter: the most iterations for one λ.
        tol: the share of the objective that is too small to matter.
        cv: the number of folds.
        n_jobs: threads for the gradient. The result does not depend on it.

    Attributes:
        weights_: the weights by name.
        classes_: the labels, sorted, unless they are a function of x.
        l2_: the λ that was used.
        l2_scores_: for each λ, the mean log-likelihood of held-out examples, if there were any.
        history_: the objective after each iteration; `n_iter_` is its length.
        converged_: whether the optimiser converged.
    """

    __module__ = "fasttag"
    _kind = "loglinear-model"
    _sections = frozenset({"options", "labels", "weights", "training"})

    def __init__(
        self,
        features: FeatureFunction,
        *,
        labels: Collection[Hashable] | Callable[[Any], Iterable[Hashable]] | None = None,
        l2: float | Collection[float] = 1.0,
        all_possible_features: bool = False,
        solver: str = "lbfgs",
        max_iter: int = 1000,
        tol: float = 1e-11,
        cv: int = 5,
        n_jobs: int | None = 1,
    ) -> None:
        self.features = features
        self.labels = labels
        self.l2 = l2
        self.all_possible_features = all_possible_features
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.cv = cv
        self.n_jobs = n_jobs

    @trains_model
    def fit(
        self,
        X: Iterable[Any],
        y: Iterable[Hashable],
        X_dev: Iterable[Any] | None = None,
        y_dev: Iterable[Hashable] | None = None,
    ) -> Self:
        """Train from v = 0. The dev set only chooses λ."""
        options = self._checked_options()
        examples, dev = read_examples(X, y), read_dev_examples(X_dev, y_dev)
        classes = self._fixed_labels(examples)
        trainer = Trainer(
            features=self.features,
            labels=self._lister(classes),
            n_threads=count_threads(self.n_jobs),
            **{key: options[key] for key in ("all_possible_features", "solver", "max_iter", "tol")},
        )
        l2s = np.unique(options["l2"]).tolist()
        scores: dict[float, float] = {}
        unconverged = set()
        if len(l2s) > 1 and not dev:
            scores = dict.fromkeys(l2s, 0.0)
            for fit in trainer.cross_validate(examples, l2s, options["cv"]):
                scores[fit.l2] += fit.held_out_log_likelihood / len(examples)
                if not fit.optimum.converged:
                    unconverged.add(fit.l2)
            l2s = [max(reversed(l2s), key=scores.__getitem__)]
        fits = list(trainer.fit_path(examples, dev, l2s))
        if dev:
            scores = {fit.l2: fit.held_out_log_likelihood / len(dev) for fit in reversed(fits)}
        unconverged |= {fit.l2 for fit in fits if not fit.optimum.converged}
        best = max(fits, key=lambda fit: fit.held_out_log_likelihood)

        self._set_weights(best.index, best.optimum.weights)
        self._classes = classes
        self._set_record(best.l2, scores, best.optimum.history, best.optimum.converged)
        if unconverged:
            warn_unconverged(
                f"{self.solver} did not converge with l2 = "
                f"{', '.join(map(str, sorted(unconverged)))}: raise max_iter, tol or l2"
            )
        return self

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of `predict_proba`'s columns."""
        self._require_fitted()
        if self._classes is None:
            raise AttributeError("there is no classes_ when the labels are a function of x")
        are_numbers = all(isinstance(label, int | float | np.number) for label in self._classes)
        return np.array(self._classes) if are_numbers else np.fromiter(self._classes, object)

    @reads_model
    def predict(self, X: Iterable[Any]) -> list[Any]:
        """The likeliest label of each input."""
        return self._likeliest(read_inputs(X))

    @reads_model
    def predict_distribution(self, X: Iterable[Any]) -> list[dict[Any, float]]:
        """For each input, the probability of each of its labels."""
        return [
            dict(zip(labels, np.exp(logs).tolist(), strict=True))
            for labels, logs in self._log_probabilities(read_inputs(X))
        ]

    def predict_proba(self, X: Iterable[Any]) -> NDArray[np.float64]:
        """Probabilities: a row for each input and a column for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    @reads_model
    def predict_log_proba(self, X: Iterable[Any]) -> NDArray[np.float64]:
        """The logarithms of `predict_proba`, which do not underflow."""
        self._require_fitted()
        if self._classes is None:
            raise ValueError("the labels are a function of x: use predict_distribution")
        rows = [logs for _, logs in self._log_probabilities(read_inputs(X))]
        return np.reshape(rows, (-1, len(self._classes)))

    @reads_model
    def log_likelihood(self, X: Iterable[Any], y: Iterable[Hashable]) -> float:
        """Σᵢ log p(yᵢ | xᵢ), without the penalty."""
        examples = read_examples(X, y)
        return math.fsum(
            logs[position_of_answer(example, labels)]
            for example, (labels, logs) in zip(
                examples, self._log_probabilities(examples), strict=True
            )
        )

    @reads_model
    def score(self, X: Iterable[Any], y: Iterable[Hashable]) -> float:
        """Accuracy."""
        examples = read_examples(X, y)
        predicted = self._likeliest(examples)
        return sum(map(is_same, predicted, (example.y for example in examples))) / len(examples)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        labels = () if self.labels is None else self.labels
        # Only plain labels suit scikit-learn's stratified folds and probability metrics.
        if isinstance(labels, Collection) and all(map(np.isscalar, labels)):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def _checked_options(self) -> dict[str, Any]:
        check_function("features", self.features)
        count_threads(self.n_jobs)
        if self.solver not in SOLVERS:
            raise ValueError(f"solver must be one of {SOLVERS}, not {self.solver!r}")
        l2: float | list[float]
        if isinstance(self.l2, Collection) and not isinstance(self.l2, str):
            l2 = sorted(check_number("l2", value, 0) for value in self.l2)
            if not l2:
                raise ValueError("l2 has no value to choose from")
        else:
            l2 = check_number("l2", self.l2, 0)
        return {
            "l2": l2,
            "all_possible_features": check_flag(
                "all_possible_features", self.all_possible_features
            ),
            "solver": self.solver,
            "max_iter": check_integer("max_iter", self.max_iter, 1),
            "tol": check_number("tol", self.tol, 0),
            "cv": check_integer("cv", self.cv, 2),
        }

    def _fixed_labels(self, examples: Sequence[Example]) -> list[Hashable] | None:
        if callable(self.labels):
            return None
        if self.labels is not None:
            return in_order(set(list_answers(self.labels, "labels")))
        seen = set()
        for example in examples:
            with example:
                seen.add(example.y)
        return in_order(seen)

    def _lister(self, classes: list[Hashable] | None) -> Lister:
        if classes is not None:
            return lambda x: classes
        labels: Any = self.labels
        return lambda x: list(dict.fromkeys(list_answers(labels(x), "labels")))

    def _scores(self, examples: Sequence[Example]) -> Iterator[Scored]:
        self._require_fitted()
        lister = self._lister(self._classes)
        return score_candidates(examples, lister, self.features, self._index, self._vector)

    def _likeliest(self, examples: Sequence[Example]) -> list[Any]:
        return [labels[int(scores.argmax())] for labels, scores in self._scores(examples)]

    def _log_probabilities(self, examples: Sequence[Example]) -> Iterator[Scored]:
        for labels, scores in self._scores(examples):
            scores -= scores.max()
            yield labels, scores - np.logaddexp.reduce(scores)

    def _set_record(
        self, l2: float, l2_scores: dict[float, float], history: list[float], converged: bool
    ) -> None:
        self.l2_, self.l2_scores_ = l2, l2_scores
        self.history_, self.n_iter_, self.converged_ = history, len(history), converged

    def _to_sections(self, write: Convert = label_to_json) -> Sections:
        classes = None if self._classes is None else list(map(write, self._classes))
        return {
            "options": self._checked_options(),
            "labels": {"classes": classes, "given": self.labels is not None},
            "weights": self._weights_to_section(write),
            "training": {
                "l2": self.l2_,
                "l2_scores": np.reshape(list(self.l2_scores_.items()), (-1, 2)),
                "history": np.array(self.history_, np.float64),
                "converged": self.converged_,
            },
        }

    def _restore(
        self, sections: Sections, functions: Functions, read: Convert = label_from_json
    ) -> None:
        classes, training = sections["labels"]["classes"], sections["training"]
        arguments = dict(sections["options"])
        if classes is None:
            arguments |= get_functions(["features", "labels"], functions)
        else:
            require(isinstance(classes, list) and classes, "there are no labels")
            classes = list(map(read, classes))
            require(len(set(classes)) == len(classes), "a label is repeated")
            arguments |= get_functions(["features"], functions)
            arguments["labels"] = list(classes) if sections["labels"]["given"] else None
        self._restore_options(arguments)
        self._checked_options()
        self._weights_from_section(sections["weights"], read)
        self._classes = classes
        self._set_record(
            check_number("l2", training["l2"], 0),
            dict(get_array(training, "l2_scores", np.float64, shape=(None, 2)).tolist()),
            get_array(training, "history", np.float64).tolist(),
            check_flag("converged", training["converged"]),
        )
