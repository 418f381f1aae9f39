from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fasttag._text.batch import TokenBatch

class TreebankRows:
    data: bytes
    words: TokenBatch
    n_lines: int
    def retagged(self, changes: Iterable[tuple[int, NDArray[np.int32], TokenBatch]]) -> bytes: ...

def plain_rows(text: str) -> TreebankRows | None: ...
