"""Two small corpora: English-like sentences from a toy grammar, and seeded noise."""

import random
from dataclasses import dataclass

import pytest

from fasttag import CRFTagger, LogLinearTagger, PerceptronTagger, Template

# Nouns and verbs share their spellings, so that only context can tell them apart.
STEMS = ["duck", "watch", "bark", "train", "paint", "fish", "cook", "guard", "plant", "drink"]
ADJECTIVES = ["old", "quiet", "green", "famous", "hungry", "careful"]
NAMES = ["Ada", "Bruno", "Chen", "Dara"]

LAYERS = {"one layer": None, "two layers": ("upos", "xpos"), "feats": ("upos", "feats")}
NOISE_LABELS = {
    None: ["A", "B", "C"],
    ("upos", "xpos"): [("A", "x"), ("A", "y"), ("B", "y"), ("B", "z")],
    ("upos", "feats"): [("A", "P=1|Q=1"), ("A", "P=1|Q=2"), ("B", "Q=2"), ("B", "_")],
}
NOISE_WORDS = ["ab", "Ab", "ba", "bb", "cab", "c"]
NOISE_TEMPLATES = [
    Template(),
    Template(("word", 0)),
    Template(("suffix1", -1)),
    Template(("lower", 0), ("shape", 1)),
]


def noun_phrase(rng, is_plural):
    if not is_plural and rng.random() < 0.2:
        return [(rng.choice(NAMES), "PROPN", "NNP")]
    words = [("the" if is_plural else rng.choice(["the", "a"]), "DET", "DT")]
    if rng.random() < 0.4:
        words.append((rng.choice(ADJECTIVES), "ADJ", "JJ"))
    return [*words, (rng.choice(STEMS) + "s" * is_plural, "NOUN", "NNS" if is_plural else "NN")]


def sentence(rng):
    is_plural = rng.random() < 0.5
    words = noun_phrase(rng, is_plural)
    words.append((rng.choice(STEMS) + "s" * (not is_plural), "VERB", "VBP" if is_plural else "VBZ"))
    if rng.random() < 0.6:
        words += noun_phrase(rng, rng.random() < 0.5)
    return [*words, (".", "PUNCT", ".")]


class Treebank:
    def __init__(self, seed, size):
        rng = random.Random(seed)
        sentences = [sentence(rng) for _ in range(size)]
        self.X, self.upos, self.xpos = ([[w[i] for w in s] for s in sentences] for i in range(3))
        self.both = [[word[1:] for word in s] for s in sentences]


@dataclass
class Noise:
    """Random labels, which leave a model unsure enough for every path to matter."""

    options: dict
    labels: list
    has_words: bool

    def tokens(self, rng, length):
        words = rng.choices(NOISE_WORDS, k=length)
        if self.has_words:
            return words
        return [{"word": word, "real": rng.uniform(-1, 1), "bias": 1} for word in words]

    def corpus(self, size=25):
        rng = random.Random(0)
        X = [self.tokens(rng, rng.randint(1, 6)) for _ in range(size)]
        return X, [rng.choices(self.labels, k=len(tokens)) for tokens in X]


@pytest.fixture(scope="session")
def train():
    return Treebank(seed=0, size=120)


@pytest.fixture(scope="session")
def dev():
    return Treebank(seed=1, size=40)


@pytest.fixture(scope="session", params=[PerceptronTagger, LogLinearTagger, CRFTagger])
def tagger_class(request):
    return request.param


@pytest.fixture(scope="session")
def tagger(tagger_class, train, dev):
    """With default options. Tests share it, so none may change it."""
    return tagger_class().fit(train.X, train.upos, dev.X, dev.upos)


@pytest.fixture(scope="session")
def layered(tagger_class, train, dev):
    return tagger_class(layers=("upos", "xpos")).fit(train.X, train.both, dev.X, dev.both)


@pytest.fixture(
    scope="session",
    params=[(o, name, x) for o in (1, 2) for name in LAYERS for x in ("words", "features")],
    ids=lambda case: "order {}, {}, {}".format(*case),
)
def noise(request):
    order, name, tokens = request.param
    options = {"order": order, "layers": LAYERS[name], "pruning": False}
    options["templates"] = NOISE_TEMPLATES if tokens == "words" else None
    return Noise(options, NOISE_LABELS[LAYERS[name]], tokens == "words")
