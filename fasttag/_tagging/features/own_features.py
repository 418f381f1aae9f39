"""The features that a user gives for each token."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.model_file import Sections
from fasttag._sparse.feature_sets import FeatureSets
from fasttag._sparse.name_index import NameIndex
from fasttag._tagging.features.readers import FeatureReader
from fasttag._tagging.labels.label_set import LabelSet


class OwnFeatures:
    """Has the methods of `TemplateFeatures`, which says what they do."""

    def __init__(self, names: NameIndex) -> None:
        self.names = names

    def __len__(self) -> int:
        return len(self.names)

    def reader(self) -> FeatureReader:
        return FeatureReader(copy.copy(self.names), grows=True)

    def learn(
        self, text: FeatureReader, labels: LabelSet, gold: NDArray[np.int32]
    ) -> tuple[OwnFeatures, FeatureSets, NDArray[np.int64]]:
        return OwnFeatures(text.names), text.feature_sets(), np.arange(len(self))

    def extract(self, tokens: Any) -> FeatureSets:
        reader = FeatureReader(self.names)
        reader.add(tokens, 0)
        return reader.feature_sets()

    def name(self, feature: int) -> str:
        return self.names[feature]

    def select(self, kept: NDArray[np.bool_]) -> OwnFeatures:
        return OwnFeatures(self.names.select(np.flatnonzero(kept)))

    def without_unused_values(self) -> OwnFeatures:
        return self

    def to_section(self) -> Sections:
        return {"names": self.names.to_section()}

    @classmethod
    def from_section(cls, section: Sections) -> OwnFeatures:
        return cls(NameIndex.from_section(section["names"]))
