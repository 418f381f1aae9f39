import numpy as np
from numpy.typing import NDArray

from fasttag._sparse.key_index import KeyIndex
from fasttag._tagging.features.template_features import TemplateFeatures
from fasttag._tagging.features.word_reader import WordReader

class FeatureFinder:
    indexes: list[KeyIndex]
    def __init__(self, features: TemplateFeatures) -> None: ...
    def find(
        self,
        text: WordReader,
        values: NDArray[np.int32],
        by_token: dict[int, NDArray[np.int32]],
        grows: bool,
    ) -> NDArray[np.int32]: ...
