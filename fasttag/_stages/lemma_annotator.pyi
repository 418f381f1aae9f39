from typing import final

from fasttag._batches.batch import Batch
from fasttag._batches.column import Column
from fasttag._lemmas.lemma_model import LemmaModel
from fasttag._words.vocab import Vocab

@final
class LemmaAnnotator:
    def __init__(self, model: LemmaModel, reads: tuple[str, ...], vocab: Vocab) -> None: ...
    def annotate(self, batch: Batch) -> dict[str, Column]: ...
