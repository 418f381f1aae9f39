"""Train a pipeline's first stage, from nothing or further."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from fasttag._batches.batch import Column, Layer, are_bio_tags, as_bio, layer_names
from fasttag._batches.sentences import Example
from fasttag._chain.features.extraction import FEATURE_TYPES
from fasttag._chain.features.own_features import OwnFeatures
from fasttag._chain.features.template_features import TemplateFeatures
from fasttag._chain.features.templates import (
    NEAREST,
    Template,
    attributes_of,
    resolve_templates,
)
from fasttag._chain.features.vocabulary import Lexicons, Vocabulary, WordFunctions
from fasttag._chain.model.chain_model import ChainModel
from fasttag._chain.model.training_log import TrainingLog
from fasttag._chain.train.adaptation import given_layers, with_all_layers
from fasttag._chain.train.dev_set import DevSet
from fasttag._chain.train.fit import Learner, Progress, fit
from fasttag._chain.train.training_data import StartingPoint, TaggedText, read
from fasttag._pipeline.pipeline import Pipeline
from fasttag._sparse.indexes import NameIndex
from fasttag._stages.tagger_stage import TaggerStage

DEFAULT_ORDER = 2


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """The data and the learner of one training run."""

    examples: Iterable[Example]
    dev: Iterable[Example] | None
    learner: Learner
    on_progress: Progress | None = None

    def fit(
        self,
        text: TaggedText,
        start: StartingPoint,
        layers: tuple[str, ...],
        rule: Any,
        max_features: int | None = None,
        annotate_dev: Callable[[Any], object] = lambda batch: None,
    ) -> tuple[ChainModel, TrainingLog]:
        """Train a model. `layers` are the dev set's, and `rule` is `forbidden_transitions`."""
        return fit(
            text,
            start,
            self.learner,
            dev=None if self.dev is None else DevSet(self.dev, layers, annotate_dev),
            max_features=max_features,
            forbidden_transitions=rule,
            on_progress=self.on_progress,
        )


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
    inherited: Mapping[str, Vocabulary] = field(default_factory=dict)
    """Lexicons of other stages, each by its name in the vocabulary that holds it."""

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
        vocabulary = Vocabulary.start(attributes_of(templates), lexicons, functions, earlier_layers)
        _copy_lexicons(inherited, vocabulary)
        return TemplateFeatures(templates, vocabulary)


def train_first_stage(config: TaggerConfig, run: TrainingRun) -> TaggerStage:
    (tokens, _), examples = peek(run.examples)
    layers = ("tag",) if config.layers is None else layer_names(config.layers)
    if len(set(layers)) < len(layers):
        raise ValueError(f"layers must be distinct names, not {config.layers!r}")
    order = config.order or DEFAULT_ORDER
    if not tokens or not isinstance(tokens[0], FEATURE_TYPES):
        start = StartingPoint(config.word_features(), layers, order)
    elif config.templates is not None or config.lexicons or config.functions:
        raise ValueError("templates, lexicons and functions apply to words, not to features")
    else:
        start = StartingPoint(OwnFeatures(NameIndex()), layers, order)
    text = read(examples, start.features.new_batch(to_learn=True), len(layers))
    rule = config.forbidden_transitions
    model, training_log = run.fit(iob1_to_bio(text, rule), start, layers, rule, config.max_features)
    return TaggerStage(model, training_log, layers, rule)


def with_first_stage_continued(pipeline: Pipeline, layer: Layer, run: TrainingRun) -> Pipeline:
    """Return the pipeline with its first stage trained further, on some or all of its layers.

    `max_features` is not applied: the weights that a little new data adds are small, and would be
    the first to be dropped.
    """
    stage = pipeline.first
    (_, sample), examples = peek(run.examples)
    layers = given_layers(stage.model.labels, layer, sample)
    if layers != stage.layers:
        examples = with_all_layers(examples, stage.predictor, layers)
    text = read(examples, stage.model.features.new_batch(to_learn=True), len(stage.layers))
    start, rule = (
        StartingPoint.continuing(stage.model, stage.training_log),
        stage.forbidden_transitions,
    )
    model, training_log = run.fit(iob1_to_bio(text, rule), start, layers, rule)
    taught = pipeline.mark_fine_tuned(stage.layers, text.batch)
    return replace(taught, first=replace(stage, model=model, training_log=training_log))


def peek(examples: Iterable[Example]) -> tuple[Example, Iterable[Example]]:
    """Return the first example that has tokens, and all the examples."""
    iterator = iter(examples)
    seen: list[Example] = [([], [])]
    for example in iterator:
        seen.append(example)
        if example[0]:
            break
    return seen[-1], chain(seen[1:], iterator)


def iob1_to_bio(text: TaggedText, rule: Any) -> TaggedText:
    """Turn IOB1 tags into BIO if the rule is "bio", which forbids how IOB1 begins a span."""
    layers = list(zip(*text.labels.tags, strict=True))
    if not (isinstance(rule, str) and rule == "bio" and any(map(are_bio_tags, layers))):
        return text
    columns = []
    for tags in layers:
        sentences = text.batch.tag_lists(text.labels.ids, list(tags))
        converted = map(as_bio, sentences) if are_bio_tags(tags) else sentences
        columns.append(chain.from_iterable(converted))
    return replace(text, labels=Column.of(zip(*columns, strict=True)))


def _copy_lexicons(sources: Mapping[str, Vocabulary], target: Vocabulary) -> None:
    """Copy lexicons between vocabularies as whole arrays; a word at a time would take seconds."""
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
