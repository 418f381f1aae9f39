"""Train one part of a pipeline, from nothing or further, and return the new pipeline."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

from fasttag._chain.extraction import FEATURE_TYPES
from fasttag._chain.features import OwnFeatures
from fasttag._chain.model import ChainModel, TrainingLog
from fasttag._chain.templates import (
    BUILT_IN,
)
from fasttag._chain.train.data import StartingPoint, TaggedText, given_layers, read, with_all_layers
from fasttag._chain.train.dev_set import DevSet
from fasttag._chain.train.fit import Learner, Progress, fit
from fasttag._chain.train.perceptron import PerceptronLearner
from fasttag._core.indexes import NameIndex
from fasttag._pipeline.names.stage import NameStage
from fasttag._pipeline.pipeline import Pipeline
from fasttag._pipeline.stages import PHRASE_TAGS, PhraseStage, Stage, TaggerStage
from fasttag._text.batch import (
    Column,
    Layer,
    TokenBatch,
    are_bio_tags,
    are_span_tags,
    as_bio,
    as_bioes,
    layer_names,
)
from fasttag._text.corpus_sentence import CorpusSentence
from fasttag._text.inputs import Example
from fasttag._text.layers import LEMMA, NAMES_LAYER, NOUN_PHRASES, VALUES
from fasttag._text.segmenter.training import train_segmenter
from fasttag._training.config import TaggerConfig, with_default_templates
from fasttag._training.held_out import annotate_held_out
from fasttag._training.lemmas import with_lemmatiser
from fasttag._training.names import taught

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


def train_first_stage(config: TaggerConfig, run: TrainingRun) -> TaggerStage:
    (tokens, _), examples = _peek(run.examples)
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
    model, training_log = run.fit(
        _iob1_to_bio(text, rule), start, layers, rule, config.max_features
    )
    return TaggerStage(model, training_log, layers, rule)


def with_layer(pipeline: Pipeline, config: TaggerConfig, run: TrainingRun) -> Pipeline:
    """Return the pipeline with a new stage for the config's layer, in place of any that it has.

    BIO tags get a hidden second layer that marks the ends of spans, which finds more of them.
    """
    name = config.layers
    if not (isinstance(name, str) and name) or name in BUILT_IN:
        raise ValueError(f"a layer needs a name that no attribute of words has, not {name!r}")
    if name == LEMMA:
        return with_lemmatiser(pipeline, run.examples)
    pipeline.require_room_for(name)
    has_names = NAMES_LAYER in pipeline.derived_layers
    name_stage = pipeline.require_tagger(NAMES_LAYER, "a new layer") if has_names else None
    own = [s for s in pipeline.later if s.layers[0] not in pipeline.bundled_layers]
    is_read = any({name, VALUES} & set(stage.reads) for stage in own)
    if name == NAMES_LAYER and name in pipeline.bundled_layers and not is_read:
        # A user's own names follow their other layers, as any new one does, and so may read them.
        moved = [s for s in pipeline.later if name in (*s.layers, *s.reads)]
        pipeline = replace(pipeline, later=(*(s for s in pipeline.later if s not in moved), *moved))
    pipeline = replace(pipeline, english=pipeline.english and pipeline.english.without(name))
    earlier = pipeline.cut_before(name)
    config = with_default_templates(config, earlier, name_stage)
    features = config.word_features(earlier.all_layers)

    text = read(run.examples, TokenBatch(), n_layers=1)
    tags = {tag for (tag,) in text.labels.tags}
    layers, rule = ((name, f"{name} ends"), "bio") if are_bio_tags(tags) else ((name,), None)
    text = _with_span_ends(text) if rule else text
    assert isinstance(text.batch, TokenBatch)
    annotate_held_out(earlier, text.batch, features.layers)
    start = StartingPoint(features, layers, config.order or DEFAULT_ORDER)
    annotate_dev = partial(earlier.annotate, layers=features.layers)
    model, training_log = run.fit(text, start, (name,), rule, config.max_features, annotate_dev)
    is_phrases = name == NOUN_PHRASES and tags <= set(PHRASE_TAGS)
    kind = PhraseStage if is_phrases else TaggerStage
    return pipeline.with_stage(kind(model, training_log, (name,), rule))


def with_segmenter(
    pipeline: Pipeline, sentences: Iterable[CorpusSentence], seed: int | None
) -> Pipeline:
    """Return the pipeline with a new segmenter, which keeps the old one's exceptions."""
    segmenter = train_segmenter(sentences, random_state=seed, like=pipeline.segmenter)
    return replace(pipeline, segmenter=segmenter)


def with_layers_continued(
    pipeline: Pipeline, layer: Layer, run: TrainingRun, stage_learner: Learner
) -> Pipeline:
    """Return the pipeline with the stage that has these layers trained further."""
    names = pipeline.require_layers(layer)
    if len(names) == 1 and pipeline.takes_words and are_bio_tags(pipeline.tag_set(names[0]) or ()):
        run = _keeping_unmarked_types(pipeline, names[0], run)
    if set(names) <= set(pipeline.layers):
        return _with_first_continued(pipeline, layer, run)
    return _with_later_continued(pipeline, layer, replace(run, learner=stage_learner))


