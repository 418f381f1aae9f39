"""Open the model that a subcommand names, and match its layers to a file's."""

from __future__ import annotations

import os

import click

from fasttag._formats.conllu import COLUMNS
from fasttag._languages.models import language_path
from fasttag._loading import load
from fasttag._taggers.interface import AnyTagger, Pipeline, pipeline_of

_UNNAMED = "tag"
_UNIVERSAL_TAGS = {
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
}


def model_path(model: str | None, lang: str | None = None) -> str:
    """A model is a file or, where there is no such file, a language."""
    if model is not None and lang is not None:
        raise click.UsageError("give --model or --lang, not both")
    if model is None:
        return language_path(lang or "en")
    if os.path.isfile(model) or not _is_language(model):
        return model
    return language_path(model)


def _is_language(name: str) -> bool:
    from fasttag._languages import catalogue

    try:
        return bool(catalogue.matching(name))
    except catalogue.MissingLanguageError:
        return False


def open_tagger(name: str | None, lang: str | None = None) -> AnyTagger:
    model = load(model_path(name, lang))
    if not isinstance(model, AnyTagger):
        raise ValueError(f"{name} holds a {type(model).__name__}, not a tagger")
    return model


def open_word_tagger(name: str | None, lang: str | None = None) -> AnyTagger:
    tagger = open_tagger(name, lang)
    if not pipeline_of(tagger).takes_words:
        raise ValueError(f"{name} was trained on features, not words: use it from Python")
    return tagger


def match_layers(pipeline: Pipeline, chosen: tuple[str, ...] | None, format: str) -> dict[str, str]:
    """The model's layers that are in use, each with its name in a file of this format."""
    own, derived = pipeline.layers, pipeline.derived_layers
    is_treebank = format in ("conllu", "conllx")
    if own == (_UNNAMED,):
        # Trained on plain strings, so it does not know which column they came from.
        if chosen and len(set(chosen) - set(derived)) == 1:
            return {name if name in derived else _UNNAMED: name for name in chosen}
        if not chosen and is_treebank:
            is_universal = _UNIVERSAL_TAGS.issuperset(pipeline.tag_set(_UNNAMED) or ())
            return {_UNNAMED: "upos" if is_universal else "xpos"}
    if chosen is None:
        holds_all = is_treebank or (format == "columns" and not set(own) & set(COLUMNS))
        chosen = own if holds_all else own[:1]
    if unknown := [layer for layer in chosen if layer not in own + derived]:
        raise ValueError(
            f"the model has no layer {unknown[0]!r}: it has {', '.join(own + derived)}"
        )
    return {layer: layer for layer in chosen}


def require_segmenter(pipeline: Pipeline, advice: str) -> None:
    if pipeline.segmenter is None:
        raise ValueError(f"this model has no segmenter, so it needs tokens, not raw text: {advice}")
