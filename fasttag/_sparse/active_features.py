"""Z(x, y) as users see it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class ActiveFeatures:
    """The features of a model that fire on (x, y), each once, in order of index."""

    __module__ = "fasttag"

    indices: NDArray[np.int64]
    values: NDArray[np.float64]
    names: list[Hashable]

    def __len__(self) -> int:
        return len(self.names)
