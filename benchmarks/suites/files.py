"""The command on users' files, beside the same words as plain text."""

import csv
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from benchmarks.bench import Bench
from benchmarks.processes import command
from benchmarks.report import Table, Target, at_least
from benchmarks.text import as_paragraphs, read_text

N_COPIES, PARAGRAPHS_IN_A_FILE = 8, 100
TABLE = ("--text-column", "text", "--id-column", "id")
COLUMNS = {"From": "", "To": "", "Tokens/s": ",.0f", "% of the plain file": ".0f", "Peak MB": ".0f"}


def run(bench: Bench) -> Iterator[Table | Target]:
    sentences = read_text(bench.text) * bench.size(N_COPIES)
    n_tokens, folder = sum(map(len, sentences)), bench.work / "files"
    write_inputs(folder, sentences)
    raw = [("text.txt", format) for format in ("tsv", "csv", "parquet", "vrt")]
    raw += [("texts.csv", "csv"), ("texts.jsonl", "csv"), ("texts.parquet", "parquet")]
    cut = [("tokens.txt", "tsv"), ("treebank.conllu", "conllu")]

    rows = []
    for goal, pairs in [(70, [*raw, ("folder", "vrt")]), (50, cut)]:
        jobs = {
            (name, to): partial(command, "tag", folder / name, "--to", to, *options_for(name))
            for name, to in pairs
        }
        figures = bench.race(jobs, rounds=3)
        for pair, its in figures.items():
            share = 100 * figures[pairs[0]]["seconds"] / its["seconds"]
            rows.append([*pair, n_tokens / its["seconds"], share, its["memory"]])
            yield at_least(goal, "{} to {}, % of the plain file".format(*pair), share)
    note = f"UPOS, for the text repeated to {n_tokens:,} tokens. Start-up is included."
    yield Table("`fasttag tag`, by format", COLUMNS, rows, note)


def options_for(name: str) -> tuple[str, ...]:
    source = ("--from", "tokens") if name == "tokens.txt" else TABLE * name.startswith("texts.")
    return *source, "--layers", "upos"


def write_inputs(folder: Path, sentences: list[list[str]]) -> None:
    def write(name: str, parts: Iterator[str]) -> None:
        with (folder / name).open("w", encoding="utf-8") as file:
            file.writelines(parts)

    texts = as_paragraphs(sentences)
    (folder / "folder").mkdir(parents=True, exist_ok=True)
    write("text.txt", (f"{text}\n\n" for text in texts))
    for first in range(0, len(texts), PARAGRAPHS_IN_A_FILE):
        part = texts[first : first + PARAGRAPHS_IN_A_FILE]
        write(f"folder/{first}.txt", (f"{text}\n\n" for text in part))
    write("texts.jsonl", (json.dumps({"id": i, "text": t}) + "\n" for i, t in enumerate(texts)))
    with (folder / "texts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    table = pa.table({"id": range(len(texts)), "text": texts})
    parquet.write_table(table, folder / "texts.parquet")
    write("tokens.txt", (" ".join(words) + "\n" for words in sentences))
    write("treebank.conllu", map(as_conllu, sentences))


def as_conllu(words: list[str]) -> str:
    rows = (f"{i}\t{word}\t_\t_\t_\t_\t0\tdep\t_\t_\n" for i, word in enumerate(words, 1))
    return f"# text = {' '.join(words)}\n{''.join(rows)}\n"
