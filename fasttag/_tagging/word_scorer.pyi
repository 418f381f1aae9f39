from fasttag._tagging.row_table import RowTable
from fasttag._tagging.scorer import Scorer

class WordScorer(Scorer):
    def __init__(self, table: RowTable) -> None: ...
