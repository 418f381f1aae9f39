from typing import Any

from fasttag._batches.batch import TokenBatch
from fasttag._formats.model_file import Sections
from fasttag._segmenter.segmented import Segmented
from fasttag._words.vocab import Vocab

class Cutter:
    def __init__(self, model: Any, vocab: Vocab, ready: Sections | None = None) -> None: ...
    def cut(self, source: str | TokenBatch, by_line: bool = False) -> Segmented: ...
