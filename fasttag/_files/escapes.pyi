from collections.abc import Callable, Iterable
from typing import Any

from fasttag._batches.batch import TokenBatch

def for_spreadsheets(texts: TokenBatch, separator: int) -> TokenBatch: ...
def delimited_lines(
    rows: Iterable[Iterable[Any]], separator: int, as_text: Callable[[Any], str]
) -> bytes: ...
def for_xml(texts: TokenBatch, is_attribute: bool = False) -> TokenBatch: ...
