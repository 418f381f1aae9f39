from typing import Any

from fasttag._batches.batch import Batch
from fasttag._batches.column import Column
from fasttag._linear_chain.predict.decoder import Decoder

class TaggerAnnotator:
    def __init__(self, decoder: Decoder, tags: dict[str, list[Any]]) -> None: ...
    @property
    def decoder(self) -> Decoder: ...
    def annotate(self, batch: Batch, first_index: int = 0) -> dict[str, Column]: ...
    def columns(self, batch: Batch, labels: Column) -> dict[str, Column]: ...

class PhraseAnnotator(TaggerAnnotator):
    def __init__(
        self, decoder: Decoder, tags: dict[str, list[Any]], numbers: list[int]
    ) -> None: ...
