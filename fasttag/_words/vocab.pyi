from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttag._batches.batch import TokenBatch

BUDGET: int
CASINGS: list[str]

class LanguageTest: ...

@final
class Vocab:
    def __init__(
        self, budget: int | None = ..., language_test: LanguageTest | None = None
    ) -> None: ...
    def __len__(self) -> int: ...
    @property
    def epoch(self) -> int: ...
    @property
    def n_bytes(self) -> int: ...
    @property
    def is_oversized(self) -> bool: ...
    def number(self, batch: TokenBatch) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
