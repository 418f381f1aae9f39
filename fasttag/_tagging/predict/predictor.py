"""A model compiled for tagging. It never changes; each call borrows a decoder as scratch space."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._tagging.features.template_features import TemplateFeatures
from fasttag._tagging.model.chain_model import ChainModel
from fasttag._tagging.predict.decoder import Decoder
from fasttag._tagging.predict.row_table import RowTable
from fasttag._tagging.predict.scorer import FeatureScorer
from fasttag._tagging.predict.word_scorer import WordScorer
from fasttag._tagging.search.transitions import Transitions
from fasttag._text.batch import TokenBatch

# By order: the most labels that pruning keeps for a token, and that an n-best search considers.
MAX_CANDIDATES = {1: 64, 2: 12}
MAX_NBEST_CANDIDATES = {1: 2048, 2: 128}
# With pruning, forward-backward drops a state that is less probable than this.
PROBABILITY_FLOOR = 1e-6


class Predictor:
    def __init__(
        self, model: ChainModel, *, pruning: bool = True, forbidden: NDArray[np.bool_] | None = None
    ) -> None:
        self.model = model
        self.pruning = pruning
        self.table = RowTable(model) if isinstance(model.features, TemplateFeatures) else None
        unit = model.scale / model.temperature
        self.transitions = Transitions(
            model.history, unit=unit, is_local=model.is_local, forbidden=forbidden
        )
        n_parts = len(model.labels.parts)
        self.transitions.set_weights(model.weights.dense(len(model.features), n_parts))
        self._idle: list[Decoder] = []

    def predict(
        self, sentences: Iterable[Any], tags: list[Any], first_index: int = 0
    ) -> list[list[Any]]:
        # This and `label_ids` avoid `reading`, which is a third of the cost of one sentence.
        decoder = self._take()
        try:
            return decoder.predict(sentences, tags, first_index)
        finally:
            self._idle.append(decoder)

    @contextmanager
    def reading(
        self, sentences: Iterable[Any] | TokenBatch, first_index: int = 0
    ) -> Iterator[Decoder]:
        decoder = self._take()
        try:
            decoder.read(sentences, first_index)
            yield decoder
        finally:
            decoder.read(())
            self._idle.append(decoder)

    def label_ids(self, sentences: Iterable[Any] | TokenBatch) -> NDArray[np.int32]:
        decoder = self._take()
        try:
            decoder.read(sentences)
            return decoder.label_ids()
        finally:
            decoder.read(())
            self._idle.append(decoder)

    def _take(self) -> Decoder:
        try:
            return self._idle.pop()
        except IndexError:
            model = self.model
            return Decoder(
                FeatureScorer(model) if self.table is None else WordScorer(self.table),
                self.transitions,
                beam=model.beam / model.scale if self.pruning else math.inf,
                limit=MAX_CANDIDATES[model.history.order] if self.pruning else len(model.labels),
                floor=PROBABILITY_FLOOR if self.pruning else 0,
            )


def confidences(
    decoder: Decoder, groups: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """The best labels, and the probability of each one's group."""
    ids = decoder.label_ids()
    marginals = decoder.marginals(groups, int(groups.max()) + 1)
    return ids, np.minimum(marginals[np.arange(len(ids)), groups[ids]], 1.0)
