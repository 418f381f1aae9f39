"""The models that come with the package."""

from __future__ import annotations

import os
from functools import cache
from typing import TYPE_CHECKING

from fasttag._loading import load

if TYPE_CHECKING:
    from fasttag import PerceptronTagger, Token
    from fasttag._tagging.labels.label_set import Layer

LANGUAGES = ("en",)


def load_bundled(language: str = "en") -> PerceptronTagger:
    """A fresh copy of a bundled model. The English one has the layers `upos` and `xpos`."""
    if language not in LANGUAGES:
        raise ValueError(
            f"no model for {language!r} is bundled, only for {', '.join(map(repr, LANGUAGES))}: "
            "train one with `fasttag train`"
        )
    return load(os.path.join(os.path.dirname(__file__), f"{language}.model"))


def tag_text(text: str, *, layer: Layer = None, line_sentences: bool = False) -> list[list[Token]]:
    """Split English text into sentences of tokens, and tag them: with UPOS, by default."""
    return shared_tagger().tag_text(text, layer=layer, line_sentences=line_sentences)


@cache
def shared_tagger() -> PerceptronTagger:
    """The one English tagger behind the module-level functions. Nothing may change it."""
    return load_bundled("en")
