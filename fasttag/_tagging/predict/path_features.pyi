import numpy as np
from numpy.typing import NDArray

from fasttag._sparse.feature_sets import FeatureSets
from fasttag._tagging.model.weight_matrix import WeightMatrix
from fasttag._tagging.search.transitions import Transitions

def path_features(
    weights: WeightMatrix, transitions: Transitions, tokens: FeatureSets, path: NDArray[np.int32]
) -> FeatureSets: ...
