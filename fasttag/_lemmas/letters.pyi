from enum import IntEnum

class Capitals(IntEnum):
    NONE = 0
    FIRST = 1
    ALL = 2
    SOME = 3

def describe(text: str) -> tuple[str, int, bool] | None: ...
