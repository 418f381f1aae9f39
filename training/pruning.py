"""Narrow a stage's search, where the dev set shows that it costs next to nothing."""

from __future__ import annotations

from dataclasses import replace

from fasttag._pipeline.pipeline import Pipeline


def hurried(pipeline: Pipeline, layer: str, **factors: float) -> Pipeline:
    """Return the pipeline with these settings of a layer's `Decoding`, each times its factor."""
    stage = pipeline.require_tagger(layer, "a beam")
    decoding = stage.model.decoding
    settings = {name: factor * getattr(decoding, name) for name, factor in factors.items()}
    stage = replace(stage, model=replace(stage.model, decoding=replace(decoding, **settings)))
    return (
        replace(pipeline, first=stage) if layer in pipeline.layers else pipeline.with_stage(stage)
    )
