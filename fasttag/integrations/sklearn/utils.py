"""A replacement for `sklearn_crfsuite.utils`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

__all__ = ["flatten"]


def flatten(y: Iterable[Iterable[Any]]) -> list[Any]:
    """Join the labels of all sentences.

    Parameters
    ----------
    y : iterable of list
        Each sentence's labels.

    Returns
    -------
    list
        All the labels, in order.
    """
    return [tag for tags in y for tag in tags]
