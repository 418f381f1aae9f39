"""Z(x, y) of a tagger, by name: the plain computation that the compiled predictor must equal."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from fasttag._sparse.active_features import ActiveFeatures
from fasttag._sparse.feature_sets import FeatureSets
from fasttag._tagging.model.chain_model import ChainModel


@dataclass(frozen=True)
class Contribution:
    """What one feature adds to the score of the tag, and to that of the runner-up."""

    feature: str
    weight: float
    runner_up_weight: float


@dataclass(frozen=True)
class Explanation:
    """Why a token got its tag, with its neighbours' tags held fixed.

    The contributions add up to the two scores. Those that favour the tag most come first.
    """

    token: Any
    tag: Any
    runner_up: Any
    score: float
    runner_up_score: float
    contributions: list[Contribution]

    def __str__(self) -> str:
        rows = [(c.feature, c.weight, c.runner_up_weight) for c in self.contributions]
        rows.append(("total", self.score, self.runner_up_score))
        table: list[tuple[str, ...]]
        table = [(f"{self.token}", f"{self.tag}", f"{self.runner_up}", "difference")]
        table += [(name, f"{a:.2f}", f"{b:.2f}", f"{a - b:+.2f}") for name, a, b in rows]
        table = [(repr(name)[1:-1] if not name.isprintable() else name, *r) for name, *r in table]
        widths = [max(len(row[i]) for row in table) for i in range(4)]
        return "\n".join(
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in table
        )


class Inspector:
    """One sentence under one model."""

    def __init__(self, model: ChainModel, tokens: list[Any]) -> None:
        self.model = model
        self.tokens = tokens
        self.sets: FeatureSets = model.features.extract(tokens)

    def rows(self, position: int, path: list[int]) -> list[tuple[int, float]]:
        """The rows that fire at a position, given the labels before it, with their values."""
        own = slice(*self.sets.starts[position : position + 2])
        indices = self.sets.indices[own].tolist()
        values = (
            [1.0] * len(indices) if self.sets.values is None else self.sets.values[own].tolist()
        )
        history = self.model.history.rows_after(path[max(0, position - 2) : position])
        first = len(self.model.features)
        return [*zip(indices, values, strict=True), *((first + row, 1.0) for row in history)]

    def label_scores(self, position: int, path: list[int]) -> np.ndarray:
        """The score of each label at a position."""
        return self._row_scores(self.rows(position, path)).sum(axis=0)

    def active_features(self, path: list[int]) -> ActiveFeatures:
        weights, labels = self.model.weights, self.model.labels
        values: Counter[tuple[int, int]] = Counter()
        for position, label in enumerate(path):
            for row, value in self.rows(position, path):
                for entry in range(*weights.starts[row : row + 2]):
                    if weights.parts[entry] in labels.parts_of[label]:
                        values[entry, row] += value  # type: ignore[assignment]
        entries = sorted(values)
        return ActiveFeatures(
            np.array([entry for entry, _ in entries], np.int64),
            np.array([values[entry] for entry in entries], np.float64),
            [(self.model.row_name(row), labels.part_name(weights.parts[i])) for i, row in entries],
        )

    def explain(self, path: list[int], position: int, tags: list[Any]) -> Explanation:
        """The runner-up is the best label whose entry in `tags` differs."""
        names, terms = self._terms(path, position)
        totals = terms.sum(axis=0)
        label = path[position]
        rivals = [other for other, tag in enumerate(tags) if tag != tags[label]] or [label]
        rival = max(rivals, key=totals.__getitem__)
        pairs = zip(names, terms[:, [label, rival]].tolist(), strict=True)
        contributions = [Contribution(name, *weights) for name, weights in pairs if any(weights)]
        contributions.sort(key=lambda c: c.runner_up_weight - c.weight)
        scores = float(totals[label]), float(totals[rival])
        return Explanation(self.tokens[position], tags[label], tags[rival], *scores, contributions)

    def _terms(self, path: list[int], position: int) -> tuple[list[str], np.ndarray]:
        """Every term of the sentence's score that depends on one position's label, by label."""
        rows = self.rows(position, path)
        names = [self.model.row_name(row) for row, _ in rows]
        terms = list(self._row_scores(rows))
        n_labels, layer = len(self.model.labels), self.model.labels.layers[0]
        for later in range(position + 1, min(position + 1 + self.model.history.order, len(path))):
            variants = ([*path[:position], y, *path[position + 1 : later]] for y in range(n_labels))
            first = len(self.model.features)
            histories = [self.model.history.rows_after(variant[-2:]) for variant in variants]
            if later > position + 1:  # only the pair reaches back so far
                histories = [
                    h[len(self.model.labels.parts_of[path[later - 1]]) :] for h in histories
                ]
            scores = [
                self._row_scores([(first + r, 1.0) for r in h]).sum(axis=0) for h in histories
            ]
            tag = self.model.labels.tags(layer)[path[later]]
            names.append(f"{layer}[{later - position}]={tag}")
            terms.append(np.array([score[path[later]] for score in scores]))
            if self.model.is_local:
                rest = self.label_scores(later, path) - scores[path[position]]
                names.append(f"normaliser[{later - position}]")
                terms.append(-np.logaddexp.reduce(rest + np.array(scores), axis=1))
        return names, np.array(terms).reshape(len(names), n_labels)

    def _row_scores(self, rows: list[tuple[int, float]]) -> np.ndarray:
        weights = self.model.weights
        scores = np.zeros((len(rows), len(self.model.labels.parts)))
        for i, (row, value) in enumerate(rows):
            entries = slice(*weights.starts[row : row + 2])
            scores[i, weights.parts[entries]] = weights.values[entries] * (value * self.model.scale)
        return self.model.labels.tree.to_labels(scores)
