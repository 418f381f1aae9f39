"""What the English model tags by rule: @names, words that look like marks, other languages."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fasttag._batches.column import layer_names
from fasttag._formats.model_file import Sections, get_array, require, require_known
from fasttag._linear_chain.features.template_features import TemplateFeatures
from fasttag._sparse.name_index import NameIndex
from fasttag._stages.language_test import N_FEATURES, LinearLanguageTest
from fasttag._stages.stage import Stage
from fasttag._stages.tagger_stage import TaggerStage

FEATURE_SET = "foreign@1"  # language_test.pyx

FOREIGN_TAGS = {"upos": "X", "xpos": "FW", "feats": "Foreign=Yes"}
HANDLE_TAGS = {"upos": "PROPN", "xpos": "NNP"}


@dataclass(frozen=True, eq=False)
class EnglishRules:
    layers: tuple[str, ...]
    """The layers that came with the model. The rules leave a user's own alone."""
    language_test: LinearLanguageTest | None = None
    """None once a user has trained the model further, when no rule applies."""
    test_section: Sections | None = None

    def apply(self, stage: Stage, annotator: Any) -> None:
        """Tell a tagger's new annotator the labels that the rules give."""
        if self.language_test and isinstance(stage, TaggerStage) and stage.layers[0] in self.layers:
            marks_spans = stage.layers[0] not in FOREIGN_TAGS
            foreign = {stage.layers[0]: "O"} if marks_spans else FOREIGN_TAGS
            annotator.decoder.fix_labels(
                foreign=_label_with(stage, foreign),
                handle=_label_with(stage, HANDLE_TAGS),
                foreign_marks=marks_spans,
                for_marks=[label[0] == "PUNCT" for label in stage.model.labels.labels],
            )

    def mark_fine_tuned(self) -> EnglishRules:
        return EnglishRules(self.layers)

    def all_foreign(self) -> EnglishRules:
        """Return rules under which every sentence is in another language."""
        listed, weights = np.zeros((0, 2), np.int8), np.zeros(N_FEATURES, np.int16)
        return EnglishRules(self.layers, LinearLanguageTest(NameIndex(), listed, weights, -1))

    def without(self, layer: str) -> EnglishRules:
        return replace(self, layers=tuple(name for name in self.layers if name != layer))

    def to_section(self) -> Sections:
        test = {} if self.test_section is None else {"language_test": self.test_section}
        return {"layers": list(self.layers), **test}

    @classmethod
    def from_section(cls, section: Sections, first: TaggerStage) -> EnglishRules:
        layers = layer_names(section["layers"])
        if (test := section.get("language_test")) is None:
            return cls(layers)
        require_known(test["feature_set"] == FEATURE_SET, f"the test {test['feature_set']!r}")
        features, threshold = first.model.features, test["threshold"]
        require(isinstance(features, TemplateFeatures), "its test of language needs words")
        require(type(threshold) is int and 0 <= threshold < 1 << 24, "a threshold is out of range")
        assert isinstance(features, TemplateFeatures)
        words = features.vocabulary.lexicon_words
        listed = get_array(test, "listed", np.int8, shape=(len(words), 2))
        weights = get_array(test, "weights", np.int16, shape=(N_FEATURES,))
        return cls(layers, LinearLanguageTest(words, listed, weights, threshold), test)


def _label_with(stage: TaggerStage, tags: Mapping[str, str]) -> int:
    """Return the first label that has these tags in all of the stage's layers, or -1."""
    labels, wanted = stage.model.labels.tags(stage.layers), tuple(map(tags.get, stage.layers))
    return labels.index(wanted) if wanted in labels else -1
