"""The `model` argument that the integrations share."""

from __future__ import annotations

import os

from fasttag._formats.atomic import StrPath
from fasttag._languages.models import shared_tagger
from fasttag._loading import load
from fasttag._taggers.interface import AnyTagger, pipeline_of

Model = AnyTagger | StrPath | None
"""A tagger, the path of a saved one, or None for that of a language, by default English."""


def as_tagger(model: Model, lang: str | None = None) -> AnyTagger:
    """Return the trained tagger that the arguments `model` and `lang` name."""
    if model is None:
        return shared_tagger(lang or "en")
    if lang is not None:
        raise ValueError("give a model or lang=, not both")
    tagger = load(model) if isinstance(model, str | os.PathLike) else model
    if not isinstance(tagger, AnyTagger):
        raise TypeError(
            f"the model must be a fasttag tagger or its path, not a {type(tagger).__name__}"
        )
    pipeline_of(tagger)  # raises if it is not trained
    return tagger
