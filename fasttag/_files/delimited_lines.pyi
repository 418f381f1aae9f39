from collections.abc import Callable, Iterable
from typing import Any

def delimited_lines(
    rows: Iterable[Iterable[Any]], separator: int, as_text: Callable[[Any], str]
) -> bytes: ...
