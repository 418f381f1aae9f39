"""The command on much data: speed on one core and two, and memory that stays flat."""

from collections.abc import Iterator
from functools import partial
from itertools import repeat
from math import ceil

from benchmarks.bench import Bench, Task
from benchmarks.processes import command
from benchmarks.report import Table, Target, at_least, at_most
from benchmarks.systems import PERCEPTRON, RUSTLING

TO_TSV = ("tag", "--from", "tokens", "--to", "tsv")
EVERY_LAYER = ("tag", "--layers", "upos,xpos,feats,lemma,np", "--to", "tsv")
FILE_TOKENS, PIPE_TOKENS, DISTINCT_TOKENS = 20_000_000, 100_000_000, 10_000_000


def run(bench: Bench) -> Iterator[Table | Target]:
    yield from large_file(bench)
    yield from flat_memory(bench)


def large_file(bench: Bench) -> Iterator[Table | Target]:
    task = Task("English")
    bench.train(task, [PERCEPTRON, RUSTLING])
    copies, n_tokens = repeated_text(bench, FILE_TOKENS)
    file = bench.work / "large.txt"
    file.write_bytes(b"".join(copies))
    models = {"perceptron": ("-m", bench.model(PERCEPTRON, task)), "bundled": ()}
    jobs = {
        (name, n_threads): partial(command, *TO_TSV, *model, "-j", n_threads, file)
        for name, model in models.items()
        for n_threads in (1, 2)
    }
    figures = bench.race({**jobs, RUSTLING: bench.tagging(RUSTLING, task)}, rounds=3)
    file.unlink()

    peer = figures.pop(RUSTLING)["rate"]
    rate = {key: n_tokens / its["seconds"] for key, its in figures.items()}
    yield Table(
        "`fasttag tag`, from a token file to TSV",
        {"Model": "", "-j": "d", "Tokens/s": ",.0f", "× rustling": ".1f", "Peak MB": ".0f"},
        [[*key, rate[key], rate[key] / peer, figures[key]["memory"]] for key in rate],
        f"The text is repeated to {n_tokens:,} tokens. Start-up is included and the output is "
        f"discarded. rustling tags {peer:,.0f} tokens a second, on lists.",
    )
    for name in models:
        yield at_least(10, f"Rate, {name} model ÷ rustling", rate[name, 1] / peer)
        yield at_least(1.7, f"Rate, {name} model, -j 2 ÷ -j 1", rate[name, 2] / rate[name, 1])


def flat_memory(bench: Bench) -> Iterator[Table | Target]:
    rows = []
    for name, source, size, options in [
        ("The text, repeated", repeated_text, PIPE_TOKENS, TO_TSV),
        ("The same as raw text, every layer", repeated_text, PIPE_TOKENS, EVERY_LAYER),
        ("Distinct tokens", distinct_tokens, DISTINCT_TOKENS, TO_TSV),
    ]:
        for lines, n_tokens in (source(bench, size // 10), source(bench, size)):
            figures = command(*options, stdin=lines)
            rows.append([name, n_tokens, figures["seconds"], figures["memory"]])
        yield at_most(300, f"{name}: peak MB", rows[-1][-1])
        yield at_most(1.1, f"{name}: peak ÷ the peak on a tenth", rows[-1][-1] / rows[-2][-1])
    columns = {"Input": "", "Tokens": ",d", "Seconds": ".1f", "Peak MB": ".0f"}
    yield Table("The bundled model, through a pipe", columns, rows)


def repeated_text(bench: Bench, size: int) -> tuple[Iterator[bytes], int]:
    text = bench.text.read_bytes().strip() + b"\n"
    n_tokens = len(text.split())
    n_copies = ceil(bench.size(size) / n_tokens)
    return repeat(text, n_copies), n_copies * n_tokens


def distinct_tokens(bench: Bench, size: int) -> tuple[Iterator[bytes], int]:
    """Numbers, spelled in letters: taggers read all digits as one."""
    line, letters = b"%x " * 19 + b"%x\n", bytes.maketrans(b"0123456789", b"ghilmnorst")
    starts = range(0, bench.size(size), 20)
    return ((line % (*range(i, i + 20),)).translate(letters) for i in starts), 20 * len(starts)
