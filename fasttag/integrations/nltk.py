"""Any fasttag model as an NLTK tagger. `fasttag.pos_tag` needs neither this module nor NLTK."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from nltk.tag.api import TaggerI

from fasttag._languages.catalogue import is_english
from fasttag._taggers.interface import pipeline_of
from fasttag._text.column import Layer
from fasttag.integrations._models import Model, as_tagger
from fasttag.integrations._pos_tag import pos_tag, pos_tag_sents

__all__ = ["Tagger"]


class Tagger(TaggerI):
    """With no arguments it tags as `pos_tag` does. Otherwise it gives the model's own tags.

    `model` is a tagger or its path, or `lang` names a language; `layer` defaults to its first.
    """

    def __init__(
        self, model: Model = None, *, layer: Layer = None, lang: str | None = None
    ) -> None:
        self._layer = layer
        is_plain = model is None and layer is None and (lang is None or is_english(lang))
        self._tagger = None if is_plain else as_tagger(model, lang)
        if self._tagger is not None:
            pipeline_of(self._tagger).require_layers(layer)

    def tag(self, tokens: Iterable[Any]) -> list[tuple[Any, Any]]:
        if self._tagger is None:
            return pos_tag(tokens)
        return self._tagger.tag(tokens, layer=self._layer)

    def tag_sents(self, sentences: Iterable[Iterable[Any]]) -> list[list[tuple[Any, Any]]]:
        if self._tagger is None:
            return pos_tag_sents(sentences)
        return self._tagger.tag_sents(sentences, layer=self._layer)
