"""Held-out sentences: they score a model, and calibrate its probabilities."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable

import numpy as np

from fasttag._tagging.labels.label_set import LabelSet, Layer
from fasttag._tagging.model.chain_model import ChainModel
from fasttag._tagging.predict.predictor import Predictor, confidences
from fasttag._text.sentences import Example, as_label

# Calibration sets one number, and needs no more tokens than this. With many labels each token
# costs more and errors are commoner, so it takes fewer.
CALIBRATION_TOKENS = 30_000
CALIBRATION_MARGINALS = 4_000_000


class DevSet:
    def __init__(self, examples: Iterable[Example], labels: LabelSet, layer: Layer) -> None:
        layers = (layer,) if isinstance(layer, str) else layer or labels.layers
        tags, self.groups = labels.groups(layers)
        numbers = {tag: i for i, tag in enumerate(tags)}
        known: dict[object, int] = {}
        self.sentences, self.gold = [], []
        for index, (tokens, given) in enumerate(examples):
            given = [tuple(tag) if isinstance(tag, list | np.ndarray) else tag for tag in given]
            try:
                for tag in set(given) - known.keys():
                    known[tag] = numbers.get(as_label(tag, len(layers)), -1)
            except TypeError as error:
                raise TypeError(f"sentence {index}: {error}") from None
            self.sentences.append(tokens)
            self.gold.append([known[tag] for tag in given])
        self.flat_gold = np.array([tag for sentence in self.gold for tag in sentence])
        if not len(self.flat_gold):
            raise ValueError("the sentences to score have no tokens")

    def accuracy(self, predictor: Predictor) -> float:
        return float(np.mean(self.groups[predictor.label_ids(self.sentences)] == self.flat_gold))

    def calibrated(self, model: ChainModel) -> ChainModel:
        """The model at the temperature where its mean confidence is its accuracy.

        The logarithms of the temperature and of the expected errors lie near a line, so a few
        steps of the secant method find it.
        """
        n_tokens = min(CALIBRATION_TOKENS, CALIBRATION_MARGINALS / len(model.labels))
        stride = math.ceil(len(self.flat_gold) / n_tokens)
        sentences = self.sentences[::stride]
        gold = [tag for sentence in self.gold[::stride] for tag in sentence]

        def at(log_factor: float) -> ChainModel:
            return dataclasses.replace(model, temperature=model.temperature * math.exp(log_factor))

        def excess(log_factor: float) -> float:
            with Predictor(at(log_factor)).reading(sentences) as decoder:
                ids, confidence = confidences(decoder, self.groups)
            # Half an error each keeps the logarithm finite on a small, easy set.
            return math.log(
                ((1 - confidence).sum() + 0.5) / ((self.groups[ids] != gold).sum() + 0.5)
            )

        log_factor, slope, error = 0.0, 1.5, excess(0.0)
        for _ in range(8):
            step = min(max(-error / slope, -1), 1)
            log_factor += step
            if abs(error) < 0.05:
                break
            last_error, error = error, excess(log_factor)
            slope = max((error - last_error) / step, 0.25)
        return at(log_factor)
