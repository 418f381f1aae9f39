import numpy as np
from numpy.typing import NDArray

from fasttag._text.batch import TokenBatch

def attach(
    words: TokenBatch, layers: list[tuple[NDArray[np.int32], NDArray[np.int32]]]
) -> TokenBatch: ...
