import numpy as np
from numpy.typing import NDArray

from fasttag._sparse.name_index import NameIndex
from fasttag._tagging.features.vocabulary import Vocabulary

class Describer:
    n_attributes: int
    def __init__(self, vocabulary: Vocabulary, *, grows: bool = False) -> None: ...
    def describe_all(self, words: NameIndex) -> NDArray[np.int32]: ...
