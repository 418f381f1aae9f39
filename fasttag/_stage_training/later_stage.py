"""Train a tagger as a later stage, from nothing or further."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain

from fasttag._batches.batch import TokenBatch
from fasttag._batches.column import Column, Layer
from fasttag._batches.sentences import Example
from fasttag._batches.spans import are_bio_tags, as_bio, as_bioes
from fasttag._formats.sentence import NOUN_PHRASES
from fasttag._linear_chain.features.templates import BUILT_IN
from fasttag._linear_chain.train.dev_set import DevSet
from fasttag._linear_chain.train.fit import fit
from fasttag._linear_chain.train.training_data import StartingPoint, TaggedText, read
from fasttag._pipeline.pipeline import Pipeline
from fasttag._stage_training import default_features
from fasttag._stage_training.first_stage import (
    DEFAULT_ORDER,
    TaggerConfig,
    TrainingRun,
    iob1_to_bio,
)
from fasttag._stage_training.held_out import annotate_held_out
from fasttag._stages import phrase_stage
from fasttag._stages.tagger_stage import TaggerStage

NAMES = "ner"


def with_layer(pipeline: Pipeline, config: TaggerConfig, run: TrainingRun) -> Pipeline:
    """Return the pipeline with a new stage for the config's layer, in place of any that it has.

    BIO tags get a hidden second layer that marks the ends of spans, which finds more of them.
    """
    name = config.layers
    if not (isinstance(name, str) and name) or name in BUILT_IN:
        raise ValueError(f"a layer needs a name that no attribute of words has, not {name!r}")
    pipeline.require_room_for(name)
    names = pipeline.tagger_of(NAMES, "a new layer") if NAMES in pipeline.derived_layers else None
    is_read = any(name in stage.reads for stage in pipeline.later)
    if name == NAMES and name in pipeline.bundled_layers and not is_read:
        # A user's own names come last, as any new layer does, and so may read all the others.
        pipeline = replace(pipeline, later=tuple(s for s in pipeline.later if name not in s.layers))
    pipeline = replace(pipeline, english=pipeline.english and pipeline.english.without(name))
    earlier = pipeline.before(name)
    config = default_features.completed(config, earlier, names)
    features = config.word_features(earlier.layers + earlier.derived_layers)

    text = _read(run.examples)
    tags = {tag for (tag,) in text.labels.tags}
    layers, rule = ((name, f"{name} ends"), "bio") if are_bio_tags(tags) else ((name,), None)
    text = _with_ends(text) if rule else text
    assert isinstance(text.batch, TokenBatch)
    annotate_held_out(earlier, text.batch, features.layers)
    model, record = fit(
        text,
        StartingPoint(features, layers, config.order or DEFAULT_ORDER),
        run.learner,
        dev=_dev_set(earlier, name, features.layers, run),
        max_features=config.max_features,
        forbidden_transitions=rule,
        on_progress=run.on_progress,
    )
    is_phrases = name == NOUN_PHRASES and tags <= set(phrase_stage.TAGS)
    kind = phrase_stage.PhraseStage if is_phrases else TaggerStage
    return pipeline.with_stage(kind(model, record, (name,), rule))


def with_layer_continued(pipeline: Pipeline, layer: Layer, run: TrainingRun) -> Pipeline:
    """Return the pipeline with a later stage trained further."""
    stage = pipeline.tagger_of(layer, "partial_fit")
    (name,), text = stage.layers, _read(run.examples)
    if stage.forbidden_transitions == "bio":
        tags = {tag for (tag,) in text.labels.tags}
        is_phrases = isinstance(stage, phrase_stage.PhraseStage)
        if not (tags <= set(phrase_stage.TAGS) if is_phrases else are_bio_tags(tags | {"B"})):
            example = ", ".join(sorted(stage.tag_set(name))[:3])
            raise ValueError(f"the layer {name!r} takes BIO tags such as {example}")
        text = _with_ends(text) if len(stage.model.labels.layers) > 1 else iob1_to_bio(text, "bio")
    pipeline.annotate(text.batch, stage.reads)
    model, record = fit(
        text,
        StartingPoint.continuing(stage.model, stage.record),
        run.learner,
        dev=_dev_set(pipeline, name, stage.reads, run),
        forbidden_transitions=stage.forbidden_transitions,
        on_progress=run.on_progress,
    )
    return pipeline.mark_fine_tuned().with_stage(replace(stage, model=model, record=record))


def _read(examples: Iterable[Example]) -> TaggedText:
    return read(examples, TokenBatch(), n_layers=1)


def _with_ends(text: TaggedText) -> TaggedText:
    tags = [tag for (tag,) in text.labels.tags]
    sentences = map(as_bio, text.batch.tag_lists(text.labels.ids, tags))
    labels = chain.from_iterable(zip(bio, as_bioes(bio), strict=True) for bio in sentences)
    return replace(text, labels=Column.of(labels))


def _dev_set(
    pipeline: Pipeline, name: str, reads: tuple[str, ...], run: TrainingRun
) -> DevSet | None:
    if run.dev is None:
        return None
    return DevSet(run.dev, (name,), partial(pipeline.annotate, layers=reads))
