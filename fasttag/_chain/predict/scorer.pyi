import numpy as np
from numpy.typing import NDArray

from fasttag._chain.model.chain_model import ChainModel
from fasttag._chain.predict.gates import Gates
from fasttag._chain.predict.ready_records import ReadyRecords
from fasttag._chain.predict.records import Records
from fasttag._chain.predict.template_table import TemplateTable
from fasttag._words.vocab import Vocab

class Scorer: ...

class WordScorer(Scorer):
    def __init__(
        self,
        table: TemplateTable,
        gates: Gates,
        vocab: Vocab,
        candidate_beam: int | None = None,
        leads: NDArray[np.int32] | None = None,
        ready: ReadyRecords | None = None,
    ) -> None: ...
    @property
    def records(self) -> Records: ...
    @property
    def n_scored(self) -> int: ...
    @property
    def n_open(self) -> int: ...
    @property
    def n_doubted(self) -> int: ...

class FeatureScorer(Scorer):
    def __init__(self, model: ChainModel) -> None: ...
