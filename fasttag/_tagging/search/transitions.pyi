from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._tagging.features.history import History

class Transitions:
    def __init__(
        self,
        history: History,
        *,
        unit: float = 1,
        is_local: bool = False,
        forbidden: NDArray[np.bool_] | None = None,
    ) -> None: ...
    def set_weights(self, weights: NDArray[Any]) -> Transitions: ...
    def make_factors(self) -> None: ...
    def to_weights(self, counts: NDArray[np.float64]) -> NDArray[np.float64]: ...
