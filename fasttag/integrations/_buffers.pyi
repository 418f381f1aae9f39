import numpy as np
from numpy.typing import NDArray

from fasttag._text.batch import TokenBatch

def read_buffers(
    data: NDArray[np.uint8], sizes: NDArray[np.int64], lengths: NDArray[np.int64]
) -> TokenBatch: ...
def write_buffers(batch: TokenBatch) -> tuple[NDArray[np.int64], NDArray[np.uint8]]: ...
