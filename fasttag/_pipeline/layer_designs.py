"""What a later stage looks at, unless its user says."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from fasttag._formats.sentence import LEMMA, NOUN_PHRASES
from fasttag._pipeline.pipeline import Pipeline
from fasttag._pipeline.training import Design
from fasttag._tagging.features.template_features import TemplateFeatures
from fasttag._tagging.features.templates import AMBIGUITY, Template, default_templates
from fasttag._tagging.features.vocabulary import Lexicon
from fasttag._tagging.labels.label_set import FEATURE_LAYER

# A larger layer's pairs and triples of tags are too rare to learn from.
MAX_TAGS_READ = 128


def completed(design: Design, earlier: Pipeline) -> Design:
    """The design of a stage that follows these, with default templates if it has none."""
    if design.templates is not None:
        return design
    layers = [
        layer
        for layer in earlier.layers + earlier.derived_layers
        if layer not in (LEMMA, FEATURE_LAYER, NOUN_PHRASES)
        and len(earlier.tag_set(layer) or ()) <= MAX_TAGS_READ
    ]
    if design.layers == NOUN_PHRASES:
        first_layers = [layer for layer in layers if layer in earlier.layers]
        return replace(design, templates=phrase_templates(first_layers), order=1)
    if design.layers == "xpos":
        return replace(design, templates=fine_tag_templates(earlier.layers), order=1)
    inherited = _first_stages_lexicons(earlier)
    templates = layer_templates(layers)
    templates += [Template((name, offset)) for name in inherited for offset in (-1, 0, 1)]
    return replace(design, templates=templates, lexicons={**inherited, **(design.lexicons or {})})


def layer_templates(layers: Sequence[str]) -> list[Template]:
    return default_templates() + [t for layer in layers for t in _tag_templates(layer)]


def phrase_templates(layers: Sequence[str]) -> list[Template]:
    """Tags decide most of a phrase, so a word's spelling needs few templates."""
    templates = [Template(), *(Template(("lower", offset)) for offset in range(-2, 3))]
    templates += [Template((name, i)) for name in ("shape", "suffix3") for i in (-1, 0, 1)]
    templates += [Template(("lower", i), ("lower", i + 1)) for i in (-1, 0)]
    templates += [t for layer in layers for t in _tag_templates(layer)]
    for layer in layers[-1:]:
        templates += [Template(("lower", 0), (layer, i)) for i in (-1, 1)]
        templates += [Template((layer, 0), ("lower", i)) for i in (-1, 1)]
    return templates


def fine_tag_templates(layers: Sequence[str]) -> list[Template]:
    """For what may be thousands of tags, which coarser tags and a word's ends mostly fix."""
    own = ["lower", "prefix1", "prefix2", *(f"suffix{n}" for n in range(1, 5)), "length", *layers]
    templates = [Template((name, 0)) for name in own]
    templates += [
        Template((layers[0], 0), (name, 0)) for name in ("suffix1", "suffix2", layers[-1])
    ]
    return templates + [Template((layers[0], 0), (layers[0], offset)) for offset in (-1, 1)]


def _tag_templates(layer: str) -> list[Template]:
    """Single tags, pairs and triples, within two words."""
    windows = [(i,) for i in range(-2, 3)] + [(-1, 0), (0, 1), (-2, -1, 0), (-1, 0, 1), (0, 1, 2)]
    return [Template(*((layer, offset) for offset in window)) for window in windows]


def _first_stages_lexicons(pipeline: Pipeline) -> dict[str, Lexicon]:
    features = pipeline.first.model.features
    assert isinstance(features, TemplateFeatures)
    names = (name for name in features.vocabulary.classes if name != AMBIGUITY)
    return {name: Lexicon(features.vocabulary, name) for name in names}
