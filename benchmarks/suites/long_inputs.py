"""Time and memory are linear in the length of a sentence, a token and a line."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path

import fasttag
from benchmarks.bench import Bench
from benchmarks.processes import Figures, Job, command, fresh, peak_memory, timed
from benchmarks.report import Table, Target, at_most
from benchmarks.text import read_text

# Ten for linear growth, with room for noise and for data that outgrows the processor's caches.
LINEAR = 15
COLUMNS = {
    "Input": "",
    "Length": ",d",
    "Seconds": ".3f",
    "Seconds at 10×": ".3f",
    "Peak MB": ".0f",
    "Peak MB at 10×": ".0f",
}
NOTE = "The bundled model. Length is in tokens for a sentence, and otherwise in characters."


def run(bench: Bench) -> Iterator[Table | Target]:
    rows = []
    for name, length, make_job in [
        ("One sentence, `predict`", 1_000_000, partial(in_python, "predict")),
        ("One sentence, `predict_confidence`", 100_000, partial(in_python, "predict_confidence")),
        ("One token, `tag_text`", 1_000_000, partial(in_python, "tag_text")),
        ("No line break, `fasttag tag`", 5_000_000, partial(one_line, "text")),
        ("No line break, `--from tokens`", 5_000_000, partial(one_line, "tokens")),
    ]:
        length = bench.size(length)
        one, ten = bench.race({n: make_job(bench, n * length) for n in (1, 10)}, rounds=3).values()
        rows.append([name, length, one["seconds"], ten["seconds"], one["memory"], ten["memory"]])
        yield at_most(LINEAR, f"{name}: growth of time", ten["seconds"] / one["seconds"])
        yield at_most(10, f"{name}: growth of memory", ten["memory"] / one["memory"])
    yield Table("Long inputs", COLUMNS, rows, NOTE)


def one_line(source: str, bench: Bench, length: int) -> Job:
    text = " ".join(bench.text.read_text(encoding="utf-8").split()) + " "
    line = (text * (1 + length // len(text)))[:length]
    return partial(command, "tag", "--from", source, stdin=[line.encode()])


def in_python(method: str, bench: Bench, length: int) -> Job:
    return partial(fresh, call, method, bench.text, length)


def call(method: str, text: Path, length: int) -> Figures:
    tag = getattr(fasttag.load_bundled("en"), method)
    if method == "tag_text":
        _, seconds = timed(tag, "ab" * (length // 2))
    else:
        tokens = chain.from_iterable(read_text(text, length))
        _, seconds = timed(tag, [list(islice(cycle(tokens), length))])
    return {"seconds": seconds, "memory": peak_memory()}
