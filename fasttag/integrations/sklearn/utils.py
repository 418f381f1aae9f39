"""As `sklearn_crfsuite.utils`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

__all__ = ["flatten"]


def flatten(y: Iterable[Iterable[Any]]) -> list[Any]:
    """The tags of all the sentences, in one list."""
    return [tag for tags in y for tag in tags]
