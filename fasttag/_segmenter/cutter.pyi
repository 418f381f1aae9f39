from typing import Any

from fasttag._batches.batch import TokenBatch
from fasttag._segmenter.segmented import Segmented
from fasttag._words.vocab import Vocab

class Cutter:
    def __init__(self, model: Any, vocab: Vocab) -> None: ...
    @property
    def is_oversized(self) -> bool: ...
    def cut(self, source: str | TokenBatch, by_line: bool = False) -> Segmented: ...
