from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._chain.attributes import Attributes
from fasttag._core.feature_sets import FeatureSets
from fasttag._text.batch import TokenBatch

class NameTables:
    def __init__(self, model: Any) -> None: ...

def list_features(
    tables: NameTables,
    batch: TokenBatch,
    attributes: Attributes,
    forced: NDArray[np.int32] | None = None,
) -> tuple[
    NDArray[np.int64],
    NDArray[np.int64],
    NDArray[np.bool_],
    FeatureSets,
    NDArray[np.int64],
    NDArray[np.int32],
]: ...
def name_keys(names: TokenBatch) -> NDArray[np.uint32]: ...
