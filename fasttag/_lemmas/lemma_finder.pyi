import numpy as np
from numpy.typing import NDArray

from fasttag._lemmas.lemma_model import LemmaModel
from fasttag._text.batch import Batch

class LemmaFinder:
    def __init__(self, model: LemmaModel) -> None: ...
    def find(
        self, batch: Batch, ids: NDArray[np.int32], tags: NDArray[np.int32]
    ) -> tuple[NDArray[np.int32], list[str]]: ...
