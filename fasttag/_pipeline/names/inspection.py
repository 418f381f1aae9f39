"""Score a sentence's names plainly, from named features. The compiled search must agree."""

from __future__ import annotations

from typing import Any

import numpy as np

from fasttag._chain.attributes import UNKNOWN
from fasttag._chain.inspection import Contribution, Explanation
from fasttag._pipeline.names.candidates import list_features
from fasttag._pipeline.names.model import ROLES, NameModel, split
from fasttag._pipeline.names.search import NameDecoder, forced_tokens
from fasttag._text.batch import Column, TokenBatch, find_spans
from fasttag._text.vocab import Vocab

Name = tuple[str, int, int]


class NameInspector:
    """Computes the features and scores of one sentence under one model."""

    def __init__(self, model: NameModel, sentence: TokenBatch) -> None:
        self.model, self.sentence = model, sentence

    def explain(self, path: list[int], position: int, token: Any, tags: list[Any]) -> Explanation:
        """Compare the best names with the best that give this token another tag.

        The terms are those of the names in which the two differ. No name has the score 0.
        """
        numbers, masks = np.zeros(len(path), np.int32), np.ones((2, len(tags)), np.uint8)
        numbers[position], masks[1, path[position]] = 1, 0
        decoder = NameDecoder(self.model.tables, Vocab(), False)
        decoder.set_batch(self.sentence).label_ids()
        total = decoder.total_score
        decoder.constrain(numbers, masks)
        rival = decoder.label_ids().tolist()

        own, others = self._names(path), self._names(rival)
        terms = self.terms(own - others), self.terms(others - own, forced_tokens(numbers, masks))
        scores = [sum(side.values()) for side in terms]
        # What the features leave of the gap between the two is the bonuses'.
        if abs(rest := total - decoder.total_score - (scores[0] - scores[1])) > 1e-3:
            side = int(rest < 0)
            terms[side]["an earlier name"] = abs(rest)
            scores[side] += abs(rest)
        contributions = [
            Contribution(name, terms[0].get(name, 0.0), terms[1].get(name, 0.0))
            for name in terms[0] | terms[1]
        ]
        contributions = [c for c in contributions if c.weight or c.runner_up_weight]
        contributions.sort(key=lambda c: c.runner_up_weight - c.weight)
        pair = tags[path[position]], tags[rival[position]]
        return Explanation(token, *pair, scores[0], scores[1], contributions)

    def terms(self, names: set[Name], forced: Any = None) -> dict[str, float]:
        """Return what each feature adds to the score of these names, which must be candidates."""
        model, attributes = self.model, self.model.attributes.with_copied_tables()
        found = list_features(model.tables, self.sentence, attributes, forced)
        starts, stops, is_free, sets, keys, word_starts = found
        terms: dict[str, float] = {}
        for label, start, stop in sorted(names):
            (i,) = np.flatnonzero((starts == start) & (stops == stop))
            own = keys[sets.indices[sets.starts[i] : sets.starts[i + 1]]]
            text = " ".join(map(self.sentence.word, range(start, stop)))
            templates = model.free_templates if is_free[i] else model.templates
            features = [*templates, *["topic"] * (word_starts[i] - len(templates))]
            for place in range(word_starts[i], len(own)):
                number, role, value = split(int(own[place]))
                name = list(attributes.tables)[number]
                features.append(f"{name}[{ROLES[role]}]={attributes.value_name(name, value)}")
                if value >= model.attributes.n_values(name):  # it is new to the model
                    own[place] += UNKNOWN - value
            weights = model.weights_of(own)[:, model.types.index(label)].tolist()
            for feature, weight in zip(features, weights, strict=True):
                terms[f"{text}: {feature}"] = terms.get(f"{text}: {feature}", 0) + weight
            if is_free[i]:
                terms[f"{text}: outside the gate"] = model.free_bias
        return terms

    def _names(self, path: list[int]) -> set[Name]:
        return find_spans(Column(path, self.model.tags), np.array([0, len(path)])).as_set()
