"""Runs the benchmark command on a tiny generated treebank. No timing is judged."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")

ROOT = Path(__file__).parents[2]
GRAMMAR = [("the a", "DET", "DT"), ("cat fish", "NOUN", "NN"), ("fish sleep", "VERB", "VB")]


def sentence(rng):
    rows = (
        f"{i}\t{rng.choice(words.split())}\t_\t{upos}\t{xpos}\t_\t0\tdep\t_\t_\n"
        for i, (words, upos, xpos) in enumerate(GRAMMAR[: rng.randint(1, 3)], 1)
    )
    return "".join(rows) + "\n"


def benchmarks(*args):
    command = [sys.executable, "-m", "benchmarks", *map(str, args)]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_suites_run_one_at_a_time_and_their_results_add_up(tmp_path):
    pytest.importorskip("pycrfsuite")
    rng, treebank = random.Random(0), tmp_path / "UD_English-EWT"
    treebank.mkdir()
    for part in ("train", "dev", "test"):
        (treebank / f"toy-{part}.conllu").write_text("".join(sentence(rng) for _ in range(40)))
    (tmp_path / "text.txt").write_text("the cat sleep\n" * 50)
    results = tmp_path / "results.json"
    options = "--treebanks", tmp_path, "--text", tmp_path / "text.txt", "--quick"
    options += "--work", tmp_path / "work", "--json", results

    printed = benchmarks("pruning", *options) + benchmarks("confidence", *options)
    assert benchmarks("--saved", *options) == printed
    assert "| UPOS | 100.00 | 100.00 | 100.00 |" in printed
    assert "| UPOS points lost | 0.00 | ≤ 0.05 | met |" in printed
    rates = json.loads(results.read_text())["confidence"]["tables"][0]["rows"]
    assert [name for name, rate, _ in rates if rate > 0] == [
        "fasttag perceptron",
        "fasttag bundled",
        "CRFsuite perceptron",
    ]
