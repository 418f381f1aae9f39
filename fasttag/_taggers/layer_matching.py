"""Choose which of a model's layers to write, score or train, and name them as a file does."""

from __future__ import annotations

from fasttag._formats.conllu import COLUMNS
from fasttag._pipeline.pipeline import Pipeline

_UNNAMED = "tag"
_UNIVERSAL_TAGS = {
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
}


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
