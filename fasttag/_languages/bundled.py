"""The models that come with the package."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from fasttag._loading import load
from fasttag._threads import first_use

if TYPE_CHECKING:
    from fasttag._pipeline.tokens import Sentence
    from fasttag._taggers.perceptron import PerceptronTagger
    from fasttag._text.column import Layer

LANGUAGES = ("en",)

_shared: dict[str, PerceptronTagger] = {}


def load_bundled(language: str = "en") -> PerceptronTagger:
    """A fresh copy of a bundled model. The English one has the layers `upos` and `xpos`."""
    if language not in LANGUAGES:
        raise ValueError(
            f"no model for {language!r} is bundled, only for {', '.join(map(repr, LANGUAGES))}: "
            "train one with `fasttag train`"
        )
    return load(os.path.join(os.path.dirname(__file__), f"{language}.model"))


def tag_text(text: str, *, layer: Layer = None, line_sentences: bool = False) -> list[Sentence]:
    """Split English text into sentences of tokens, and tag them: with UPOS, by default."""
    return shared_tagger().tag_text(text, layer=layer, line_sentences=line_sentences)


def shared_tagger(language: str = "en") -> PerceptronTagger:
    """The one tagger behind the module-level functions. Nothing may change it."""
    if language not in _shared:
        with first_use:
            if language not in _shared:
                _shared[language] = load_bundled(language)
    return _shared[language]
