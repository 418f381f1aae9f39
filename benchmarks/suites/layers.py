"""Lemmas, features and noun phrases: their accuracy, and what they cost."""

from collections.abc import Iterator
from functools import partial

import fasttag
from benchmarks.bench import Bench, Task
from benchmarks.processes import command
from benchmarks.report import Table, Target, at_least
from benchmarks.suites.arrow import as_column, load_arrow
from benchmarks.systems import RUSTLING, Predict, Sentences, load_bundled

EVERY_LAYER = ("upos", "xpos", "feats", "lemma", "np")
LEMMA_GOALS = {"English": 97.8, "French": 98.5, "Turkish": 91.6, "Portuguese": 98.2}
CODES = {"English": "en", "French": "fr", "Turkish": "tr", "Portuguese": "pt"}
COLUMNS = dict.fromkeys(["Lemmas", "simplemma", "Features", "Noun phrases, F1"], ".2f")
NOTE = (
    "Gold tokens and predicted tags. English is the bundled model; the others are from `fasttag "
    "train --layers upos,feats`. A gold lemma of `_` counts as right."
)


def run(bench: Bench) -> Iterator[Table | Target]:
    yield from accuracies(bench)
    yield from rates(bench)


def accuracies(bench: Bench) -> Iterator[Table | Target]:
    rows = []
    for language, goal in LEMMA_GOALS.items():
        files, tagger = bench.files(language), fasttag.load_bundled("en")
        if language != "English":
            model = bench.work / f"{language}_pipeline.model"
            options = "--layers", "upos,feats", "--no-segmenter", "-q", "-o", model
            command("train", files["train"], "--dev", files["dev"], *options)
            tagger = fasttag.load(model)
        gold = fasttag.read_corpus(files["test"], layers=("lemma", "feats", "np"))
        ours = fasttag.evaluate(gold, tagger).layers
        peer = fasttag.evaluate(gold, load_simplemma(CODES[language])(gold.tokens), layer="lemma")
        scores = ours["lemma"]["accuracy"], peer.accuracy, ours["feats"]["accuracy"]
        rows.append([language, *(100 * x for x in (*scores, ours["np"]["spans"]["f1"]))])
        yield at_least(goal, f"{language} lemmas", rows[-1][1])
    yield at_least(96.7, "English features", rows[0][3])
    yield at_least(94.0, "English noun phrases", rows[0][4])
    yield Table("Later layers", {"Test set": "", **COLUMNS}, rows, NOTE)


def rates(bench: Bench) -> Iterator[Table | Target]:
    bench.train(task := Task("English"), [RUSTLING])
    in_arrow = partial(bench.first_pass, prepare=partial(as_column, list))
    jobs = {
        "Tags": bench.first_pass(partial(load_bundled, "upos")),
        "Tags and lemmas": bench.first_pass(partial(load_bundled, ("upos", "lemma"))),
        "Every layer": bench.first_pass(partial(load_bundled, EVERY_LAYER)),
        "Every layer, in Arrow": in_arrow(partial(load_arrow, 1, EVERY_LAYER)),
        "simplemma": bench.first_pass(partial(load_simplemma, "en")),
        RUSTLING.name: bench.tagging(RUSTLING, task),
    }
    rate = {name: its["rate"] for name, its in bench.race(jobs).items()}
    rows = [[k, rate[k], 100 * rate[k] / rate["Tags"], rate[k] / rate[RUSTLING.name]] for k in rate]
    columns = {"Layers": "", "Tokens/s": ",.0f", "% of tags alone": ".0f", "× rustling": ".1f"}
    yield Table("The bundled model's layers", columns, rows, "Lists of tokens, first pass.")
    yield at_least(70, "Tags and lemmas, % of tags alone", rows[1][2])
    yield at_least(9, "Tags and lemmas ÷ rustling", rows[1][3])
    yield at_least(35, "Every layer, % of tags alone", rows[2][2])


def load_simplemma(code: str) -> Predict:
    from simplemma import Lemmatizer

    lemmatize = Lemmatizer().lemmatize
    lemmatize("load", code)

    def lemmas(sentences: Sentences) -> Sentences:
        return [[lemmatize(word, code) for word in words] for words in sentences]

    return lemmas
