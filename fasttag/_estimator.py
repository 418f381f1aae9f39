"""What every model shares: scikit-learn's conventions, without importing it, and saving."""

from __future__ import annotations

import inspect
import math
import numbers
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fasttag._formats.model_file import Sections, StrPath, write_model

if TYPE_CHECKING:
    from typing_extensions import Self

Functions = Mapping[str, Callable[..., Any]]


class NotFittedError(ValueError, AttributeError):
    """A model was used before it was trained or loaded."""


class ConvergenceWarning(UserWarning):
    """Training stopped before it converged."""


class Estimator:
    """Constructor arguments are stored unchanged and checked in `fit`."""

    _kind: ClassVar[str]
    """The model's name in a model file."""
    _sections: ClassVar[frozenset[str]]
    """The sections of a model file that this class understands."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments."""
        known = self._defaults()
        for name, value in params.items():
            if name not in known:
                raise ValueError(
                    f"{type(self).__name__} has no parameter {name!r}; it has {', '.join(known)}"
                )
            setattr(self, name, value)
        return self

    def save(self, path: StrPath) -> None:
        """Write the model to one file, which `fasttag.load` opens. A failure keeps the old file."""
        self._require_fitted()
        write_model(path, self._kind, self._to_sections())

    def __repr__(self) -> str:
        import reprlib

        changed = (
            f"{name}={reprlib.repr(getattr(self, name))}"
            for name, default in self._defaults().items()
            if type(getattr(self, name)) is not type(default) or getattr(self, name) != default
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") and not name.startswith("_") for name in vars(self))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        # Not a classifier: scikit-learn would try to stratify folds by structured labels.
        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=True),
            input_tags=InputTags(two_d_array=False, string=True, dict=True),
        )

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"this {type(self).__name__} is not trained: call fit(), "
                "or open a saved model with fasttag.load()"
            )

    def _to_sections(self) -> Sections:
        raise NotImplementedError

    @classmethod
    def _from_sections(cls, sections: Sections, functions: Functions) -> Self:
        """Rebuild a model, checking all that compiled code will trust."""
        raise NotImplementedError


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_integer(name: str, value: object, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    check_number(name, value, low, high)
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not (low <= number <= high and math.isfinite(number)):
        bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be {bounds}, not {value!r}")
    return number


def count_threads(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 one for each core, -2 all but one."""
    if n_jobs is None or n_jobs == 1:
        return 1
    if check_integer("n_jobs", n_jobs, -1024, 1024) == 0:
        raise ValueError("n_jobs must not be 0: use 1 for one thread or -1 for all cores")
    return n_jobs if n_jobs > 0 else max(1, (os.cpu_count() or 1) + 1 + n_jobs)
