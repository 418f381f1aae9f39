"""What the two general models share: a score that is linear in a user's features."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._estimator import Estimator
from fasttag._formats.model_file import (
    Sections,
    get_array,
    label_from_json,
    label_to_json,
    require,
)
from fasttag._general.feature_index import FeatureIndex, SetsBuilder
from fasttag._general.features import FeatureFunction
from fasttag._general.weights import Weights
from fasttag._sparse.active_features import ActiveFeatures


class GeneralModel(Estimator):
    features: FeatureFunction

    @property
    def weights_(self) -> Weights:
        """A read-only mapping of name to weight: 0 for an unseen name, and with `.dot`."""
        self._require_fitted()
        return Weights(self._index, self._vector)

    def active_features(self, x: Any, y: Any) -> ActiveFeatures:
        """Z(x, y): the model's features that fire on this input and answer."""
        self._require_fitted()
        builder = SetsBuilder(self._index, grow=False)
        builder.add(self.features(x, y))
        z = builder.finish()
        values = np.ones(len(z.indices)) if z.values is None else z.values
        names: list[Hashable] = [self._index.names[index] for index in z.indices]
        return ActiveFeatures(z.indices.astype(np.int64), values, names)

    def decision_score(self, x: Any, y: Any) -> float:
        """The dot product of the weights and the features of (x, y)."""
        return self.weights_.dot(self.features(x, y))

    def _set_weights(self, index: FeatureIndex, vector: NDArray[np.float64]) -> None:
        if not np.isfinite(vector).all():
            raise ValueError("the weights overflowed: scale the features")
        self._index, self._vector = index, vector

    def _weights_to_section(self) -> Sections:
        return {"names": list(map(label_to_json, self._index.names)), "values": self._vector}

    def _weights_from_section(self, section: Sections) -> None:
        require(isinstance(section["names"], list), "the feature names are not a list")
        index = FeatureIndex(map(label_from_json, section["names"]))
        self._set_weights(index, get_array(section, "values", np.float64, shape=(len(index),)))


def check_function(name: str, function: object) -> None:
    if not callable(function):
        raise TypeError(f"{name} must be a function, not {function!r}")
