"""The perceptron's outer loop: shuffle, pass over the data, and decide when to stop."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.random import Generator  # not once training has begun: its import can swallow Ctrl-C

from fasttag._core.learners import Perceptron, Problem

Model = TypeVar("Model")


@dataclass
class Passes(Generic[Model]):
    """The model that training kept, with each pass's number of mistakes and dev score."""

    model: Model
    mistakes: list[int]
    dev_scores: list[float]


def run_passes(
    learner: Perceptron,
    problem: Problem,
    snapshot: Callable[[], Model],
    *,
    max_iter: int,
    rng: Generator | None = None,
    dev_score: Callable[[Model], float] | None = None,
    patience: int | None = None,
    stop_when_clean: bool = True,
    on_pass: Callable[[int, float | None], None] | None = None,
) -> Passes[Model]:
    """Train for at most `max_iter` passes, in the given order unless there is an `rng`.

    `snapshot` makes a model of the learner's weights. With `dev_score`, the result is the latest
    of the best snapshots, and training stops once `patience` passes have not beaten that score.
    With `stop_when_clean`, it also stops after a pass with no mistake.
    """
    examples = np.arange(problem.n_examples, dtype=np.int64)
    mistakes: list[int] = []
    scores: list[float] = []
    best = None
    for n_passes in range(1, max_iter + 1):
        if rng is not None:
            rng.shuffle(examples)
        mistakes.append(learner.run_pass(problem, examples))
        if dev_score is not None:
            model = snapshot()
            scores.append(dev_score(model))
            if scores[-1] == max(scores):
                best = model
        if on_pass is not None:
            on_pass(n_passes, scores[-1] if scores else None)
        is_out_of_patience = scores and patience and n_passes - 1 - np.argmax(scores) >= patience
        if is_out_of_patience or (stop_when_clean and mistakes[-1] == 0):
            break
    return Passes(snapshot() if best is None else best, mistakes, scores)
