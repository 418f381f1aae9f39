"""The calls that users make, on raw English beside litsea, and on token lists beside rustling."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import fasttag
from benchmarks.bench import Bench, Task
from benchmarks.litsea_peer import load_litsea, train_litsea
from benchmarks.processes import Figures, Job, fresh, peak_memory, python
from benchmarks.report import Table, Target, at_least, at_most
from benchmarks.systems import PERCEPTRON, RUSTLING, load_bundled
from benchmarks.text import SENTENCES_IN_A_PARAGRAPH, as_paragraphs, as_sentences

Program = Callable[[list[str]], Any]

FIVE = ("upos", "lemma", "feats", "np", "ner")
EVERY = (*FIVE, "xpos")
TABLE = "`tag_table` with UPOS, lemmas, features, phrases and names"
WITH_VALUES = "The same with values too"
TWO_THREADS = "The first `tag_table` on two threads"
N_DISTINCT_WORDS = 300_000
NOTE = (
    "The first pass of a freshly loaded model over all of the text, with its stages open: the "
    "median of nine processes. A paragraph is five sentences. litsea is trained on EWT with its "
    "fast features; it gives tags alone, and finds no sentences."
)


def tags(texts: list[str]) -> None:
    for text in texts:
        fasttag.tag_text(text)


def readme(texts: list[str]) -> None:
    """Run the README's example, without printing."""
    for text in texts:
        for sentence in fasttag.tag_text(text):
            [(token.text, token.tag, token.lemma) for token in sentence]
            [phrase.text for phrase in sentence.noun_phrases]


def reading(texts: list[str]) -> None:
    for text in texts:
        for sentence in fasttag.tag_text(text):
            [(token.tag, token.lemma, token.feats) for token in sentence]
            [phrase.text for phrase in sentence.noun_phrases]


def streamed(texts: list[str], lang: str = "en") -> None:
    for _ in fasttag.tag_texts(texts, lang=lang):
        pass


def table(texts: list[str], **options: Any) -> None:
    from fasttag.integrations.arrow import tag_table

    tag_table(texts, **options)


# Each with how the text is divided, and its target in times litsea's rate.
PROGRAMS: dict[str, tuple[Program, Any, float | None]] = {
    "`tag_text` for each paragraph": (tags, as_paragraphs, 4),
    "The README's example, for each paragraph": (readme, as_paragraphs, 1.7),
    "That, for each sentence": (readme, as_sentences, 1.3),
    "Reading tags, lemmas, features and noun phrases": (reading, as_paragraphs, None),
    "`tag_texts`": (streamed, as_paragraphs, None),
    '`tag_texts` with `lang="auto"`': (partial(streamed, lang="auto"), as_paragraphs, None),
    TABLE: (partial(table, layers=FIVE), as_paragraphs, 2.3),
    WITH_VALUES: (partial(table, layers=(*FIVE, "value")), as_paragraphs, None),
    TWO_THREADS: (partial(table, layers=FIVE, n_jobs=2), as_paragraphs, None),
}


def run(bench: Bench) -> Iterator[Table | Target]:
    yield from raw_text(bench)
    yield from token_lists(bench)
    peak = fresh(peak_with_every_layer, bench.text)
    yield at_most(200, "Peak MB of a process that reads every layer of the text", peak)
    memory = fresh(cache_memory, bench.size(N_DISTINCT_WORDS))
    yield at_most(150, f"MB of caches, every layer of {N_DISTINCT_WORDS:,} distinct words", memory)


