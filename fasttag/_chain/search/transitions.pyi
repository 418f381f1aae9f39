import numpy as np
from numpy.typing import NDArray

from fasttag._chain.features.history import History
from fasttag._chain.model.weight_matrix import WeightMatrix

class Transitions:
    def __init__(
        self,
        history: History,
        weights: WeightMatrix,
        *,
        unit: float = 1,
        is_local: bool = False,
        forbidden: NDArray[np.bool_] | None = None,
    ) -> None: ...
    def to_weights(self, counts: NDArray[np.float64]) -> NDArray[np.float64]: ...
