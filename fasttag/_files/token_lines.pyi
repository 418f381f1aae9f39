import numpy as np
from numpy.typing import NDArray

from fasttag._batches.batch import TokenBatch

def split_token_lines(text: str) -> tuple[TokenBatch, NDArray[np.int64], NDArray[np.int64]]: ...
