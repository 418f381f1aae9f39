"""The data of a run, and the two measurements that most suites make: training and a first pass."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import fasttag
from benchmarks.processes import Figures, Job, Key, fresh, peak_memory, race, timed
from benchmarks.systems import Examples, Sentences, System
from benchmarks.text import as_paragraphs, read_text

TREEBANKS = {
    "English": "UD_English-EWT",
    "French": "UD_French-Sequoia",
    "Portuguese": "UD_Portuguese-Bosque",
    "Turkish": "UD_Turkish-IMST",
    "Vietnamese": "UD_Vietnamese-VTB",
    "Chinese": "UD_Chinese-GSDSimp",
}
SHORT, LONG = 10_000, 1_000_000
"""Every system in a table is timed on the same start of the text."""
QUICK_SENTENCES, QUICK_DIVISOR = 100, 200


@dataclass(frozen=True)
class Task:
    language: str
    layers: str = "upos"
    """As the command takes them: `upos,feats`."""


@dataclass
class Bench:
    treebanks: Path
    text: Path
    work: Path
    checks: Path | None = None
    names: Path | None = None
    baseline: Path | None = None
    """A folder with another build of fasttag, to time beside this one."""
    is_quick: bool = False
    _trained: dict[Path, Figures] = field(default_factory=dict)

    @classmethod
    def sampled(cls, treebanks: Path, text: Path, work: Path, *others: Path | None) -> "Bench":
        """A quick bench, on copies of the files with a few evenly spaced sentences each."""

        def copy(source: Path, target: Path, separator: bytes) -> None:
            sentences = source.read_bytes().strip().split(separator)
            sample = sentences[:: 1 + len(sentences) // QUICK_SENTENCES]
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(separator.join(sample) + separator)

        for path in treebanks.glob("UD_*/*.conllu"):
            copy(path, work / path.relative_to(treebanks), b"\n\n")
        copy(text, work / "text.txt", b"\n")
        return cls(work, work / "text.txt", work, *others, is_quick=True)

    def size(self, full_size: int) -> int:
        """Return this size, or in a quick run a small part of it."""
        return max(1, full_size // QUICK_DIVISOR) if self.is_quick else full_size

    def some(self, cases: list[Key]) -> list[Key]:
        """Return all of these cases, or in a quick run only the first."""
        return cases[:1] if self.is_quick else cases

    def files(self, language: str) -> dict[str, Path]:
        """By part: train, dev and test. A treebank with no training set trains on its dev set."""
        folder = self.treebanks / TREEBANKS[language]
        files = {path.stem.rpartition("-")[2]: path for path in folder.glob("*.conllu")}
        if "test" not in files or not files.keys() & {"train", "dev"}:
            raise FileNotFoundError(
                f"{folder} needs a test set, and a train or dev set, as .conllu"
            )
        if "train" not in files:
            files["train"] = files.pop("dev")
        return files

    def examples(self, task: Task, part: str) -> Examples | None:
        if not (path := self.files(task.language).get(part)):
            return None
        layers = tuple(task.layers.split(",")) if "," in task.layers else task.layers
        corpus = fasttag.read_corpus(path, layers=layers)
        return Examples(corpus.tokens, corpus.labels, layers)

    def model(self, system: System, task: Task) -> Path:
        return self.work / f"{task.language} {task.layers} {system.name}.model".replace(" ", "_")

    def race(self, jobs: Mapping[Key, Job], rounds: int = 5) -> dict[Key, Figures]:
        return race(jobs, self.size(rounds))

    def train(
        self, task: Task, systems: Iterable[System], rounds: int = 1
    ) -> dict[System, Figures]:
        """Train, save and score: `seconds`, `memory`, `size` and `accuracy`.

        A peer is trained once for the work folder. fasttag may have changed, so once for each run.
        """
        models = {system: self.model(system, task) for system in systems}
        for system, model in models.items():
            if system.is_peer and (saved := model.with_suffix(".json")).exists():
                self._trained[model] = json.loads(saved.read_text())
        if new := {system: model for system, model in models.items() if model not in self._trained}:
            train, dev, test = (self.examples(task, part) for part in ("train", "dev", "test"))
            jobs = {
                s: partial(fresh, _train, s, model, train, dev, test) for s, model in new.items()
            }
            for system, figures in self.race(jobs, rounds).items():
                self._trained[new[system]] = figures
                new[system].with_suffix(".json").write_text(json.dumps(figures))
        return {system: self._trained[model] for system, model in models.items()}

    def first_pass(
        self,
        load: Callable[[], Callable[[Any], Any]],
        n_tokens: int | None = LONG,
        prepare: Callable[[Sentences], Any] = list,
    ) -> Job:
        """A job that loads a tagger and tags the text: `load` seconds, `rate` and MB `added`.

        `prepare` turns the sentences into the tagger's input, and is not timed.
        """
        return partial(fresh, _first_pass, load, self.text, n_tokens, prepare)

    def raw_text_rates(
        self, loaders: Mapping[str, Callable[[], Callable[[list[str]], Any]]], n_tokens: int
    ) -> dict[str, float]:
        """Each pipeline's tokens a second, on a first pass over paragraphs."""
        jobs = {k: self.first_pass(load, n_tokens, as_paragraphs) for k, load in loaders.items()}
        return {name: its["rate"] for name, its in self.race(jobs, rounds=3).items()}

    def tagging(self, system: System, task: Task, n_tokens: int = LONG) -> Job:
        """`first_pass` for the model that `train` saved."""
        load = partial(system.load, self.model(system, task))
        return self.first_pass(load, n_tokens, system.prepare)


def accuracy(predicted: Iterable[Iterable[Any]], gold: Iterable[Iterable[Any]]) -> float:
    """In percent. Labels are compared as text, which is all that the peers can store."""
    pairs = zip(chain.from_iterable(predicted), chain.from_iterable(gold), strict=True)
    return 100 * fmean(str(one) == str(other) for one, other in pairs)


def _train(
    system: System, model: Path, train: Examples, dev: Examples | None, test: Examples
) -> Figures:
    train = train._replace(tokens=system.prepare(train.tokens))
    figures, seconds = timed(system.train, train, dev, model)
    figures = {"seconds": seconds, "memory": peak_memory(), **(figures or {})}
    predicted = system.load(model)(system.prepare(test.tokens))
    return figures | {
        "size": model.stat().st_size / 1e6,
        "accuracy": accuracy(predicted, test.labels),
    }


def _first_pass(
    load: Callable[[], Callable[[Any], Any]],
    text: Path,
    n_tokens: int | None,
    prepare: Callable[[Sentences], Any],
) -> Figures:
    sentences = read_text(text, n_tokens)
    prepared = prepare(sentences)
    memory_before = peak_memory()
    tag, load_seconds = timed(load)
    _, seconds = timed(tag, prepared)
    rate = sum(map(len, sentences)) / seconds
    return {"load": load_seconds, "rate": rate, "added": peak_memory() - memory_before}
