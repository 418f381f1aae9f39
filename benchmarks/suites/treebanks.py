"""What `fasttag install` does, on every treebank at hand but English."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.processes import fresh, peak_memory, timed
from benchmarks.report import Table
from fasttag._formats.conllu import read_conllu
from fasttag._formats.sentence import Sentence
from fasttag._languages.installing import raw_scores
from fasttag._taggers.interface import pipeline_of
from fasttag._training.progress import TrainingProgress
from fasttag._training.treebank import train_on_treebank

SCORES = {
    "words": "Words",
    "sentences": "Sentences",
    "upos": "UPOS",
    "feats": "Features",
    "lemma": "Lemmas",
    "np": "Noun phrases",
}
NOTE = "F1 from the raw test text. A treebank with a star is trained on its dev set alone."


def run(bench: Bench) -> Iterator[Table]:
    folders = [path for path in bench.treebanks.glob("UD_*") if "English" not in path.name]
    rows = [fresh(measure, folder) for folder in sorted(folders)]
    columns = {"Treebank": "", **dict.fromkeys(SCORES.values(), ".2f"), "Seconds": ".0f"}
    yield Table("Installed languages", columns | {"Peak MB": ".0f"}, rows, NOTE)


def read(paths: list[Path]) -> Iterator[Sentence]:
    return (sentence for path in paths for sentence in read_conllu(path))


def measure(folder: Path) -> list[object]:
    train, dev, test = (sorted(folder.glob(f"*-{x}*.conllu")) for x in ("train", "dev", "test"))
    lang, quiet = test[0].name.partition("_")[0], TrainingProgress(quiet=True)
    held_out = list(read(dev)) if train else []
    (tagger, _), seconds = timed(
        train_on_treebank, lambda: read(train or dev), held_out, lang, quiet
    )
    found = raw_scores(pipeline_of(tagger), read(test))
    scores = (float(found[key].rstrip("%")) if key in found else None for key in SCORES)
    return [folder.name.removeprefix("UD_") + "\\*" * (not train), *scores, seconds, peak_memory()]
