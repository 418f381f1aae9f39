"""A model compiled for tagging. It never changes, and each thread has a decoder of its own."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from fasttag._batches.batch import Batch
from fasttag._linear_chain.features.template_features import TemplateFeatures
from fasttag._linear_chain.model.chain_model import ChainModel
from fasttag._linear_chain.predict.decoder import Decoder
from fasttag._linear_chain.predict.row_table import RowTable
from fasttag._linear_chain.predict.scorer import FeatureScorer
from fasttag._linear_chain.predict.word_scorer import WordScorer
from fasttag._linear_chain.search.transitions import Transitions
from fasttag._words.vocab import Vocab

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
        decoding = model.decoding
        self.beam = decoding.beam * decoding.widening / model.scale if pruning else math.inf
        has_templates = isinstance(model.features, TemplateFeatures)
        self.table = RowTable(model, self.beam) if has_templates else None
        self.transitions = Transitions(
            model.history,
            model.weights.rows_from(len(model.features)),
            unit=model.scale / decoding.temperature,
            is_local=decoding.is_local,
            forbidden=forbidden,
        )

    def new_decoder(self, vocab: Vocab | None = None) -> Decoder:
        """Make a decoder that keeps its words in this vocabulary, or else in a new one."""
        model, widening = self.model, self.model.decoding.widening
        limit = min(MAX_CANDIDATES[model.history.order] * widening, MAX_WIDENED_CANDIDATES)
        return Decoder(
            FeatureScorer(model)
            if self.table is None
            else WordScorer(self.table, Vocab() if vocab is None else vocab),
            model.features.new_batch(),
            self.transitions,
            beam=self.beam,
            limit=int(limit) if self.pruning else len(model.labels),
            floor=PROBABILITY_FLOOR if self.pruning else 0,
        )

    def label_ids(self, batch: Batch) -> NDArray[np.int32]:
        """Tag one batch, and keep nothing for another."""
        return self.new_decoder().set_batch(batch).label_ids()
