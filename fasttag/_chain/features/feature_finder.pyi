import numpy as np
from numpy.typing import NDArray

from fasttag._chain.features.template_features import DescribedText, TemplateFeatures
from fasttag._sparse.key_index import KeyIndex

class FeatureFinder:
    indexes: list[KeyIndex]
    def __init__(self, features: TemplateFeatures) -> None: ...
    def find(self, text: DescribedText, grows: bool) -> NDArray[np.int32]: ...