def _with_first_continued(pipeline: Pipeline, layer: Layer, run: TrainingRun) -> Pipeline:
    """Return the pipeline with its first stage trained further, on some or all of its layers.

    `max_features` is not applied: the weights that a little new data adds are small, and would be
    the first to be dropped.
    """
    stage = pipeline.first
    (_, sample), examples = _peek(run.examples)
    layers = given_layers(stage.model.labels, layer, sample)
    if layers != stage.layers:
        examples = with_all_layers(examples, stage.predictor, layers)
    text = read(examples, stage.model.features.new_batch(to_learn=True), len(stage.layers))
    start = StartingPoint.continuing(stage.model, stage.training_log)
    rule = stage.forbidden_transitions
    model, training_log = run.fit(_iob1_to_bio(text, rule), start, layers, rule)
    taught = pipeline.mark_fine_tuned(stage.layers, text.batch)
    return replace(taught, first=replace(stage, model=model, training_log=training_log))


def _with_later_continued(pipeline: Pipeline, layer: Layer, run: TrainingRun) -> Pipeline:
    """Return the pipeline with a later stage trained further."""
    stage = pipeline.require_tagger(layer, "partial_fit")
    (name,), text = stage.layers, read(run.examples, TokenBatch(), n_layers=1)
    if isinstance(stage, NameStage):
        return _with_names_continued(pipeline, stage, text, run)
    assert isinstance(stage, TaggerStage)
    if stage.forbidden_transitions == "bio":
        tags = {tag for (tag,) in text.labels.tags}
        is_phrases = isinstance(stage, PhraseStage)
        if not (tags <= set(PHRASE_TAGS) if is_phrases else are_bio_tags(tags | {"B"})):
            raise _not_bio(stage)
        has_span_ends = len(stage.model.labels.layers) > 1
        text = _with_span_ends(text) if has_span_ends else _iob1_to_bio(text, "bio")
    pipeline.annotate(text.batch, stage.reads)
    start = StartingPoint.continuing(stage.model, stage.training_log)
    rule = stage.forbidden_transitions
    annotate_dev = partial(pipeline.annotate, layers=stage.reads)
    model, training_log = run.fit(text, start, (name,), rule, annotate_dev=annotate_dev)
    return pipeline.mark_fine_tuned(stage.layers, text.batch).with_stage(
        replace(stage, model=model, training_log=training_log)
    )


def _with_names_continued(
    pipeline: Pipeline, stage: NameStage, text: TaggedText, run: TrainingRun
) -> Pipeline:
    batch, tags = text.batch, text.labels.with_tags([tag for (tag,) in text.labels.tags])
    assert isinstance(batch, TokenBatch) and isinstance(run.learner, PerceptronLearner)
    if not are_bio_tags({*tags.tags, "B"}) or {"B", "I"} & set(tags.tags):
        raise _not_bio(stage)
    annotate = partial(pipeline.annotate, layers=stage.reads)
    annotate(batch)
    dev = None if run.dev is None else DevSet(run.dev, stage.layers, annotate)
    model = taught(stage.model, batch, tags, run.learner.random_state, run.learner.max_iter, dev)
    log = TrainingLog(len(batch), batch.n_tokens, 0, is_calibrated=True, results={})
    stage = NameStage(model, stage.training_log.followed_by(log))
    return pipeline.mark_fine_tuned(stage.layers, batch).with_stage(stage)


def _not_bio(stage: Stage) -> ValueError:
    example = ", ".join(sorted(stage.tag_set(stage.layers[0]) or ())[:3])
    return ValueError(f"the layer {stage.layers[0]!r} takes BIO tags such as {example}")


def _keeping_unmarked_types(pipeline: Pipeline, layer: str, run: TrainingRun) -> TrainingRun:
    """Add the model's own spans of the types that the data never marks, or O would unteach them.

    Data that marks nothing at all is taken to mean just that.
    """
    examples = list(run.examples)
    given = [tag for _, tags in examples for tag in tags]
    marked = {tag[2:] for tag in set(given) - {"O"}} if are_span_tags(given) else set()
    unmarked = {tag[2:] for tag in pipeline.tag_set(layer) or () if tag != "O"} - marked

    def completed(examples: list[Example]) -> list[Example]:
        batch = TokenBatch(words for words, _ in examples)
        tags, spans = [tag for _, own in examples for tag in own], pipeline.spans(batch, layer)
        for label, start, stop in spans.as_set():
            if label in unmarked and set(tags[start:stop]) == {"O"}:
                tags[start:stop] = [f"B-{label}"] + [f"I-{label}"] * (stop - start - 1)
        edges = pairwise(batch.sentence_offsets().tolist())
        return [(words, tags[a:b]) for (words, _), (a, b) in zip(examples, edges, strict=True)]

    if not (marked and unmarked) or "" in marked | unmarked:
        return replace(run, examples=examples)
    dev = None if run.dev is None else completed(list(run.dev))
    return replace(run, examples=completed(examples), dev=dev)


def _peek(examples: Iterable[Example]) -> tuple[Example, Iterable[Example]]:
    """Return the first example that has tokens, and all the examples."""
    iterator = iter(examples)
    seen: list[Example] = [([], [])]
    for example in iterator:
        seen.append(example)
        if example[0]:
            break
    return seen[-1], chain(seen[1:], iterator)


def _iob1_to_bio(text: TaggedText, rule: Any) -> TaggedText:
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


def _with_span_ends(text: TaggedText) -> TaggedText:
    """Return the text with labels that pair each BIO tag with its BIOES tag."""
    tags = [tag for (tag,) in text.labels.tags]
    sentences = map(as_bio, text.batch.tag_lists(text.labels.ids, tags))
    labels = chain.from_iterable(zip(bio, as_bioes(bio), strict=True) for bio in sentences)
    return replace(text, labels=Column.of(labels))
