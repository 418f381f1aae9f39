"""Scores of predicted tags against gold ones, counted over a stream of sentences.

precision = right / predicted,  recall = right / gold,  F1 = 2 right / (predicted + gold)
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._batches.column import Column
from fasttag._batches.spans import are_span_tags, find_spans
from fasttag._formats.sentence import LEMMA, NO_TAG

N_BINS = 10

_N_CONFUSIONS = 10

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Matches:
    n_right: int
    n_gold: int
    n_predicted: int

    @property
    def precision(self) -> float:
        return self.n_right / max(self.n_predicted, 1)

    @property
    def recall(self) -> float:
        return self.n_right / max(self.n_gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.n_right / max(self.n_gold + self.n_predicted, 1)

    def summary(self) -> dict[str, Any]:
        scores = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        return scores | {"support": self.n_gold}


class Accuracy:
    def __init__(self) -> None:
        self.n_sentences = self.n_tokens = self.n_unknown = 0
        self._right_sentences = self._right_tokens = self._right_unknown = 0

    def add(self, is_right: Flags, is_unknown: Flags, sentence_offsets: NDArray[np.int64]) -> None:
        n_wrong_before = np.append(0, np.cumsum(~is_right))[sentence_offsets]
        self.n_sentences += len(sentence_offsets) - 1
        self.n_tokens += len(is_right)
        self.n_unknown += int(is_unknown.sum())
        self._right_sentences += int((np.diff(n_wrong_before) == 0).sum())
        self._right_tokens += int(is_right.sum())
        self._right_unknown += int(is_right[is_unknown].sum())

    def summary(self) -> dict[str, Any]:
        return {
            "accuracy": self._right_tokens / self.n_tokens,
            "unknown_accuracy": self._right_unknown / self.n_unknown if self.n_unknown else None,
            "sentence_accuracy": self._right_sentences / self.n_sentences,
        }


class Tally:
    """Counts of gold, predicted and rightly predicted items, by kind."""

    def __init__(self) -> None:
        self.gold: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.right: Counter[str] = Counter()

    def overall(self) -> dict[str, Any]:
        return Matches(self.right.total(), self.gold.total(), self.predicted.total()).summary()

    def by_kind(self) -> dict[str, Any]:
        kinds = sorted(self.gold | self.predicted, key=lambda kind: (-self.gold[kind], kind))
        return {k: Matches(self.right[k], self.gold[k], self.predicted[k]).summary() for k in kinds}


class LayerScores:
    """Everything that is reported of one layer. `tag_set` is None where it is not known."""

    def __init__(self, name: str, tag_set: Iterable[Any] | None) -> None:
        self.name = name
        self.pairs: Counter[tuple[str, str]] = Counter()
        self._tag_set = None if tag_set is None else set(map(str, tag_set))
        self._accuracy = Accuracy()
        self._spans = Tally()
        self.has_spans = are_span_tags(self._tag_set or ())
        """True until a predicted tag turns out to be no span tag."""
        self._sentences: list[NDArray[np.int32]] = []

    def add(
        self, gold: list[str], predicted: list[str], is_unknown: Flags, offsets: NDArray[np.int64]
    ) -> Flags:
        """Count a batch, and return which of its tokens are right."""
        columns = Column.of(gold), Column.of(predicted)
        is_right = Column.equals(*columns)
        self._accuracy.add(is_right, is_unknown, offsets)
        self.pairs.update(zip(gold, predicted, strict=True))
        counts = np.zeros((len(offsets) - 1, 4), np.int32)
        counts[:, 0], counts[:, 1] = (
            np.diff(np.append(0, is_right.cumsum())[offsets]),
            np.diff(offsets),
        )
        self.has_spans &= are_span_tags(columns[1].tags)
        if self.has_spans:
            gold_spans, predicted_spans = (find_spans(c, offsets).as_set() for c in columns)
            for tally, spans, column, weight in (
                (self._spans.gold, gold_spans, 3, 1),
                (self._spans.predicted, predicted_spans, 3, 1),
                (self._spans.right, gold_spans & predicted_spans, 2, 2),
            ):
                tally.update(kind for kind, _, _ in spans)
                own = np.searchsorted(offsets, [start for _, start, _ in spans], "right") - 1
                counts[:, column] += weight * np.bincount(own, minlength=len(counts))
        self._sentences.append(counts)
        return is_right

    def sentence_counts(self, *, of_spans: bool) -> NDArray[np.int32]:
        """Return each sentence's part of the numerator and denominator of F1, or of accuracy."""
        counts = np.concatenate(self._sentences)
        return counts[:, 2:] if of_spans else counts[:, :2]

    def foreign_share(self) -> float:
        """Return the share of gold tags that the tagger cannot give."""
        if self._tag_set is None:
            return 0
        n_foreign = sum(n for (gold, _), n in self.pairs.items() if gold not in self._tag_set)
        return n_foreign / self.pairs.total()

    def summary(self) -> dict[str, Any]:
        tags = Tally()
        confusions: list[dict[str, Any]] = []
        for (gold, predicted), count in sorted(self.pairs.items(), key=lambda p: (-p[1], p[0])):
            tags.gold[gold] += count
            tags.predicted[predicted] += count
            if gold == predicted:
                tags.right[gold] = count
            elif len(confusions) < _N_CONFUSIONS:
                confusions.append({"gold": gold, "predicted": predicted, "count": count})
        summary = {**self._accuracy.summary(), "by_tag": tags.by_kind(), "confusions": confusions}
        if self.name == LEMMA:
            del summary["by_tag"]
        if self.name == "feats":
            summary["by_feature"] = self._by_feature()
        if self.has_spans:
            summary["spans"] = {**self._spans.overall(), "by_type": self._spans.by_kind()}
        return summary

    def _by_feature(self) -> dict[str, Any]:
        """A token is right in a feature if it has the gold value or, like the gold, none."""
        features, n_wrong = Tally(), Counter[str]()
        for pair, count in self.pairs.items():
            gold, predicted = (dict(x.partition("=")[::2] for x in own.split("|")) for own in pair)
            for name in (gold.keys() | predicted.keys()) - {NO_TAG}:
                features.gold[name] += count * (name in gold)
                features.predicted[name] += count * (name in predicted)
                is_right = gold.get(name) == predicted.get(name)
                (features.right if is_right else n_wrong)[name] += count
        n_tokens = self.pairs.total()
        return {
            x: {"accuracy": 1 - n_wrong[x] / n_tokens, **s} for x, s in features.by_kind().items()
        }


class Calibration:
    """Tokens in equal bins of confidence. The error is Σ |right − Σ confidence| / all tokens."""

    def __init__(self) -> None:
        self.n_tokens, self.n_right, self.confidence = np.zeros((3, N_BINS))

    def add(self, confidences: NDArray[np.float64], is_right: Flags) -> None:
        bins = np.minimum(confidences * N_BINS, N_BINS - 1).astype(int)
        self.n_tokens += np.bincount(bins, minlength=N_BINS)
        self.n_right += np.bincount(bins, is_right, N_BINS)
        self.confidence += np.bincount(bins, confidences, N_BINS)

    def error(self) -> float:
        return float(np.abs(self.n_right - self.confidence).sum() / self.n_tokens.sum())
