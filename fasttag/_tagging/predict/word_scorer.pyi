from fasttag._tagging.predict.row_table import RowTable
from fasttag._tagging.predict.scorer import Scorer
from fasttag._text.vocab import Vocab

class WordScorer(Scorer):
    def __init__(self, table: RowTable, vocab: Vocab) -> None: ...
