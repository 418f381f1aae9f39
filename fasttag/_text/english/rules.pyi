from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

from fasttag._core.indexes import NameIndex
from fasttag._text.vocab import LanguageTest

N_FEATURES: int

@final
class LinearLanguageTest(LanguageTest):
    def __init__(
        self,
        words: NameIndex,
        listed: NDArray[np.int8],
        weights: NDArray[np.int16],
        threshold: int,
        jargon: Iterable[str] = (),
        comma_weight: int = 0,
    ) -> None: ...

def word_features(word: str) -> tuple[str, list[int]]: ...
