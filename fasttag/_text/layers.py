"""The names of the layers that fasttag knows, and of the tags that mean the same in all models."""

from collections.abc import Iterable

NO_TAG = "_"
LEMMA, NOUN_PHRASES, NAMES_LAYER, VALUES, TERMS = "lemma", "np", "ner", "value", "term"
FULL_NAME = "full_name"
"""What can be counted as a layer can, though it belongs to whole names."""
UNNAMED_LAYER = "tag"
"""The name of the only layer when the labels or the file give it no name."""
PHRASE_LABELS = frozenset(
    {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
)
"""The labels of phrases, as in CoNLL-2000. A span with any other is a name."""
UNIVERSAL_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"}
    | {"PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"}
)


def no_spans(layer: str) -> ValueError:
    return ValueError(f"the layer {layer!r} has no spans: its tags are not BIO or BIOES")


def bio_tags(labels: Iterable[str]) -> list[str]:
    """Return O, and then each label's B and I. Compiled stages rely on this order."""
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


def has_entities(layer: str, labels: Iterable[str]) -> bool:
    """Return whether a layer of spans with these labels is one of entities, and not of phrases."""
    own = set(labels) - {""}
    return layer not in (NOUN_PHRASES, "chunk") and not (own and own <= PHRASE_LABELS)
