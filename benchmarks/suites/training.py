"""Training on more tokens, and on more cores."""

from collections.abc import Iterator
from functools import partial
from unittest import mock

import numpy as np

from benchmarks.bench import Bench, Task
from benchmarks.processes import Figures, command, timed
from benchmarks.report import Table, Target, at_least, at_most
from fasttag import CRFTagger, LogLinearTagger
from fasttag._learning.objective import Objective
from fasttag._linear_chain.train import likelihood_learner

N_PASSES = 15


def run(bench: Bench) -> Iterator[Table | Target]:
    yield from ten_times_the_tokens(bench)
    yield from gradient_on_two_threads(bench)


def ten_times_the_tokens(bench: Bench) -> Iterator[Table | Target]:
    file = bench.files("English")["train"]
    n_tokens = sum(map(len, bench.examples(Task("English"), "train").tokens))
    options = "-o", bench.work / "scale.model", "--no-segmenter", "--max-iter", N_PASSES, "-q"
    figures = bench.race({n: partial(command, "train", *[file] * n, *options) for n in (1, 10)}, 3)
    yield Table(
        "`fasttag train` on ten times the tokens",
        {"Tokens": ",d", "Seconds": ".1f", "Peak MB": ".0f"},
        [[n * n_tokens, its["seconds"], its["memory"]] for n, its in figures.items()],
        f"{N_PASSES} passes over copies of EWT train, so that tokens grow and features do not.",
    )
    one, ten = figures.values()
    yield at_most(12, "Time for ten times the tokens", ten["seconds"] / one["seconds"])
    yield at_most(250, "Bytes an added token", 1e6 * (ten["memory"] - one["memory"]) / 9 / n_tokens)


def gradient_on_two_threads(bench: Bench) -> Iterator[Table | Target]:
    X, y, _ = bench.examples(Task("English"), "train")
    rows = []
    for estimator in (LogLinearTagger, CRFTagger):
        with mock.patch.object(likelihood_learner, "Objective", wraps=Objective) as watched:
            estimator(tol=1).fit(X, y)  # only to build the likelihood
        likelihood = watched.call_args.args[0]
        weights = np.random.default_rng(0).normal(scale=0.1, size=likelihood.n_weights)
        jobs = {
            n: partial(evaluate, Objective(likelihood, 1.0, n_threads=n), weights) for n in (1, 2)
        }
        one, two = (its["seconds"] for its in bench.race(jobs, rounds=15).values())
        rows.append([estimator.__name__, 1000 * one, 1000 * two, one / two])
        yield at_least(1.6, f"{estimator.__name__}'s gradient, two threads ÷ one", one / two)
    columns = {"Tagger": "", "One thread, ms": ".0f", "Two threads, ms": ".0f", "Speed-up": ".2f"}
    yield Table("One gradient on EWT train", columns, rows)


def evaluate(function: Objective, weights: np.ndarray) -> Figures:
    return {"seconds": timed(function, weights)[1]}
