"""Arrow columns, beside the same data as Python objects."""

from collections.abc import Callable, Iterator
from functools import partial

import pyarrow as pa

import fasttag
from benchmarks.bench import Bench
from benchmarks.report import Table, Target, at_least
from benchmarks.systems import Sentences, load_bundled
from benchmarks.text import as_paragraphs


def run(bench: Bench) -> Iterator[Table | Target]:
    rows = []
    for name, load_for_python, prepare in [
        ("Token lists", partial(load_bundled, "upos"), list),
        ("Texts", load_for_texts, as_paragraphs),
    ]:
        jobs = {"python": bench.first_pass(load_for_python, prepare=prepare)}
        for n in (1, 2):
            jobs[n] = bench.first_pass(partial(load_arrow, n), prepare=partial(as_column, prepare))
        objects, one, two = (its["rate"] for its in bench.race(jobs, rounds=3).values())
        rows.append([name, objects, one, two])
        yield at_least(1.2, f"{name}: rate, Arrow ÷ Python objects", one / objects)
    columns = dict.fromkeys(["Python objects", "Arrow", "Arrow, two threads"], ",.0f")
    yield Table("Tokens a second, UPOS from the bundled model", {"Column": "", **columns}, rows)


def as_column(prepare: Callable[[Sentences], list], sentences: Sentences) -> pa.Array:
    return pa.array(prepare(sentences))


def load_arrow(
    n_jobs: int, layer: str | tuple[str, ...] = "upos"
) -> Callable[[pa.Array], pa.Array]:
    from fasttag.integrations.arrow import tag_column

    tag = partial(tag_column, model=fasttag.load_bundled("en"), layer=layer, n_jobs=n_jobs)
    tag(pa.array([["Load"]]))
    return tag


def load_for_texts() -> Callable[[list[str]], list]:
    tagger = fasttag.load_bundled("en")
    return lambda texts: list(map(tagger.tag_text, texts))
