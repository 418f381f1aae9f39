"""Time and memory are linear in the length of a sentence, a token, a line and a row."""

import csv
import json
from collections.abc import Iterator
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

import fasttag
from benchmarks.bench import Bench
from benchmarks.processes import Figures, Job, command, fresh, peak_memory, timed
from benchmarks.report import Table, Target, at_most
from benchmarks.text import read_text

# Ten for linear growth, with room for noise and for data that outgrows the processor's caches.
LINEAR = 15
FLAT = 1.25
# The line and its text, and four bytes a character in the `csv` module's buffer.
ROW_BYTES = 8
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
    yield from long_rows(bench)


def long_rows(bench: Bench) -> Iterator[Table | Target]:
    """A row is held whole, so memory is flat in the number of rows, and linear in the longest."""
    rows = []
    for name, suffix, length, row_length, key in [
        ("One text, plain", "txt", 2_000_000, None, "text"),
        ("One text, CSV", "csv", 2_000_000, None, "text"),
        ("One text, JSON Lines", "jsonl", 2_000_000, None, "text"),
        ("One unused field, JSON Lines", "jsonl", 6_000_000, None, "unused"),
        ("Rows of 200,000, CSV", "csv", 5_000_000, 200_000, "text"),
        ("Rows of 200,000, Parquet", "parquet", 5_000_000, 200_000, "text"),
    ]:
        length, jobs = bench.size(length), {}
        for n in (1, 10):
            text, path = text_of(bench, n * length), bench.work / f"long-{n}.{suffix}"
            step = row_length or len(text)
            write_texts(path, key, [text[i : i + step] for i in range(0, len(text), step)])
            column = () if suffix == "txt" else ("--text-column", "text")
            jobs[path] = partial(command, "tag", path, "--to", "csv", *column)
        one, ten = bench.race(jobs, rounds=3).values()
        for path in jobs:
            path.unlink()
        rows.append([name, length, one["seconds"], ten["seconds"], one["memory"], ten["memory"]])
        yield at_most(LINEAR, f"{name}: growth of time", ten["seconds"] / one["seconds"])
        if row_length or suffix == "txt":
            yield at_most(FLAT, f"{name}: growth of memory", ten["memory"] / one["memory"])
        else:
            held = (ten["memory"] - rows[0][-1]) * 1e6 / (10 * length)
            yield at_most(
                ROW_BYTES, f"{name}: bytes a character, beyond the plain text's peak", held
            )
    yield Table("Long rows, to CSV", COLUMNS, rows, "Length is in characters, of all the rows.")


def write_texts(path: Path, key: str, texts: list[str]) -> None:
    if path.suffix == ".parquet":  # with a page for each row, since a page is unpacked whole
        parquet.write_table(pa.table({key: texts}), path, write_batch_size=1)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows(zip([key, *texts]))
        elif path.suffix == ".jsonl":
            file.writelines(json.dumps({"text": "Go.", key: text}) + "\n" for text in texts)
        else:
            file.writelines(texts)


def text_of(bench: Bench, length: int) -> str:
    text = " ".join(bench.text.read_text(encoding="utf-8").split()) + " "
    return (text * (1 + length // len(text)))[:length]


def one_line(source: str, bench: Bench, length: int) -> Job:
    return partial(command, "tag", "--from", source, stdin=[text_of(bench, length).encode()])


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
