"""Raw text in installed languages, beside the baseline, each with the model that it installs."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import fasttag
from benchmarks.bench import Bench
from benchmarks.processes import Figures
from benchmarks.report import Table, Target, at_least
from benchmarks.text import as_paragraphs

# By the treebank to install, the files of text that it is not trained on.
TEXTS = {
    "French-Sequoia": "UD_French-GSD/*.conllu",
    "Turkish-IMST": "UD_Turkish-IMST/*-[dt]e[vs]*.conllu",
}
NOTE = "The first pass, with a call of `tag_text` for each paragraph: the median of nine processes."

# It uses only public names, so that any release can run it.
SCRIPT = """
import json, sys, time, fasttag
lang, texts = json.load(sys.stdin)
fasttag.install(lang, non_commercial=True, quiet=True)  # the model is only timed
fasttag.tag_text("Oui.", lang=lang)
start = time.perf_counter()
for text in texts:
    fasttag.tag_text(text, lang=lang)
print(time.perf_counter() - start)
"""


def run(bench: Bench) -> Iterator[Table | Target]:
    if bench.baseline is None:
        return
    builds, rows = {"now": Path(fasttag.__file__).parents[1], "baseline": bench.baseline}, []
    for lang, pattern in TEXTS.items():
        sentences = fasttag.read_corpus(sorted(bench.treebanks.glob(pattern))).tokens
        task = json.dumps([lang, as_paragraphs(sentences)])
        jobs = {name: partial(first_pass, bench, name, builds[name], task) for name in builds}
        for job in jobs.values():
            job()  # which installs
        now, then = (its["seconds"] for its in bench.race(jobs, rounds=9).values())
        n_tokens = sum(map(len, sentences))
        rows.append([lang, n_tokens / now, n_tokens / then])
        yield at_least(1.5, f"Raw text, {lang} ÷ baseline", then / now)
    columns = {"Model": "", "Tokens/s": ",.0f", "Baseline": ",.0f"}
    yield Table("Installed languages", columns, rows, NOTE)


def first_pass(bench: Bench, name: str, build: Path, task: str) -> Figures:
    folders = {"FASTTAG_HOME": bench.work / f"home {name}", "FASTTAG_TREEBANKS": bench.treebanks}
    env = os.environ | {key: str(folder.resolve()) for key, folder in folders.items()}
    command = [sys.executable, "-c", SCRIPT]
    output = subprocess.check_output(command, input=task, text=True, cwd=build, env=env)
    return {"seconds": float(output)}
