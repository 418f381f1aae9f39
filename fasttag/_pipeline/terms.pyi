import numpy as np
from numpy.typing import NDArray

from fasttag._pipeline.runner import Annotator
from fasttag._text.batch import TokenBatch
from fasttag._text.vocab import Vocab

class TermTrie:
    nodes: NDArray[np.int32]
    def __init__(
        self, terms: TokenBatch, kinds: NDArray[np.int32], ignores_case: NDArray[np.uint8]
    ) -> None: ...

class TermAnnotator(Annotator):
    def __init__(self, trie: TermTrie, tags: list[str], vocab: Vocab) -> None: ...
