import numpy as np
from numpy.typing import NDArray

from fasttag._sparse.name_index import NameIndex

class FeatureTable:
    def __init__(self, names: NameIndex, weights: NDArray[np.int16]) -> None: ...
