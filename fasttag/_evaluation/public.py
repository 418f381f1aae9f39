"""What `fasttag evaluate` does, from Python."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from fasttag._estimator import check_integer
from fasttag._evaluation.mistakes import Mistake
from fasttag._evaluation.scoring import MistakeFilter, Scoring, compare, score_all
from fasttag._evaluation.suspects import find_suspects
from fasttag._evaluation.systems import GivenSystem, ModelSystem, System
from fasttag._formats.corpus import Corpus
from fasttag._formats.sentence import Sentence
from fasttag._taggers.interface import AnyTagger, pipeline_of
from fasttag._text.column import Layer, layer_names
from fasttag._text.sentences import paired


class Evaluation:
    """`layers` and `comparison` are as in the JSON of `fasttag evaluate`."""

    __module__ = "fasttag"

    def __init__(self, scoring: Scoring, baseline: Scoring | None) -> None:
        self._report, self._mistakes = scoring.report(), scoring.mistakes
        self.accuracy: float = self._report["accuracy"]
        self.layers: dict[str, dict[str, Any]] = self._report["layers"]
        self.comparison = None if baseline is None else compare(baseline, scoring)

    def errors(self, *, gold: str | None = None, predicted: str | None = None) -> list[Mistake]:
        """Those with these tags, in the order of the text."""
        wanted = MistakeFilter(math.inf, gold, predicted)
        found = (own for own in self._mistakes if wanted.passes(own.gold, own.predicted))
        return sorted(found, key=lambda own: (own.sentence, own.position))

    def to_dict(self) -> dict[str, Any]:
        return self._report | ({"comparison": self.comparison} if self.comparison else {})

    def __repr__(self) -> str:
        return f"<Evaluation of {self._report['tokens']:,} tokens, {self.accuracy:.2%} right>"


def evaluate(gold: Corpus, system: Any, *, baseline: Any = None, layer: Layer = None) -> Evaluation:
    """Score a tagger, a `Corpus` of predictions, or a list of tags for each sentence.

    A `baseline` of any of these kinds is compared with it. `layer` defaults to those of `gold`.
    """
    layers = _layers_of(gold, layer)
    scorings = [Scoring(_as_system(system, gold, layers), layers, wanted=MistakeFilter(math.inf))]
    if baseline is not None:
        scorings.append(Scoring(_as_system(baseline, gold, layers), layers))
    score_all(scorings, gold._sentences)
    return Evaluation(scorings[0], None if baseline is None else scorings[1])


def suspect_tags(corpus: Corpus, n: int = 50, *, layer: str | None = None) -> list[Mistake]:
    """The n tags of a corpus that cross-validation most surely contradicts, the surest first."""
    return find_suspects(corpus._sentences, _layers_of(corpus, layer)[0], check_integer("n", n, 1))


def _layers_of(corpus: Corpus, layer: Layer) -> tuple[str, ...]:
    if not isinstance(corpus, Corpus):
        raise TypeError(f"expected what fasttag.read_corpus() gives, not a {type(corpus).__name__}")
    layers = layer_names(layer or corpus._layers or "upos")
    for name in layers:
        if all(set(sentence.tags(name)) <= {"_"} for sentence in corpus._sentences):
            raise ValueError(f"the corpus has no {name} tags: name its layers in read_corpus()")
    return layers


def _as_system(system: Any, gold: Corpus, layers: tuple[str, ...]) -> System:
    if isinstance(system, AnyTagger):
        pipeline = pipeline_of(system)
        known = pipeline.layers + pipeline.derived_layers
        is_unnamed = len(layers) == 1 and layers[0] not in known and "tag" in (*layers, *known)
        own = pipeline.layers[:1] if is_unnamed else pipeline.require_layers(layers)
        return ModelSystem(pipeline, dict(zip(layers, own, strict=True)))
    is_corpus = isinstance(system, Corpus)
    if is_corpus and set(layers) <= set(layer_names(system._layers or layers)):
        return GivenSystem(system._sentences, layers, "the predictions")
    tokens, labels = (system.tokens, system.labels) if is_corpus else (gold.tokens, system)
    return GivenSystem(_sentences(tokens, labels, layers), layers, "the predictions")


def _sentences(tokens: Any, labels: Any, layers: Sequence[str]) -> Iterator[Sentence]:
    for index, (words, own) in enumerate(paired(tokens, labels, "the predictions")):
        rows = [label if isinstance(label, tuple | list) else (label,) for label in own]
        if any(len(row) != len(layers) for row in rows):
            raise ValueError(f"sentence {index}: expected a tag for each of {', '.join(layers)}")
        yield Sentence(words, {x: [str(row[i]) for row in rows] for i, x in enumerate(layers)})
