KINDS: dict[str, int]
CASINGS: list[str]

def normalise(text: str) -> str: ...
