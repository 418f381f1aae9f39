from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from fasttag._core.learners import Problem
from fasttag._pipeline.names.candidates import NameTables
from fasttag._pipeline.runner import Annotator
from fasttag._text.batch import TokenBatch
from fasttag._text.vocab import Vocab

class NameDecoder(Annotator):
    total_score: float
    def __init__(self, tables: NameTables, vocab: Vocab, skips_foreign: bool) -> None: ...
    def set_batch(self, batch: TokenBatch | None, first_index: int = 0) -> Self: ...
    def constrain(self, token_masks: NDArray[np.int32], masks: NDArray[np.uint8]) -> None: ...
    def label_ids(self) -> NDArray[np.int32]: ...

class NameProblem(Problem):
    def __init__(self, runs: Any, n_types: int, learner: Any, seed: int) -> None: ...

def forced_tokens(
    token_masks: NDArray[np.int32], masks: NDArray[np.uint8]
) -> NDArray[np.int32]: ...
