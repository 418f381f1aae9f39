from fasttag._batches.batch import Batch
from fasttag._sparse.feature_sets import FeatureSets
from fasttag._sparse.name_index import NameIndex

FEATURE_TYPES: tuple[type, ...]

class FeatureBatch(Batch):
    names: NameIndex
    def __init__(self, names: NameIndex, *, grows: bool = False) -> None: ...
    def feature_sets(self) -> FeatureSets: ...
