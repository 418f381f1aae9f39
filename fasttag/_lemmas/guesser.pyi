from fasttag._lemmas.rules import Rules

SMALL_CASE: int
WORD_CASE: int
ANY_CASE: int
KEY_BITS: tuple[int, int, int, int]

class Guesser:
    def __init__(self, rules: Rules) -> None: ...
    def choices(
        self,
        word: str,
        lemma: str,
        tags: dict[str, int],
        held_out: dict[str, int],
        lower_lemma: str,
    ) -> list[list[tuple[list[int], bool]]]: ...
