from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._batches.batch import Column, TokenBatch

def read_buffers(
    data: NDArray[np.uint8], sizes: NDArray[np.int64], lengths: NDArray[np.int64]
) -> TokenBatch: ...
def write_buffers(batch: TokenBatch) -> tuple[NDArray[np.int64], NDArray[np.uint8]]: ...
def take_buffers(
    strings: TokenBatch, column: Column | None, allocate: Callable[[int], Any]
) -> tuple[Any, Any]: ...
def repeated(values: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]: ...
