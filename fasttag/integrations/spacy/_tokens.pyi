import numpy as np
from numpy.typing import NDArray

def spacy_tokens(
    texts: list[str],
    first_words: NDArray[np.int64],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
) -> tuple[list[tuple[list[str], list[bool]]], NDArray[np.int32]]: ...
