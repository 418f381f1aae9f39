from typing import Any

CLITICS: tuple[str, ...]
N_GROUPS: int
UNLISTED_LENGTHS: tuple[int, int]

def marks_in(text: str) -> list[str]: ...
def unlisted_group(word: str, reader: Any) -> int: ...
