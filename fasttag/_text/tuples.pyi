from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._text.column import Column

def join_columns(columns: Sequence[Column]) -> tuple[NDArray[np.int32], list[tuple[Any, ...]]]: ...
