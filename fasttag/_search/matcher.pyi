from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._search.automaton import Automaton
from fasttag._search.conditions import ValueTest
from fasttag._text.batch import TokenBatch
from fasttag._text.column import Column

class Matches:
    def edges(self) -> tuple[list[int], list[int]]: ...
    def to_arrays(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]: ...

class Matcher:
    def __init__(
        self, automaton: Automaton, tests: Iterable[tuple[str, bool, Sequence[int], ValueTest]]
    ) -> None: ...
    def find(self, batch: TokenBatch, layers: Any, first: int, stop: int) -> Matches: ...

class Tally:
    def to_dict(self) -> dict[str, int]: ...

def count_matches(
    matches: Matches, batch: TokenBatch, column: Column | None, tallies: Tally | list[Tally]
) -> None: ...
