"""Train a whole pipeline from a stream of sentences: a first stage, a segmenter, later stages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fasttag._batches.sentences import Example
from fasttag._formats.layers import LEMMA, NO_TAG, NOUN_PHRASES
from fasttag._formats.sentence import Sentence
from fasttag._lemmas.word_lists import CREDIT, simplemma_lists
from fasttag._stage_training.lemmas import lemma_examples, with_lemmatiser
from fasttag._taggers.trainable import TrainableTagger
from fasttag._training.progress import TrainingProgress
from fasttag._training.sample import Sample

DESCRIPTIONS = {
    "xpos": "XPOS tags",
    "feats": "features",
    LEMMA: "lemmas",
    NOUN_PHRASES: "noun phrases",
}


@dataclass(frozen=True, kw_only=True)
class TrainingPlan:
    """What to train. Layers are named as the corpus names them."""

    first: tuple[str, ...] = ()
    """The first stage's layers. With none, that stage stays as it is."""
    resumes: bool = False
    """True to train those layers further, and not from nothing."""
    resumed_layers: tuple[str, ...] | None = None
    """The model's names for those layers. If None, they are inferred from the tags."""
    resumed_max_iter: int | None = None
    """The most passes, if those layers are a later stage's."""
    has_segmenter: bool = False
    later: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The later layers in order, each with its stage's options. The corpus may lack some."""
    lang: str | None = None
    """The code of the language, whose word lists the lemmatiser gets."""


def train_pipeline(
    tagger: TrainableTagger,
    plan: TrainingPlan,
    sentences: Iterable[Sentence],
    dev: Sequence[Sentence],
    progress: TrainingProgress,
) -> None:
    """Train the tagger in place, reading the sentences once."""
    if plan.first:
        sample = Sample(tagger.random_state)
        if plan.later or plan.has_segmenter:
            sentences = sample.drawing_from(sentences)
        layers = one_or_several(plan.first)
        tagger._train(
            _examples(sentences, layers),
            _examples(dev, layers) if dev else None,
            resume=plan.resumes,
            layer=plan.resumed_layers,
            stage_max_iter=plan.resumed_max_iter,
            on_progress=progress.report_pass,
        )
        kept = sample.sentences()
    else:
        kept = list(sentences)
    if plan.has_segmenter:
        progress.begin("Training the segmenter")
        tagger._train_segmenter(kept)
    for layer, options in plan.later.items():
        what = DESCRIPTIONS.get(layer, f"{layer} tags")
        if not (annotated := sentences_annotated_with(layer, kept)):
            progress.say(f"The files give no {what}, so the model has none")
            continue
        progress.begin(f"Learning {what}")
        if layer == LEMMA:
            _train_lemmatiser(tagger, annotated, plan.lang, progress)
            continue
        held_out = sentences_annotated_with(layer, dev)
        tagger._train_layer(
            layer,
            _examples(annotated, layer),
            _examples(held_out, layer) if held_out else None,
            on_progress=progress.report_pass,
            **options,
        )


def sentences_annotated_with(layer: str, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """Return the sentences to train a layer on, or none if the corpus lacks it.

    For lemmas and noun phrases, a sentence with only `_` is unannotated, and is left out.
    """
    tagged = [sentence for sentence in sentences if set(sentence.tags(layer)) - {NO_TAG}]
    return tagged if layer in (LEMMA, NOUN_PHRASES) or not tagged else sentences


def one_or_several(layers: tuple[str, ...]) -> str | tuple[str, ...]:
    """Return a lone layer as a name, so that its labels are strings and not tuples."""
    return layers[0] if len(layers) == 1 else layers


def _train_lemmatiser(
    tagger: TrainableTagger,
    sentences: Sequence[Sentence],
    lang: str | None,
    progress: TrainingProgress,
) -> None:
    """Add a lemmatiser, with the language's word lists if there are any, and credit them."""
    lists = None if lang is None else simplemma_lists(lang)
    if lang is not None and lists is None:
        progress.say(f"There are no word lists for {lang!r}, so lemmas come from the files alone")
    pipeline = with_lemmatiser(tagger._current(), lemma_examples(sentences), dictionary=lists)
    if lists is not None:
        pipeline = replace(pipeline, card={**(pipeline.card or {}), "word lists": CREDIT})
    tagger._adopt(pipeline)


def _examples(sentences: Iterable[Sentence], layers: str | tuple[str, ...]) -> Iterator[Example]:
    return ((sentence.words, sentence.labels(layers)) for sentence in sentences)
