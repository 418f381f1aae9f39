from fasttag._linear_chain.predict.row_table import RowTable
from fasttag._linear_chain.predict.scorer import Scorer
from fasttag._words.vocab import Vocab

class WordScorer(Scorer):
    def __init__(self, table: RowTable, vocab: Vocab) -> None: ...
