"""Open the model that a subcommand names, and report what is wrong in the command's own terms."""

from __future__ import annotations

import click

from fasttag._languages import opening
from fasttag._taggers.interface import AnyTagger, Pipeline
from fasttag._taggers.layer_matching import match_layers as match_layers


def open_tagger(model: str | None, lang: str | None = None) -> AnyTagger:
    _refuse_both(model, lang)
    return opening.open_tagger(model, lang)


def open_word_tagger(model: str | None, lang: str | None = None) -> AnyTagger:
    _refuse_both(model, lang)
    return opening.open_word_tagger(model, lang)


def require_segmenter(pipeline: Pipeline, advice: str) -> None:
    if pipeline.segmenter is None:
        raise ValueError(f"this model has no segmenter, so it needs tokens, not raw text: {advice}")


def _refuse_both(model: str | None, lang: str | None) -> None:
    if model is not None and lang is not None:
        raise click.UsageError("give --model or --lang, not both")