def raw_text(bench: Bench) -> Iterator[Table | Target]:
    litsea = partial(load_litsea, train_litsea(bench))
    jobs = {
        **{cut: bench.first_pass(litsea, None, cut) for cut in (as_paragraphs, as_sentences)},
        **{
            name: bench.first_pass(partial(opened, program), None, cut)
            for name, (program, cut, _) in PROGRAMS.items()
        },
    }
    rate = {key: its["rate"] for key, its in bench.race(jobs, rounds=9).items()}
    rows = [[name, rate[name], rate[name] / rate[cut]] for name, (_, cut, _) in PROGRAMS.items()]
    rows += [["litsea, for each paragraph", rate[as_paragraphs], 1]]
    rows += [["litsea, for each sentence", rate[as_sentences], 1]]
    yield Table("Raw text", {"Program": "", "Tokens/s": ",.0f", "× litsea": ".2f"}, rows, NOTE)
    for name, (_, cut, goal) in PROGRAMS.items():
        if goal:
            yield at_least(goal, f"{name} ÷ litsea", rate[name] / rate[cut])
    yield at_least(1.7, "`tag_table`, two threads ÷ one", rate[TWO_THREADS] / rate[TABLE])
    yield at_most(1.1, "`tag_table`, time with values ÷ without", rate[TABLE] / rate[WITH_VALUES])


def token_lists(bench: Bench) -> Iterator[Table | Target]:
    task = Task("English")
    bench.train(task, [PERCEPTRON, RUSTLING])
    start = "import sys; sys.path[:0] = sys.argv[1:]; import fasttag; fasttag.tag_text('Go on.')"
    jobs: dict[str, Job] = {
        "perceptron": bench.tagging(PERCEPTRON, task),
        "bundled": bench.first_pass(partial(load_bundled, "upos")),
    }
    starts = {"now": partial(python, start)}
    if bench.baseline:
        jobs |= {f"{name}, baseline": partial(run_in, bench.baseline, jobs[name]) for name in jobs}
        starts["then"] = partial(python, start, bench.baseline)
    jobs["rustling"] = bench.tagging(RUSTLING, task)
    rate = {key: its["rate"] for key, its in bench.race(jobs, rounds=9).items()}
    rows = [[key, rate[key], rate[key] / rate["rustling"]] for key in rate]
    yield Table("Token lists", {"Tagger": "", "Tokens/s": ",.0f", "× rustling": ".1f"}, rows)
    for name in ("perceptron", "bundled"):
        yield at_least(22, f"Token lists, {name} ÷ rustling", rate[name] / rate["rustling"])
        if bench.baseline:
            gain = rate[name] / rate[f"{name}, baseline"]
            yield at_least(1, f"Token lists, {name} ÷ baseline", gain)
    if bench.baseline:
        now, then = (its["seconds"] for its in bench.race(starts, rounds=21).values())
        yield at_most(1, "Start-up time ÷ baseline", now / then)


def opened(program: Program) -> Program:
    program(["Load it.", "Und lade auch die Erkennung der Sprachen."])
    return program


def run_in(folder: Path, job: Job) -> Figures:
    """Run a job whose new process imports fasttag from another folder."""
    sys.path.insert(0, str(folder))
    try:
        return job()
    finally:
        del sys.path[0]


def peak_with_every_layer(text: Path) -> float:
    """Return the peak MB, with the text read a paragraph at a time."""
    with text.open(encoding="utf-8") as lines:
        while sentences := [*map(str.split, islice(lines, SENTENCES_IN_A_PARAGRAPH))]:
            doc = fasttag.tag_text(as_paragraphs(sentences)[0])
            for layer in EVERY:
                doc.column(layer)
    return peak_memory()


def cache_memory(n_words: int) -> float:
    """Return the MB by which so many distinct words raise the peak, with the stages open."""
    letters = str.maketrans("0123456789", "aeinorstul")

    def tag(numbers: range) -> None:
        words = (f"{str(7919 * i).translate(letters)}{' ,.'[i % 3]}" for i in numbers)
        doc = fasttag.tag_text(" the ".join(words))
        for layer in EVERY:
            doc.column(layer)

    tag(range(1))
    before = peak_memory()
    for first in range(0, n_words, 100):
        tag(range(first, first + 100))
    return peak_memory() - before
