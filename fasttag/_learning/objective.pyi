import numpy as np
from numpy.typing import NDArray

class Likelihood:
    n_examples: int
    n_weights: int
    n_counts: int
    def set_weights(self, weights: NDArray[np.float64]) -> None: ...
    def to_gradient(self, counts: NDArray[np.float64]) -> NDArray[np.float64]: ...

class Objective:
    likelihood: Likelihood
    l2: float
    def __init__(
        self,
        likelihood: Likelihood,
        l2: float,
        *,
        centre: NDArray[np.float64] | None = None,
        n_threads: int = 1,
    ) -> None: ...
    def __call__(self, weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]: ...
