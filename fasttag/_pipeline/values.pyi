from typing import Any

from fasttag._pipeline.runner import Annotator
from fasttag._text.vocab import Vocab

ACTIONS: tuple[str, ...]

class ValueAnnotator(Annotator):
    def __init__(self, grammar: Any, tags: list[str], vocab: Vocab) -> None: ...
