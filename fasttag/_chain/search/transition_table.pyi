from fasttag._chain.search.transitions import Transitions

MAX_BYTES: int

class TransitionTable:
    is_whole: bool
    def __init__(
        self, transitions: Transitions, content: int, *, is_whole: bool = False
    ) -> None: ...
