from fasttag._text.batch import Spans, TokenBatch

LINKS: tuple[str, ...]

def full_names(words: TokenBatch, names: Spans, texts: TokenBatch) -> list[str]: ...
