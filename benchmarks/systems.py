"""fasttag and its peers behind one interface. Each imports its library only when it is used."""

import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import fasttag

Sentences = list[list[Any]]
Predict = Callable[[Sentences], Sentences]


class Examples(NamedTuple):
    tokens: Sentences
    labels: Sentences
    layers: str | tuple[str, ...]


@dataclass(frozen=True)
class System:
    name: str

    is_peer = True

    def prepare(self, sentences: Sentences) -> Sentences:
        """The part of the work that is not timed."""
        return sentences

    def train(self, train: Examples, dev: Examples | None, path: Path) -> dict[str, float] | None:
        """Save a model. May return figures of its own."""
        raise NotImplementedError

    def load(self, path: Path) -> Predict:
        raise NotImplementedError


@dataclass(frozen=True)
class Fasttag(System):
    estimator: str = "PerceptronTagger"
    seed: int = 0

    is_peer = False

    def train(self, train: Examples, dev: Examples | None, path: Path) -> None:
        tagger = getattr(fasttag, self.estimator)(layers=train.layers, random_state=self.seed)
        held_out = (dev.tokens, dev.labels) if dev else ()
        tagger.fit(train.tokens, train.labels, *held_out).save(path)

    def load(self, path: Path) -> Predict:
        return fasttag.load(path).predict


@dataclass(frozen=True)
class Crfsuite(System):
    algorithm: str
    options: tuple[tuple[str, float], ...]

    def train(self, train: Examples, dev: Examples | None, path: Path) -> None:
        import pycrfsuite

        trainer = pycrfsuite.Trainer(self.algorithm, dict(self.options), verbose=False)
        for tokens, labels in zip(train.tokens, train.labels, strict=True):
            trainer.append(crfsuite_features(tokens), list(map(str, labels)))
        trainer.train(str(path))

    def load(self, path: Path) -> Predict:
        import pycrfsuite

        tagger = pycrfsuite.Tagger()
        tagger.open(str(path))
        return lambda sentences: [tagger.tag(crfsuite_features(tokens)) for tokens in sentences]


class Rustling(System):
    def train(self, train: Examples, dev: Examples | None, path: Path) -> None:
        from rustling.perceptron_pos_tagger import AveragedPerceptron

        tagger = AveragedPerceptron(random_seed=0)
        tagger.fit(train.tokens, train.labels)
        tagger.save(path)

    def load(self, path: Path) -> Predict:
        from rustling.perceptron_pos_tagger import AveragedPerceptron

        tagger = AveragedPerceptron()
        tagger.load(path)
        return tagger.predict


class Nltk(System):
    def train(self, train: Examples, dev: Examples | None, path: Path) -> None:
        from nltk.tag import PerceptronTagger

        random.seed(0)
        tagger = PerceptronTagger(load=False)
        tagger.train(list(map(list, map(zip, train.tokens, train.labels))))
        path.write_text(json.dumps(tagger.encode_json_obj()))

    def load(self, path: Path) -> Predict:
        from nltk.tag import PerceptronTagger

        tagger = PerceptronTagger.decode_json_obj(json.loads(path.read_text()))
        return lambda sentences: [[tag for _, tag in tagger.tag(tokens)] for tokens in sentences]


PERCEPTRON = Fasttag("fasttag perceptron")
LOG_LINEAR = Fasttag("fasttag log-linear", "LogLinearTagger")
CRFSUITE = Crfsuite("CRFsuite perceptron", "ap", (("max_iterations", 10),))
CRFSUITE_LBFGS = Crfsuite("CRFsuite L-BFGS", "lbfgs", (("max_iterations", 100), ("c2", 0.1)))
RUSTLING = Rustling("rustling")
NLTK = Nltk("NLTK perceptron")


def load_bundled(layer: str | tuple[str, ...], method: str = "predict") -> Predict:
    """A later stage is loaded when it is first asked for, so it is asked for here."""
    tagger = fasttag.load_bundled("en")
    tagger.predict([["Load"]], layer=layer)
    return partial(getattr(tagger, method), layer=layer)


def load_crfsuite_alone(path: Path) -> Predict:
    """For sentences that `as_item_sequences` has prepared."""
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return lambda sentences: list(map(tagger.tag, sentences))


def as_item_sequences(sentences: Sentences) -> list[Any]:
    from pycrfsuite import ItemSequence

    return [ItemSequence(crfsuite_features(tokens)) for tokens in sentences]


def crfsuite_features(tokens: list[str]) -> list[list[str]]:
    """The word, its affixes to 5, shapes ±1, words ±2, neighbours' endings and word bigrams."""
    padding = [("<s>", "<s>", [])] * 2
    lower, shape, spelled = zip(*padding, *map(_describe, tokens), *padding, strict=True)
    return [
        [
            *spelled[i],
            f"lower-2={lower[i - 2]}",
            f"lower-1={lower[i - 1]}",
            f"lower+1={lower[i + 1]}",
            f"lower+2={lower[i + 2]}",
            f"shape-1={shape[i - 1]}",
            f"shape+1={shape[i + 1]}",
            f"end-1={lower[i - 1][-3:]}",
            f"end+1={lower[i + 1][-3:]}",
            f"pair-1={lower[i - 1]} {lower[i]}",
            f"pair+1={lower[i]} {lower[i + 1]}",
        ]
        for i in range(2, len(tokens) + 2)
    ]


@cache
def _describe(word: str) -> tuple[str, str, list[str]]:
    """Lower case, shape and the word's own features: once for each word, to be fair to the peer."""
    lower = re.sub(r"\d", "0", word.lower())
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    shape = re.sub(r"(.)\1+", r"\1", "".join(kinds))
    spelled = ["bias=", f"word={word}", f"lower={lower}", f"shape={shape}"]
    for n in range(1, min(len(lower), 5) + 1):
        spelled += f"prefix{n}={lower[:n]}", f"suffix{n}={lower[-n:]}"
    return lower, shape, spelled
