import numpy as np
from numpy.typing import ArrayLike, NDArray

class FeatureSets:
    starts: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: NDArray[np.float64] | None
    n_features: int
    def __init__(
        self, starts: ArrayLike, indices: ArrayLike, values: ArrayLike | None, n_features: int
    ) -> None: ...
    def __len__(self) -> int: ...
    def dot(self, weights: NDArray[np.float64]) -> NDArray[np.float64]: ...
    def counts(self, scales: NDArray[np.float64]) -> NDArray[np.float64]: ...
