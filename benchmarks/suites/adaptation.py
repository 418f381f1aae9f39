"""A model of four EWT genres learns a little of the fifth."""

import re
from collections.abc import Iterator
from itertools import compress

from benchmarks.bench import Bench, Task
from benchmarks.report import Table, Target, at_least
from benchmarks.systems import Sentences
from fasttag import PerceptronTagger

GENRES = ["answers", "email", "newsgroup", "reviews", "weblog"]
N_SENTENCES = 300
HEADINGS = ["Before", "After", "Gain", "Others before", "Others after", "Others' gain"]
NOTE = (
    "UPOS accuracy on EWT test. The model is trained on the other genres, and then `partial_fit` "
    f"sees up to {N_SENTENCES} training sentences of this one, evenly spaced."
)


def run(bench: Bench) -> Iterator[Table | Target]:
    rows = []
    for genre in GENRES:
        (X, y), others = split(bench, "train", genre)
        tests = split(bench, "test", genre)
        tagger = PerceptronTagger().fit(*others)
        same_before, others_before = (100 * tagger.score(*test) for test in tests)
        spaced = slice(0, None, max(1, len(X) // N_SENTENCES))
        tagger.partial_fit(X[spaced][:N_SENTENCES], y[spaced][:N_SENTENCES])
        same, others = (100 * tagger.score(*test) for test in tests)
        gain = same - same_before
        rows.append([genre, same_before, same, gain, others_before, others, others - others_before])
        yield at_least(0.01, f"Points gained on {genre}", gain)
    columns = {heading: "+.2f" if "gain" in heading.lower() else ".2f" for heading in HEADINGS}
    yield Table("Adaptation", {"Genre": "", **columns}, rows, NOTE)


def split(bench: Bench, part: str, genre: str) -> list[tuple[Sentences, Sentences]]:
    """The genre's tokens and tags, and then the others'. A sentence's id starts with its genre."""
    text = bench.files("English")[part].read_text(encoding="utf-8")
    is_own = [name == genre for name in re.findall(r"^# sent_id = ([a-z]+)", text, re.MULTILINE)]
    X, y, _ = bench.examples(Task("English"), part)
    masks = is_own, [not flag for flag in is_own]
    return [(list(compress(X, mask)), list(compress(y, mask))) for mask in masks]
