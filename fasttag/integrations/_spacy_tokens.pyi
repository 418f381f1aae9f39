import numpy as np
from numpy.typing import NDArray

from fasttag._segmenter.segmented import Segmented

def spacy_tokens(
    words: Segmented, texts: list[str]
) -> tuple[list[tuple[list[str], list[bool]]], NDArray[np.int32]]: ...
