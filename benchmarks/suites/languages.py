"""Accuracy on five treebanks, with default options."""

from collections.abc import Iterator
from statistics import fmean

from benchmarks.bench import Bench, Task
from benchmarks.report import Table, Target, at_least
from benchmarks.systems import CRFSUITE, PERCEPTRON, Fasttag

GOALS = {
    Task("English"): 95.6,
    Task("English", "xpos"): 95.1,
    Task("French"): 97.9,
    Task("Turkish"): 92.4,
    Task("Vietnamese"): 89.2,
    Task("Chinese"): 85.0,
}
SEEDS = [PERCEPTRON, Fasttag("fasttag seed 1", seed=1), Fasttag("fasttag seed 2", seed=2)]
NOTE = (
    "The perceptron with default options, three seeds and gold tokens, stopped on the dev set. "
    "Chinese has no training set, so it is trained on the dev set."
)


def run(bench: Bench) -> Iterator[Table | Target]:
    rows = []
    for task, goal in GOALS.items():
        trained = bench.train(task, [*SEEDS, CRFSUITE])
        ours, peer = [trained[seed]["accuracy"] for seed in SEEDS], trained[CRFSUITE]["accuracy"]
        name = f"{task.language} {task.layers.upper()}"
        rows.append([name, fmean(ours), min(ours), max(ours), peer])
        yield at_least(goal, name, fmean(ours))
    columns = dict.fromkeys(["fasttag, mean", "Worst seed", "Best seed", CRFSUITE.name], ".2f")
    yield Table("Accuracy", {"Test set": "", **columns}, rows, NOTE)
