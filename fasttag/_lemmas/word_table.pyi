from collections.abc import Mapping
from typing import Any

from fasttag._sparse.name_index import NameIndex

class WordTable:
    words: NameIndex
    @classmethod
    def of(cls, rows_by_word: dict[str, list[tuple[int, int, int]]]) -> WordTable: ...
    def to_section(self) -> dict[str, Any]: ...
    @classmethod
    def from_section(cls, section: Mapping[str, Any], n_values: int) -> WordTable: ...
