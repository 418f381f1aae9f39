import numpy as np
from numpy.typing import NDArray

from fasttag._chain.features.vocabulary import Vocabulary
from fasttag._words.vocab import Vocab

class Describer:
    n_attributes: int
    def __init__(self, vocabulary: Vocabulary, *, grows: bool = False) -> None: ...
    def describe_all(
        self, vocab: Vocab, words: NDArray[np.int32], layers: NDArray[np.int32]
    ) -> NDArray[np.int32]: ...
