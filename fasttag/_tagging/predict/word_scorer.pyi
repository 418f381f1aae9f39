from fasttag._tagging.predict.row_table import RowTable
from fasttag._tagging.predict.scorer import Scorer

class WordScorer(Scorer):
    def __init__(self, table: RowTable) -> None: ...
