"""UPOS with every morphological feature: hundreds of labels."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.bench import Bench, Task
from benchmarks.processes import Figures
from benchmarks.report import Table, Target, at_least, at_most
from benchmarks.systems import CRFSUITE, PERCEPTRON, System

COLUMNS = {
    "Tagger": "",
    "Accuracy": ".2f",
    "Tokens/s": ",.0f",
    "Training s": ".1f",
    "Training MB": ".0f",
    "File MB": ".1f",
}


def run(bench: Bench) -> Iterator[Table | Target]:
    table, french = measure(bench, "French", [PERCEPTRON, CRFSUITE])
    yield table
    table, turkish = measure(bench, "Turkish", [PERCEPTRON])
    yield table
    yield at_least(95.8, "French accuracy", french[PERCEPTRON]["accuracy"])
    yield at_least(83.5, "Turkish accuracy", turkish[PERCEPTRON]["accuracy"])
    yield at_most(1000, "Turkish training MB", turkish[PERCEPTRON]["memory"])


def measure(
    bench: Bench, language: str, systems: list[System]
) -> tuple[Table, dict[System, Figures]]:
    task = Task(language, "upos,feats")
    trained = bench.train(task, systems, rounds=3)

    held_out = bench.examples(task, "dev").tokens + bench.examples(task, "test").tokens
    bench = replace(bench, text=bench.work / f"{language}.txt")
    bench.text.write_text("\n".join(map(" ".join, held_out)), encoding="utf-8")
    tagging = bench.race({system: bench.tagging(system, task) for system in systems})

    figures = {system: trained[system] | tagging[system] for system in systems}
    rows = [
        [system.name, *(its[key] for key in ("accuracy", "rate", "seconds", "memory", "size"))]
        for system, its in figures.items()
    ]
    n_labels = len({label for labels in bench.examples(task, "train").labels for label in labels})
    note = (
        f"{n_labels} labels. A token is right if UPOS and every feature are. The rate is a first "
        f"pass over the dev and test sets: {sum(map(len, held_out)):,} tokens, many of them new."
    )
    return Table(f"{language}, UPOS and features", COLUMNS, rows, note), figures
