from typing import Any

import numpy as np
from numpy.typing import NDArray

class LabelTree:
    def __init__(self, parts_of: list[list[int]], n_parts: int) -> None: ...
    def to_labels(self, scores: NDArray[Any]) -> NDArray[np.float64]: ...
