from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fasttag._cli.passages import Passage
from fasttag._text.batch import TokenBatch

class Field:
    def __init__(self, ids: NDArray[np.int32], texts: TokenBatch) -> None: ...

class Writer:
    def __init__(
        self, passage: Passage, fields: Sequence[Field], misc: Sequence[Field] = ()
    ) -> None: ...
    def inline(self) -> bytes: ...
    def tsv(self) -> bytes: ...
    def jsonl(self, opening: bytes) -> bytes: ...
    def conllu(
        self, before_misc: bytes, n_before: int, has_paragraphs: bool, starts_paragraph: bool
    ) -> bytes: ...
