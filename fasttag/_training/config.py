"""The design of a new tagger: its layers, features and size, and their defaults."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fasttag._chain.attributes import Attributes, Lexicons, WordFunctions
from fasttag._chain.features import TemplateFeatures
from fasttag._chain.labels import FEATURE_LAYER
from fasttag._chain.templates import (
    AMBIGUITY,
    NEAREST,
    Template,
    attributes_of,
    default_templates,
    resolve_templates,
)
from fasttag._core.checks import check_integer
from fasttag._pipeline.names.stage import NameStage
from fasttag._pipeline.pipeline import Pipeline
from fasttag._pipeline.stages import Stage, TaggerStage
from fasttag._text.batch import Layer
from fasttag._text.layers import LEMMA, NAMES_LAYER, NOUN_PHRASES, TERMS, VALUES


@dataclass(frozen=True, eq=False, kw_only=True)
class TaggerConfig:
    """The options that fix a new tagger's layers, features and size."""

    layers: Layer = None
    order: int | None = None
    templates: Iterable[Template] | None = None
    lexicons: Lexicons | None = None
    functions: WordFunctions | None = None
    ambiguity_classes: bool = True
    max_features: int | None = None
    forbidden_transitions: Any = None
    inherited: Mapping[str, Attributes] = field(default_factory=dict)
    """Lexicons of other stages, each by its name among the attributes that hold it."""

    def __post_init__(self) -> None:
        if self.order is not None:
            check_integer("order", self.order, 1, 2)
        if self.max_features is not None:
            check_integer("max_features", self.max_features, 1)

    def word_features(self, earlier_layers: Sequence[str] = ()) -> TemplateFeatures:
        """Return the features of these templates, before they have seen any text."""
        lexicons = _require_dict("lexicons", self.lexicons, "mappings of words to classes")
        inherited = {name: self.inherited[name] for name in self.inherited if name not in lexicons}
        lexicons = {name: lexicons.get(name, {}) for name in (*inherited, *lexicons)}
        functions = _require_dict("functions", self.functions, "functions of a word")
        templates = resolve_templates(
            self.templates, [*lexicons, *functions], self.ambiguity_classes, earlier_layers
        )
        for name, offset in (atom for template in templates for atom in template.atoms):
            if name.startswith(NEAREST) and not (name.removeprefix(NEAREST) in lexicons and offset):
                raise ValueError(f"{(name, offset)} needs a lexicon's name, and an offset but 0")
        attributes = Attributes.start(attributes_of(templates), lexicons, functions, earlier_layers)
        _copy_lexicons(inherited, attributes)
        return TemplateFeatures(templates, attributes)


def _copy_lexicons(sources: Mapping[str, Attributes], target: Attributes) -> None:
    """Copy lexicons between stages as whole arrays; a word at a time would take seconds."""
    words, distinct = target.lexicon_words, dict.fromkeys(sources.values())
    rows = {v: np.array([*map(words.add, v.lexicon_words)], int) for v in distinct}
    for name, classes in target.classes.items():
        target.classes[name] = np.pad(classes, (0, len(words) - len(classes)))
    for name, source in sources.items():
        numbers = np.array([*map(target.tables[name].add, source.tables[name])])
        target.classes[name][rows[source]] = numbers[source.classes[name]]


def _require_dict(option: str, value: Any, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping | None):
        raise TypeError(f"{option} must be a dict of names to {what}, not {value!r:.60}")
    return value or {}


# A larger layer's pairs and triples of tags are too rare to learn from.
MAX_TAGS_READ = 128


def with_default_templates(
    config: TaggerConfig, earlier: Pipeline, ner: Stage | None
) -> TaggerConfig:
    """Return the config of a stage that follows `earlier`, with default templates if it has none.

    `ner` is the model's stage for names, which lends its lexicons even if it is being replaced.
    """
    if config.templates is not None:
        return config
    # Reading the bundled layer of names would cost its stage's time, and pass on its errors.
    unread = {LEMMA, FEATURE_LAYER, NOUN_PHRASES, TERMS}
    unread |= {NAMES_LAYER, VALUES} & set(earlier.bundled_layers)
    layers = [
        layer
        for layer in earlier.all_layers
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


def _lexicons_of(stage: Stage, prefix: str = "") -> dict[str, Attributes]:
    if isinstance(stage, NameStage):
        attributes = stage.model.attributes
    else:
        assert isinstance(stage, TaggerStage) and isinstance(stage.model.features, TemplateFeatures)
        attributes = stage.model.features.attributes
    names = (name for name in attributes.classes if name != AMBIGUITY and name.startswith(prefix))
    return dict.fromkeys(names, attributes)
