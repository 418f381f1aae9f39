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
from fasttag._text.batch import Batch

# By order: the most labels that pruning keeps for a token, and that an n-best search considers.
MAX_CANDIDATES = {1: 64, 2: 12}
MAX_NBEST_CANDIDATES = {1: 2048, 2: 128}
MAX_WIDENED_CANDIDATES = 64
# With pruning, forward-backward drops a state that is less probable than this.
PROBABILITY_FLOOR = 1e-6


class Predictor:
    def __init__(
        self, model: ChainModel, *, pruning: bool = True, forbidden: NDArray[np.bool_] | None = None
    ) -> None:
        self.model = model
        self.pruning = pruning
        self.table = RowTable(model) if isinstance(model.features, TemplateFeatures) else None
        self.transitions = Transitions(
            model.history,
            model.weights.rows_from(len(model.features)),
            unit=model.scale / model.decoding.temperature,
            is_local=model.decoding.is_local,
            forbidden=forbidden,
        )
        self._idle: list[Decoder] = []

    def predict(self, sentences: Iterable[Any], tags: list[Any]) -> list[list[Any]]:
        """For a model that reads no earlier layer."""
        # This and `label_ids` avoid `holding`, which is a third of the cost of one sentence.
        decoder = self._take()
        try:
            return decoder.predict(sentences, tags)
        finally:
            self._idle.append(decoder)

    def label_ids(self, batch: Batch, first_index: int = 0) -> NDArray[np.int32]:
        decoder = self._take()
        try:
            decoder.hold(self.model.features.with_layers(batch), first_index)
            return decoder.label_ids()
        finally:
            decoder.hold(None)
            self._idle.append(decoder)

    @contextmanager
    def holding(self, batch: Batch, first_index: int = 0) -> Iterator[Decoder]:
        decoder = self._take()
        try:
            decoder.hold(self.model.features.with_layers(batch), first_index)
            yield decoder
        finally:
            decoder.hold(None)
            self._idle.append(decoder)

    def _take(self) -> Decoder:
        try:
            return self._idle.pop()
        except IndexError:
            model, widening = self.model, self.model.decoding.widening
            limit = min(MAX_CANDIDATES[model.history.order] * widening, MAX_WIDENED_CANDIDATES)
            return Decoder(
                FeatureScorer(model) if self.table is None else WordScorer(self.table),
                model.features.new_batch(),
                self.transitions,
                beam=model.decoding.beam * widening / model.scale if self.pruning else math.inf,
                limit=int(limit) if self.pruning else len(model.labels),
                floor=PROBABILITY_FLOOR if self.pruning else 0,
            )
