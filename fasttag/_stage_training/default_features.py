"""The default templates and lexicons of a later stage."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from fasttag._chain.features.template_features import TemplateFeatures
from fasttag._chain.features.templates import AMBIGUITY, Template, default_templates
from fasttag._chain.features.vocabulary import Vocabulary
from fasttag._chain.labels.label_set import FEATURE_LAYER
from fasttag._formats.layers import LEMMA, NOUN_PHRASES
from fasttag._pipeline.pipeline import Pipeline
from fasttag._stage_training.first_stage import TaggerConfig
from fasttag._stages.tagger_stage import TaggerStage

# A larger layer's pairs and triples of tags are too rare to learn from.
MAX_TAGS_READ = 128


def with_default_templates(
    config: TaggerConfig, earlier: Pipeline, ner: TaggerStage | None
) -> TaggerConfig:
    """Return the config of a stage that follows `earlier`, with default templates if it has none.

    `ner` is the model's stage for names, which lends its lexicons even if it is being replaced.
    """
    if config.templates is not None:
        return config
    # Reading the bundled layer of names would cost its stage's time, and pass on its errors.
    unread = {LEMMA, FEATURE_LAYER, NOUN_PHRASES}
    unread.update(set(ner.layers if ner else ()) & set(earlier.bundled_layers))
    layers = [
        layer
        for layer in earlier.layers + earlier.derived_layers
        if layer not in unread and len(earlier.tag_set(layer) or ()) <= MAX_TAGS_READ
    ]
    if config.layers == NOUN_PHRASES:
        first_layers = [layer for layer in layers if layer in earlier.layers]
        return replace(config, templates=phrase_templates(first_layers), order=config.order or 1)
    if config.layers == "xpos":
        templates = fine_tag_templates(earlier.layers)
        return replace(config, templates=templates, order=config.order or 1)
    inherited = _lexicons_of(earlier.first) | (_lexicons_of(ner, "name_") if ner else {})
    templates = layer_templates(layers)
    templates += [Template((name, offset)) for name in inherited for offset in (-1, 0, 1)]
    return replace(config, templates=templates, inherited=inherited)


def layer_templates(layers: Sequence[str]) -> list[Template]:
    return default_templates() + [t for layer in layers for t in _tag_templates(layer)]


def phrase_templates(layers: Sequence[str]) -> list[Template]:
    """Return templates for noun phrases, which depend far more on tags than on spelling."""
    templates = [Template(), *(Template(("lower", offset)) for offset in range(-2, 3))]
    templates += [Template((name, i)) for name in ("shape", "suffix3") for i in (-1, 0, 1)]
    templates += [Template(("lower", i), ("lower", i + 1)) for i in (-1, 0)]
    templates += [t for layer in layers for t in _tag_templates(layer)]
    for layer in layers[-1:]:
        templates += [Template(("lower", 0), (layer, i)) for i in (-1, 1)]
        templates += [Template((layer, 0), ("lower", i)) for i in (-1, 1)]
    return templates


def fine_tag_templates(layers: Sequence[str]) -> list[Template]:
    """Return templates for thousands of fine tags, which coarser tags and affixes mostly fix."""
    affixes = ["prefix1", "prefix2", *(f"suffix{n}" for n in range(1, 5))]
    templates = [Template((name, 0)) for name in ("lower", *affixes, "length", *layers)]
    templates += [
        Template((layers[0], 0), (name, 0)) for name in ("suffix1", "suffix2", layers[-1])
    ]
    return templates + [Template((layers[0], 0), (layers[0], offset)) for offset in (-1, 1)]


def _tag_templates(layer: str) -> list[Template]:
    """Return templates of single tags, pairs and triples, within two words."""
    windows = [(i,) for i in range(-2, 3)] + [(-1, 0), (0, 1), (-2, -1, 0), (-1, 0, 1), (0, 1, 2)]
    return [Template(*((layer, offset) for offset in window)) for window in windows]


def _lexicons_of(stage: TaggerStage, prefix: str = "") -> dict[str, Vocabulary]:
    assert isinstance(stage.model.features, TemplateFeatures)
    vocabulary = stage.model.features.vocabulary
    names = (name for name in vocabulary.classes if name != AMBIGUITY and name.startswith(prefix))
    return dict.fromkeys(names, vocabulary)
