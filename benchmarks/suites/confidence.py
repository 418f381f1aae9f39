"""The probability of each predicted UPOS tag, beside CRFsuite's marginals."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import fasttag
from benchmarks.bench import Bench, Task
from benchmarks.report import Table, Target, at_least
from benchmarks.systems import CRFSUITE, PERCEPTRON, Predict, crfsuite_features, load_bundled

NOTE = "`predict_confidence`, and CRFsuite's `tag` and `marginal`, features included."


def run(bench: Bench) -> Iterator[Table | Target]:
    task = Task("English")
    bench.train(task, [PERCEPTRON, CRFSUITE])
    jobs = {
        PERCEPTRON.name: bench.first_pass(partial(load_fasttag, bench.model(PERCEPTRON, task))),
        "fasttag bundled": bench.first_pass(partial(load_bundled, "upos", "predict_confidence")),
        CRFSUITE.name: bench.first_pass(partial(load_crfsuite, bench.model(CRFSUITE, task))),
    }
    rate = {name: its["rate"] for name, its in bench.race(jobs, rounds=3).items()}
    rows = [[name, rate[name], rate[name] / rate[CRFSUITE.name]] for name in rate]
    yield Table("Confidence", {"Tagger": "", "Tokens/s": ",.0f", "× CRFsuite": ".1f"}, rows, NOTE)
    yield from (at_least(5, f"Rate, {name} ÷ CRFsuite", ratio) for name, _, ratio in rows[:-1])


def load_fasttag(path: Path) -> Predict:
    return fasttag.load(path).predict_confidence


def load_crfsuite(path: Path) -> Predict:
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return lambda sentences: [
        [tagger.marginal(tag, i) for i, tag in enumerate(tagger.tag(crfsuite_features(tokens)))]
        for tokens in sentences
    ]
