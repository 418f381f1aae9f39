from fasttag._tagging.row_table import RowTable
from fasttag._tagging.scorer import Scorer
from fasttag._text.batch import TokenBatch

class WordScorer(Scorer):
    batch: TokenBatch
    def __init__(self, table: RowTable) -> None: ...
