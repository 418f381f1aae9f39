"""The drop-in CRF beside sklearn-crfsuite, with the same feature dicts and penalties."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.bench import Bench, Task
from benchmarks.processes import Figures, timed
from benchmarks.report import Table, Target, at_least, at_most
from benchmarks.systems import Examples, Predict, Sentences, System, crfsuite_features

PENALTIES = [(0.0, 0.1), (0.1, 0.1)]
MAX_ITERATIONS = 100
N_TOKENS = 200_000  # the dicts of a million would take gigabytes
COLUMNS = {
    "Library": "",
    "Accuracy": ".2f",
    "Objective": ",.1f",
    "Iterations": ".0f",
    "Training s": ".1f",
    "Tokens/s": ",.0f",
}


@dataclass(frozen=True)
class SklearnCrfsuite(System):
    c1: float
    c2: float

    def prepare(self, sentences: Sentences) -> Sentences:
        return [
            [
                dict(feature.split("=", 1) for feature in token)
                for token in crfsuite_features(tokens)
            ]
            for tokens in sentences
        ]

    def train(self, train: Examples, dev: Examples | None, path: Path) -> Figures:
        from sklearn_crfsuite import CRF

        crf, seconds = self.fit(CRF, train)
        path.write_bytes(pickle.dumps(crf))
        last = crf.training_log_.last_iteration
        return {"seconds": seconds, "objective": last["loss"], "iterations": last["num"]}

    def load(self, path: Path) -> Predict:
        crf = pickle.loads(path.read_bytes())
        crf.predict([[{}]])  # both libraries finish loading at the first call
        return crf.predict

    def fit(self, estimator: type, train: Examples) -> tuple[object, float]:
        crf = estimator(
            c1=self.c1, c2=self.c2, max_iterations=MAX_ITERATIONS, all_possible_transitions=True
        )
        return timed(crf.fit, train.tokens, train.labels)


@dataclass(frozen=True)
class DropIn(SklearnCrfsuite):
    is_peer = False

    def train(self, train: Examples, dev: Examples | None, path: Path) -> Figures:
        from fasttag.integrations.sklearn import CRF

        crf, seconds = self.fit(CRF, train)
        path.write_bytes(pickle.dumps(crf))
        history = crf.tagger_.history_
        return {"seconds": seconds, "objective": -history[-1], "iterations": len(history)}


def run(bench: Bench) -> Iterator[Table | Target]:
    task = Task("English")
    for c1, c2 in PENALTIES:
        penalty = f"c1={c1:g} c2={c2:g}"
        peer = SklearnCrfsuite(f"sklearn-crfsuite {penalty}", c1, c2)
        drop_in = DropIn(f"fasttag {penalty}", c1, c2)
        trained = bench.train(task, [peer, drop_in])
        tagging = bench.race(
            {system: bench.tagging(system, task, N_TOKENS) for system in trained}, rounds=3
        )
        ours, theirs = (trained[system] | tagging[system] for system in (drop_in, peer))

        rows = [
            [name, *map(its.get, ("accuracy", "objective", "iterations", "seconds", "rate"))]
            for name, its in [("fasttag", ours), ("sklearn-crfsuite", theirs)]
        ]
        note = (
            f"EWT UPOS. Both get the same arguments, with at most {MAX_ITERATIONS} iterations. "
            f"Building the dicts is not timed. Both tag the first {N_TOKENS:,} tokens."
        )
        yield Table(f"CRF, {penalty}", COLUMNS, rows, note)
        yield at_least(-0.1, f"{penalty}: accuracy − peer's", ours["accuracy"] - theirs["accuracy"])
        excess = 100 * (ours["objective"] / theirs["objective"] - 1)
        yield at_most(0.01, f"{penalty}: objective above the peer's, %", excess)
        yield at_least(
            2, f"{penalty}: training speed ÷ peer's", theirs["seconds"] / ours["seconds"]
        )
        yield at_least(3, f"{penalty}: rate ÷ peer's", ours["rate"] / theirs["rate"])
