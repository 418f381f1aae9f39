from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.model_file import Sections

BOUNDARY: int
OTHER: int

class TagTrigrams:
    def __init__(
        self, symbols: dict[tuple[Any, ...], tuple[int, int]], labels: NDArray[np.uint8]
    ) -> None: ...
    def symbols_of(self, tags: tuple[Any, ...]) -> tuple[int, int]: ...
    def to_section(self) -> Sections: ...
    @classmethod
    def from_section(cls, section: Mapping[str, Any], n_labels: int) -> TagTrigrams: ...
