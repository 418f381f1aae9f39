"""Train the model of names, from nothing or further."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._chain.attributes import Attributes
from fasttag._chain.train.dev_set import DevSet
from fasttag._core.learners import Perceptron
from fasttag._core.passes import run_passes
from fasttag._pipeline.names.candidates import list_features
from fasttag._pipeline.names.model import MAX_REACH, MAX_TYPES, MAX_WEIGHT, NameModel, split
from fasttag._pipeline.names.search import NameDecoder, NameProblem
from fasttag._text.batch import Column, Spans, TokenBatch, find_spans, span_f1
from fasttag._text.vocab import Vocab

# Little data takes more passes, so that training takes at least about this many steps.
MIN_STEPS, MIN_PASSES, MAX_PASSES = 20_000, 6, 40
FINE_RATE = 0.15


class MarkedRuns:
    """A text's runs of overlapping candidates, with their features and their right types.

    A run is left out if it holds part of a name that is no candidate.
    """

    def __init__(
        self, model: NameModel, batch: TokenBatch, names: Spans, weights: NDArray[Any] | None = None
    ) -> None:
        """`weights` has one for each sentence."""
        self.attributes = model.attributes.with_copied_tables()
        found = list_features(model.tables, batch, self.attributes)
        self.starts, self.stops, is_free, self.sets, self.keys, word_starts = found
        self.biases = model.free_bias * is_free
        self.first_late, self.late_stops = model.n_early, word_starts * ~is_free

        places = _places(self.starts, self.stops)  # which rise
        wanted = _places(names.starts, names.stops)
        is_found = np.isin(wanted, places)
        numbers = np.array([model.types.index(x) if x else -1 for x in names.kinds.tags], np.int32)
        self.right = np.full(len(places), -1, np.int32)
        self.right[places.searchsorted(wanted[is_found])] = numbers[names.kinds.ids[is_found]]
        self.missed_lengths = (names.stops - names.starts)[~is_found]

        reached = np.maximum.accumulate(np.append(0, self.stops))
        self.offsets = np.append(np.flatnonzero(self.starts >= reached[:-1]), len(places))
        starts, stops = self.starts[self.offsets[:-1]], reached[self.offsets[1:]]
        n_begun = names.starts[~is_found].searchsorted(stops)
        is_sound = n_begun == names.stops[~is_found].searchsorted(starts, "right")
        sentences = batch.sentence_offsets().searchsorted(starts, "right") - 1
        self.weights = is_sound * (1.0 if weights is None else weights[sentences].astype(float))


@dataclass(frozen=True, kw_only=True)
class NameLearner:
    """Maximises the likelihood by AdaGrad with dropout, and averages the weights of all steps."""

    n_passes: int = 6
    rate: float = 0.15
    dropout: float = 0.3
    early_share: float = 0.25
    """The share of steps that read no late template, and no topic."""
    random_state: int | None = 0

    def learn(
        self,
        model: NameModel,
        runs: MarkedRuns,
        dev_score: Callable[[NDArray[np.float64]], float] | None = None,
    ) -> NDArray[np.float64]:
        """Return a row of weights for each of the runs' features, starting from the model's."""
        rng, n_types = np.random.default_rng(self.random_state), len(model.types)
        seed = int(rng.integers(2**32))
        problem = NameProblem(runs, n_types, self, seed)
        learner = Perceptron(model.weights_of(runs.keys).ravel())
        return run_passes(
            learner,
            problem,
            lambda: learner.averaged_weights().reshape(-1, n_types),
            max_iter=self.n_passes,
            rng=rng,
            dev_score=dev_score,
        ).model


def taught(
    model: NameModel,
    batch: TokenBatch,
    tags: Column,
    random_state: int | None,
    max_iter: int | None,
    dev: DevSet | None,
) -> NameModel:
    """Return the model trained further, with any new types. The batch must have its XPOS tags."""
    names = find_spans(tags, batch.sentence_offsets())
    model = _with_types(model, sorted({*names.kinds.to_list()} - {*model.types}))
    runs = MarkedRuns(model, batch, names)
    if len(runs.missed_lengths):
        if (longest := int(runs.missed_lengths.max())) > MAX_REACH:
            raise ValueError(
                f"a name has {longest} tokens, and this layer takes at most {MAX_REACH}: "
                "train a layer of your own with fit_layer()"
            )
        model = replace(model, reach=min(max(model.reach, longest + 1), MAX_REACH))
        runs = MarkedRuns(model, batch, names)

    def model_of(weights: NDArray[np.float64]) -> NameModel:
        return with_weights(model, runs.attributes, runs.keys, weights)

    def dev_score(weights: NDArray[np.float64]) -> float:
        assert dev is not None
        decoder = NameDecoder(model_of(weights).tables, Vocab(), False)
        dev.annotate(words := TokenBatch(tokens for tokens, _ in dev.examples))
        found = Column(decoder.set_batch(words).label_ids(), model.tags)
        gold = dev.gold.with_tags([tag for (tag,) in dev.gold.tags])
        return span_f1(gold, found, words.sentence_offsets())

    n_passes = max_iter or min(max(MIN_STEPS // max(len(runs.weights), 1), MIN_PASSES), MAX_PASSES)
    learner = NameLearner(n_passes=n_passes, rate=FINE_RATE, random_state=random_state)
    return model_of(learner.learn(model, runs, None if dev is None else dev_score))


def with_weights(
    model: NameModel,
    attributes: Attributes,
    keys: NDArray[np.int64],
    weights: NDArray[np.float64],
) -> NameModel:
    """Return the model with these features' weights in place of any that it has for them."""

    def rounded(rows: NDArray[Any]) -> NDArray[np.int16]:
        return np.rint(rows / model.scale).clip(-MAX_WEIGHT, MAX_WEIGHT).astype(np.int16)

    numbers, roles, values = split(keys)
    word_rows = {}
    for number, (name, old) in enumerate(model.word_rows.items()):
        n_new, is_own = attributes.n_values(name) - len(old), numbers == number
        rows = np.pad(old * model.scale, [(0, n_new), (0, 0), (0, 0)])
        rows[values[is_own], roles[is_own]] = weights[is_own]
        word_rows[name] = rounded(rows)
    is_kept = ~np.isin(model.span_keys, keys)
    span_keys = np.append(model.span_keys[is_kept], keys[numbers < 0].astype(np.uint32))
    span_rows = rounded(np.vstack([model.span_rows[is_kept] * model.scale, weights[numbers < 0]]))
    is_used = span_rows.any(axis=1)
    return replace(
        model,
        attributes=attributes,
        word_rows=word_rows,
        span_keys=span_keys[is_used],
        span_rows=span_rows[is_used],
    )


def _with_types(model: NameModel, new_types: list[str]) -> NameModel:
    """Add types that each start as the least likely one, so that they need evidence."""
    if len(model.types) + len(new_types) > MAX_TYPES:
        raise ValueError(f"this layer takes at most {MAX_TYPES} types: are the tags right?")

    def widened(rows: NDArray[np.int16]) -> NDArray[np.int16]:
        # The mean keeps what all types share: where a name begins and ends.
        mean = np.rint(rows.mean(axis=-1, keepdims=True)).astype(np.int16)
        return np.concatenate([rows, mean.repeat(len(new_types), -1)], -1)

    return replace(
        model,
        types=(*model.types, *new_types),
        word_rows={name: widened(rows) for name, rows in model.word_rows.items()},
        span_rows=widened(model.span_rows),
    )


def _places(starts: NDArray[np.int64], stops: NDArray[np.int64]) -> NDArray[np.int64]:
    return starts << 16 | np.minimum(stops - starts, 0xFFFF)
