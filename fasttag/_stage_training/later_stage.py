"""Train a tagger as a later stage, from nothing or further."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import chain

from fasttag._batches.batch import Column, Layer, TokenBatch, are_bio_tags, as_bio, as_bioes
from fasttag._chain.features.templates import BUILT_IN
from fasttag._chain.train.training_data import StartingPoint, TaggedText, read
from fasttag._formats.layers import NOUN_PHRASES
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
    has_names = NAMES in pipeline.derived_layers
    name_stage = pipeline.require_tagger(NAMES, "a new layer") if has_names else None
    is_read = any(name in stage.reads for stage in pipeline.later)
    if name == NAMES and name in pipeline.bundled_layers and not is_read:
        # A user's own names come last, as any new layer does, and so may read all the others.
        pipeline = replace(pipeline, later=tuple(s for s in pipeline.later if name not in s.layers))
    pipeline = replace(pipeline, english=pipeline.english and pipeline.english.without(name))
    earlier = pipeline.cut_before(name)
    config = default_features.with_default_templates(config, earlier, name_stage)
    features = config.word_features(earlier.layers + earlier.derived_layers)

    text = read(run.examples, TokenBatch(), n_layers=1)
    tags = {tag for (tag,) in text.labels.tags}
    layers, rule = ((name, f"{name} ends"), "bio") if are_bio_tags(tags) else ((name,), None)
    text = _with_span_ends(text) if rule else text
    assert isinstance(text.batch, TokenBatch)
    annotate_held_out(earlier, text.batch, features.layers)
    start = StartingPoint(features, layers, config.order or DEFAULT_ORDER)
    annotate_dev = partial(earlier.annotate, layers=features.layers)
    model, training_log = run.fit(text, start, (name,), rule, config.max_features, annotate_dev)
    is_phrases = name == NOUN_PHRASES and tags <= set(phrase_stage.TAGS)
    kind = phrase_stage.PhraseStage if is_phrases else TaggerStage
    return pipeline.with_stage(kind(model, training_log, (name,), rule))


def with_layer_continued(pipeline: Pipeline, layer: Layer, run: TrainingRun) -> Pipeline:
    """Return the pipeline with a later stage trained further."""
    stage = pipeline.require_tagger(layer, "partial_fit")
    (name,), text = stage.layers, read(run.examples, TokenBatch(), n_layers=1)
    if stage.forbidden_transitions == "bio":
        tags = {tag for (tag,) in text.labels.tags}
        is_phrases = isinstance(stage, phrase_stage.PhraseStage)
        if not (tags <= set(phrase_stage.TAGS) if is_phrases else are_bio_tags(tags | {"B"})):
            example = ", ".join(sorted(stage.tag_set(name))[:3])
            raise ValueError(f"the layer {name!r} takes BIO tags such as {example}")
        has_span_ends = len(stage.model.labels.layers) > 1
        text = _with_span_ends(text) if has_span_ends else iob1_to_bio(text, "bio")
    pipeline.annotate(text.batch, stage.reads)
    start, rule = (
        StartingPoint.continuing(stage.model, stage.training_log),
        stage.forbidden_transitions,
    )
    annotate_dev = partial(pipeline.annotate, layers=stage.reads)
    model, training_log = run.fit(text, start, (name,), rule, annotate_dev=annotate_dev)
    return pipeline.mark_fine_tuned(stage.layers, text.batch).with_stage(
        replace(stage, model=model, training_log=training_log)
    )


def _with_span_ends(text: TaggedText) -> TaggedText:
    """Return the text with labels that pair each BIO tag with its BIOES tag."""
    tags = [tag for (tag,) in text.labels.tags]
    sentences = map(as_bio, text.batch.tag_lists(text.labels.ids, tags))
    labels = chain.from_iterable(zip(bio, as_bioes(bio), strict=True) for bio in sentences)
    return replace(text, labels=Column.of(labels))
