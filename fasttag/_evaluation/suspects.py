"""Find the gold tags that are most likely to be wrong, by cross-validation."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence

from fasttag._evaluation.mistakes import Mistake, mistake_at
from fasttag._formats.layers import LEMMA
from fasttag._formats.sentence import Sentence
from fasttag._taggers.perceptron import PerceptronTagger

N_FOLDS = 5
N_PASSES = 8


def find_suspects(sentences: Sequence[Sentence], layer: str, n: int) -> list[Mistake]:
    """Return the `n` tags most confidently contradicted by perceptrons trained on other folds."""
    if layer == LEMMA:
        raise ValueError("suspects need a layer of tags, and lemmas have no probabilities")
    if sum(bool(sentence.words) for sentence in sentences) < N_FOLDS:
        raise ValueError(f"cross-validation needs at least {N_FOLDS} sentences")
    return heapq.nlargest(n, _contradictions(sentences, layer), lambda m: m.confidence or 0)


def _contradictions(sentences: Sequence[Sentence], layer: str) -> Iterator[Mistake]:
    numbers = [i for i, sentence in enumerate(sentences) if sentence.words]
    for fold in range(N_FOLDS):
        held = numbers[fold::N_FOLDS]
        rest = [sentences[i] for i in sorted(set(numbers) - set(held))]
        X, y = [sentences[i].words for i in held], [sentences[i].tags(layer) for i in held]
        tagger = PerceptronTagger(layers=layer, max_iter=N_PASSES)
        # As dev set, the fold picks only a pass and a temperature, so its errors are not learned.
        tagger.fit([s.words for s in rest], [s.tags(layer) for s in rest], X, y)
        answers = zip(held, y, tagger.predict(X), tagger.predict_confidence(X), strict=True)
        for i, gold, predicted, confidences in answers:
            for position, tags in enumerate(zip(gold, predicted, strict=True)):
                if tags[0] != tags[1]:
                    confidence = float(confidences[position])
                    yield mistake_at(sentences[i], i, position, layer, tags, confidence)
