"""Open the model that a subcommand names, and match its layers to a file's."""

from __future__ import annotations

import os
from typing import Any

import fasttag

_BUNDLED = "en"
_TREEBANK_LAYERS = {"upos", "xpos", "feats"}
_UNNAMED = "tag"
_UNIVERSAL_TAGS = {
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
}


def open_model(name: str | None) -> Any:
    if name is None or (name == _BUNDLED and not os.path.isfile(name)):
        return fasttag.load_bundled(_BUNDLED)
    return fasttag.load(name)


def open_tagger(name: str | None) -> Any:
    model = open_model(name)
    if not hasattr(model, "layers_"):
        raise ValueError(f"{name} holds a {type(model).__name__}, not a tagger")
    return model


def open_word_tagger(name: str | None) -> Any:
    tagger = open_tagger(name)
    if not tagger.info()["templates"]:
        raise ValueError(f"{name} was trained on features, not words: use it from Python")
    return tagger


def match_layers(tagger: Any, chosen: tuple[str, ...] | None, format: str) -> dict[str, str]:
    """The tagger's layers that are in use, each with its name in a file of this format."""
    own = tagger.layers_
    if own == (_UNNAMED,):
        # Trained on plain strings, so it does not know which column they came from.
        if chosen and len(chosen) == 1:
            return {_UNNAMED: chosen[0]}
        if not chosen and format == "conllu":
            return {_UNNAMED: "upos" if set(tagger._tags(_UNNAMED)) <= _UNIVERSAL_TAGS else "xpos"}
    if chosen is None:
        holds_all = format == "conllu" or (format == "columns" and not set(own) & _TREEBANK_LAYERS)
        chosen = own if holds_all else own[:1]
    if unknown := [layer for layer in chosen if layer not in own]:
        raise ValueError(f"the model has no layer {unknown[0]!r}: it has {', '.join(own)}")
    return {layer: layer for layer in chosen}


def require_segmenter(tagger: Any, advice: str) -> Any:
    if tagger._segmenter is None:
        raise ValueError(f"this model has no segmenter, so it needs tokens, not raw text: {advice}")
    return tagger._segmenter
