"""What the English model tags by rule: @names, words that look like marks, other languages."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fasttag._core.indexes import NameIndex
from fasttag._core.model_file import Sections, get_array, require, require_known
from fasttag._text.batch import Batch, TokenBatch, layer_names
from fasttag._text.english.rules import N_FEATURES, LinearLanguageTest
from fasttag._text.vocab import Vocab

FEATURE_SET = "foreign@1"  # of `LinearLanguageTest`

FOREIGN_TAGS = {"upos": "X", "xpos": "FW", "feats": "Foreign=Yes"}
HANDLE_TAGS = {"upos": "PROPN", "xpos": "NNP"}


@dataclass(frozen=True, eq=False, repr=False)
class EnglishRules:
    """The English model's gates: for handles, punctuation and sentences in other languages."""

    layers: tuple[str, ...]
    """The layers that came with the model. The rules leave a user's own alone."""
    language_test: LinearLanguageTest | None = None
    """None once a user has taught the model sentences that it rejects, when no rule applies."""
    test_section: Sections | None = None
    taught: tuple[str, ...] = ()
    """The layers that a user has trained further, which the rules leave alone too."""

    def masks(self, stage: Any) -> dict[str, list[bool]]:
        layer = stage.layers[0]
        if not self.language_test or layer not in self.layers or layer in self.taught:
            return {}
        if layer not in FOREIGN_TAGS:
            outside = _first_label(stage, {layer: "O"})
            return {"foreign_word": outside, "foreign_mark": outside}
        return {
            "word": [label[0] != "PUNCT" for label in stage.model.labels.labels],
            "handle": _first_label(stage, HANDLE_TAGS),
            "foreign_word": _first_label(stage, FOREIGN_TAGS),
        }

    def after_teaching(self, layers: tuple[str, ...], batch: Batch) -> EnglishRules:
        """Return the rules that still hold once these layers have learned from this batch."""
        if self.language_test and layers[0] == self.layers[0] and isinstance(batch, TokenBatch):
            Vocab(None, self.language_test).number(batch)
            if batch.has_foreign:
                return EnglishRules(self.layers)
        return replace(self, taught=tuple(dict.fromkeys(self.taught + layers)))

    def without(self, layer: str) -> EnglishRules:
        return replace(self, layers=tuple(name for name in self.layers if name != layer))

    def to_section(self) -> Sections:
        test = {} if self.test_section is None else {"language_test": self.test_section}
        return {"layers": list(self.layers), "taught": list(self.taught), **test}

    @classmethod
    def from_section(cls, section: Sections, words: NameIndex | None) -> EnglishRules:
        """Open the rules. `words` are those of the first stage's lexicons, if it takes words."""
        layers = layer_names(section["layers"])
        if (test := section.get("language_test")) is None:
            return cls(layers)
        require_known(test["feature_set"] == FEATURE_SET, f"the test {test['feature_set']!r}")
        threshold = test["threshold"]
        require(type(threshold) is int and 0 <= threshold < 1 << 24, "a threshold is out of range")
        if words is None:
            raise ValueError("its test of language needs words")
        listed = get_array(test, "listed", np.int8, shape=(len(words), 2))
        weights = get_array(test, "weights", np.int16, shape=(N_FEATURES,))
        taught = tuple(map(str, section.get("taught", ())))
        jargon = str(test.get("jargon", "")).split()
        comma_weight = test.get("comma_weight", 0)
        require(comma_weight in range(-1000, 1), "the weight of a comma is out of range")
        language_test = LinearLanguageTest(words, listed, weights, threshold, jargon, comma_weight)
        return cls(layers, language_test, test, taught)


def _first_label(stage: Any, tags: Mapping[str, str]) -> list[bool]:
    """Return a mask of the first label, if any, that has these tags in all the stage's layers."""
    labels, wanted = stage.model.labels.tags(stage.layers), tuple(map(tags.get, stage.layers))
    first = labels.index(wanted) if wanted in labels else None
    return [i == first for i in range(len(labels))]
