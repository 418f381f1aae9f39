from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fasttag._cli.passages import Passage
from fasttag._text.batch import TokenBatch

class Field:
    def __init__(self, ids: NDArray[np.int32], texts: TokenBatch) -> None: ...

class Writer:
    def __init__(
        self,
        passage: Passage,
        fields: Sequence[Field],
        misc: Sequence[Field] = (),
        openings: Field | None = None,
    ) -> None: ...
    def inline(self) -> bytes: ...
    def rows(self, separator: int) -> bytes: ...
    def lines(self, closing: bytes = ...) -> bytes: ...
    def jsonl(self) -> bytes: ...
    def conllu(self, before_misc: bytes, has_paragraphs: bool, starts_paragraph: bool) -> bytes: ...
