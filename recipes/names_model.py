"""The features of the English model of names, and how it is trained and cut down to size."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fasttag._chain.attributes import FIRST_VALUE, Attributes
from fasttag._chain.model import TrainingLog
from fasttag._pipeline.names.model import ROLES, NameLists, NameModel, split
from fasttag._pipeline.names.stage import NameStage
from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.batch import Column, TokenBatch, find_spans
from fasttag._training.names import MarkedRuns, NameLearner, with_weights
from recipes.lexicons import Lexicon
from recipes.names_data import Example
from recipes.names_lexicons import SCORES
from recipes.pruning import COUNT_POWER

TYPES = ("LOC", "MISC", "ORG", "PER")
# How far outside a candidate each attribute is read. -1 is nowhere.
DISTANCES = {
    "word": -1,
    "lower": 2,
    "shape": 2,
    "name_kind": 2,
    "name_cluster": 2,
    "name_capitals": 1,
    "suffix3": 0,
    "suffix4": 0,
    "length": 0,
    **dict.fromkeys(SCORES, 0),
}
N_EARLY = 4
TEMPLATES = """
    shape[span] & casing[span]
    lists[span] & length[span] & shape[first]
    shape[-1] & xpos[-1] & shape[first] & xpos[first]
    shape[last] & xpos[last] & shape[+1] & xpos[+1]
    lower[span]
    kind[span]
    xpos[span]
    lists[span] & kind[last] & length[span]
    kind[first] & lower[last]
    lower[first] & kind[last] & length[span]
    lower[head] & lower[connector]
    kind[last] & lower[+1]
    lower[-1] & lower[+1]
    lower[+1] & shape[span]
    kind[-2] & xpos[-1] & kind[first]
    kind[last] & xpos[+1] & kind[+2]
    capitals[first] & shape[first] & casing[span] & length[span]
    capitals[last] & shape[last] & casing[span] & xpos[last]
"""
# These have no weights until a user teaches spans that the gate rules out.
FREE_TEMPLATES = """
    length[span]
    lower[span]
    shape[span]
    xpos[span]
    lower[first]
    lower[last]
    suffix3[first]
    suffix3[last]
    cluster[first]
    cluster[last]
    lower[-1]
    lower[+1]
    cluster[-1]
    cluster[+1]
    xpos[-1] & xpos[first]
    xpos[last] & xpos[+1]
    lower[-2] & lower[-1]
    lower[+1] & lower[+2]
"""
LEARNER, N_MEMBERS = NameLearner(n_passes=8, rate=0.22), 5
N_FEATURES = 100_000
N_VALUES = {
    "word": 0,
    "lower": 20_000,
    **dict.fromkeys(["suffix3", "suffix4"], 3000),
}
SCALE = 0.02  # at which nearly every weight fits a byte
# In the order of LINKS. These were set on the dev sets, and on documents left out of training.
BONUSES = (4.0, 4.0, 4.0, 4.0, 3.0, 3.0)
FLOOR = -0.5  # which costs under 0.1 of F1


def untrained_model(lexicons: dict[str, Lexicon], lists: NameLists) -> NameModel:
    attributes = Attributes.start(list(DISTANCES), lexicons, {}, ())
    shape = len(ROLES), len(TYPES)
    return NameModel(
        types=TYPES,
        attributes=attributes,
        distances=DISTANCES,
        templates=[line.strip() for line in TEMPLATES.strip().splitlines()],
        n_early=N_EARLY,
        free_templates=[line.strip() for line in FREE_TEMPLATES.strip().splitlines()],
        lists=lists,
        word_rows={x: np.zeros((attributes.n_values(x), *shape), np.int16) for x in DISTANCES},
        span_keys=np.zeros(0, np.uint32),
        span_rows=np.zeros((0, len(TYPES)), np.int16),
        scale=SCALE,
        floor=FLOOR,
        bonuses=BONUSES,
    )


def trained_stage(
    model: NameModel, base: Pipeline, parts: Sequence[tuple[list[Example], float]]
) -> NameStage:
    """Train on lists of examples, each with the weight of its sentences."""
    examples = [*chain(*(examples for examples, _ in parts))]
    batch = TokenBatch(words for words, _ in examples)
    print(f"Training on {batch.n_tokens:,} tokens", file=sys.stderr)
    base.annotate(batch, NameStage.reads)
    names = find_spans(Column.of(chain(*(tags for _, tags in examples))), batch.sentence_offsets())
    weights = np.repeat([weight for _, weight in parts], [len(examples) for examples, _ in parts])
    runs = MarkedRuns(model, batch, names, weights)
    members = (replace(LEARNER, random_state=seed).learn(model, runs) for seed in range(N_MEMBERS))
    model = _cut_down(model, runs, sum(members) / N_MEMBERS)
    return NameStage(model, TrainingLog(len(batch), batch.n_tokens, 0, True, {}))


def _cut_down(model: NameModel, runs: MarkedRuns, weights: NDArray[np.float64]) -> NameModel:
    """Keep the features and the words' values that are worth most, with a byte for each weight."""
    counts = np.bincount(runs.sets.indices, minlength=len(runs.keys))
    worth = (weights**2).sum(axis=1) * counts**COUNT_POWER
    numbers, _, values = split(runs.keys)
    spans = np.flatnonzero(numbers < 0)
    spans = spans[np.argsort(-worth[spans], kind="stable")[:N_FEATURES]]
    kept = np.append(spans[np.argsort(-counts[spans], kind="stable")], np.flatnonzero(numbers >= 0))
    weights = weights.clip(-127 * SCALE, 127 * SCALE)
    model = with_weights(model, runs.attributes, runs.keys[kept], weights[kept])

    tables, word_rows = {}, dict(model.word_rows)
    for number, name in enumerate(word_rows):
        if name in N_VALUES:
            is_own, rows = numbers == number, word_rows[name]
            totals = np.bincount(values[is_own], worth[is_own], len(rows))[FIRST_VALUE:]
            best = np.argsort(-totals, kind="stable")[: N_VALUES[name]]
            tables[name] = model.attributes.tables[name].select(best)
            word_rows[name] = rows[np.append(np.arange(FIRST_VALUE), FIRST_VALUE + best)]
    return replace(model, attributes=model.attributes.with_tables(tables), word_rows=word_rows)
