"""A trained tagger as data: what the model file holds, and what the predictor is compiled from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fasttag._formats.model_file import Sections, get_array, require
from fasttag._tagging.features.history import MAX_PAIRS, History
from fasttag._tagging.features.own_features import OwnFeatures
from fasttag._tagging.features.template_features import TemplateFeatures
from fasttag._tagging.features.vocabulary import WordFunctions
from fasttag._tagging.labels.label_set import LabelSet
from fasttag._tagging.model.weight_matrix import WeightMatrix

Features = TemplateFeatures | OwnFeatures

# One weight from each template adds up to at most this, so a token's sums fit in 16 bits.
MAX_WORD_SCORE = 2**15 - 1


@dataclass(frozen=True, eq=False)
class ChainModel:
    """The rows of `weights` are the features' and then the history's."""

    features: Features
    history: History
    weights: WeightMatrix
    scale: float
    """The weights are integers, in units of this."""
    is_local: bool
    """Whether each position's scores are normalised by themselves."""
    beam: float
    """Pruning drops a label whose word score is this far below the best."""
    temperature: float
    """A path's probability follows exp(score / temperature)."""

    @property
    def labels(self) -> LabelSet:
        return self.history.labels

    def row_name(self, row: int) -> str:
        n_features = len(self.features)
        return self.features.name(row) if row < n_features else self.history.name(row - n_features)

    def to_sections(self) -> Sections:
        kind = "templates" if isinstance(self.features, TemplateFeatures) else "features"
        return {
            "labels": self.labels.to_section(),
            kind: self.features.to_section(),
            "history": {"order": self.history.order, "pairs": self.history.pairs},
            "weights": self.weights.to_section() | {"scale": self.scale},
            "decoding": {"beam": self.beam, "temperature": self.temperature},
        }

    @classmethod
    def from_sections(
        cls, sections: Sections, functions: WordFunctions, *, is_local: bool
    ) -> ChainModel:
        labels = LabelSet.from_section(sections["labels"])
        features: Features
        if "templates" in sections:
            features = TemplateFeatures.from_section(sections["templates"], functions)
        else:
            features = OwnFeatures.from_section(sections["features"])

        order, n_classes = sections["history"]["order"], int(labels.classes.max()) + 1
        pairs = get_array(sections["history"], "pairs", np.int32, shape=(None, 2), below=n_classes)
        require(order in (1, 2) and len(pairs) <= MAX_PAIRS * (order - 1), "the history is unknown")
        history = History(labels, int(order), pairs)

        n_rows = len(features) + history.n_rows
        weights = WeightMatrix.from_section(sections["weights"], n_rows, len(labels.parts))
        if isinstance(features, TemplateFeatures):
            require(weights.largest_sum(features.starts) <= MAX_WORD_SCORE, "weights are too large")
        scale = float(sections["weights"]["scale"])
        beam, temperature = (float(sections["decoding"][key]) for key in ("beam", "temperature"))
        in_range = all(1e-100 < number < 1e100 for number in (scale, beam, temperature))
        require(in_range, "a scale is out of range")
        return cls(features, history, weights, scale, is_local, beam, temperature)
