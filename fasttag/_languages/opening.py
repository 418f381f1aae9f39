"""Open the tagger that a user names: a model file, or a language."""

from __future__ import annotations

import os

from fasttag._formats.atomic import StrPath
from fasttag._formats.option_error import require_options
from fasttag._languages.models import language_path
from fasttag._loading import load
from fasttag._taggers.interface import AnyTagger, pipeline_of


def model_path(model: StrPath | None, lang: str | None = None) -> str:
    """Return a model's file. A name that is no file may be a language; the default is English."""
    if model is None:
        return language_path(lang or "en")
    require_options(lang is None, "give `model=` or `lang=`, not both")
    name = os.fspath(model)
    return name if os.path.isfile(name) or not _is_language(name) else language_path(name)


def open_tagger(model: StrPath | None, lang: str | None = None) -> AnyTagger:
    tagger = load(model_path(model, lang))
    if not isinstance(tagger, AnyTagger):
        raise ValueError(f"{model} holds a {type(tagger).__name__}, not a tagger")
    return tagger


def open_word_tagger(model: StrPath | None, lang: str | None = None) -> AnyTagger:
    tagger = open_tagger(model, lang)
    if not pipeline_of(tagger).takes_words:
        raise ValueError(f"{model} was trained on features, not words: give it those, from Python")
    return tagger


def _is_language(name: str) -> bool:
    from fasttag._languages import catalogue

    try:
        return bool(catalogue.matching(name))
    except catalogue.MissingLanguageError:
        return False
