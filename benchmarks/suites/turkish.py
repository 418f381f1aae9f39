"""Turkish morphology beside CRFsuite, which takes several minutes to train on it."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.report import Table, Target, at_least
from benchmarks.suites.morphology import measure
from benchmarks.systems import CRFSUITE, PERCEPTRON


def run(bench: Bench) -> Iterator[Table | Target]:
    table, figures = measure(bench, "Turkish", [PERCEPTRON, CRFSUITE])
    ours, peer = figures[PERCEPTRON], figures[CRFSUITE]
    yield table
    yield at_least(30, "Training time, CRFsuite ÷ fasttag", peer["seconds"] / ours["seconds"])
    yield at_least(300, "Rate, fasttag ÷ CRFsuite", ours["rate"] / peer["rate"])
