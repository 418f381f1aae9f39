from typing import Any

from numpy.typing import NDArray

COLUMNS: tuple[str, ...]

def split_sentences(tokens: NDArray[Any], strings: Any) -> list[list[str]]: ...
