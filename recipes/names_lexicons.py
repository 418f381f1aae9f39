"""The lexicons of the layer `ner`: what kind of name a word would be, and its cluster.

A small network predicts a word's kind from its vectors, its frequencies and the lists that have it.
Each word is scored by a network that never saw it, so the tagger learns how far the scores can be
trusted on new words. Words are listed in lower case, and so are found however they are written.
"""

from __future__ import annotations

import json
import re
import warnings
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from recipes.lexicons import Lexicon, spacy_table
from recipes.names_data import Example, spans_of
from recipes.names_lists import Lists

Floats = NDArray[np.float32]

N_WORDS = 170_000
MAX_TRUSTED = 20_000
N_CLUSTERS = 2048
N_FOLDS = 5
N_NETWORKS = 4
KINDS = ("none", "MISC", "ORG", "LOC", "first", "last", "in MISC", "in ORG", "in LOC")
SCORES = {
    "name_person": ("first", "last"),
    "name_place": ("LOC",),
    "name_organisation": ("ORG",),
    "name_other": ("MISC",),
    "name_part": ("in ORG",),
}
SCORE_BINS = (0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)
KIND_BINS = (0.45, 0.75)
UNSEEN = -21.0
_WORD = re.compile(r"[^\W\d_][\w.&']{0,19}")


class Vectors:
    """The word vectors of spaCy's en_core_web_lg, which take no account of case."""

    def __init__(self, folder: Path) -> None:
        import srsly
        from spacy.strings import hash_string

        (vocab,) = folder.glob("**/vocab")
        self.table = np.load(vocab / "vectors", mmap_mode="r")
        rows = srsly.read_msgpack(vocab / "key2row")
        words = json.loads((vocab / "strings.json").read_bytes())
        keys = {word.lower(): key for word in words if (key := hash_string(word)) in rows}
        self.rows = {word: rows[key] for word, key in keys.items()}

    def of(self, words: Iterable[str]) -> Floats:
        """Return a unit vector for each word, or zeros for a word that has none."""
        rows = np.array([self.rows.get(word.lower(), -1) for word in words], np.intp)
        vectors = self.table[rows] * (rows >= 0)[:, None]
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def network(n_units: int, n_passes: int, seed: int = 0) -> MLPClassifier:
    warnings.simplefilter("ignore", ConvergenceWarning)  # a few passes are enough
    return MLPClassifier(
        [n_units], alpha=0.03, max_iter=n_passes, learning_rate_init=0.002, random_state=seed
    )


def word_kinds(
    examples: Sequence[Example], vectors: Vectors, lists: Lists
) -> tuple[list[str], Floats]:
    """Return the words to list, and for each the probability of each of KINDS."""
    words = _words(vectors, lists)
    features = _word_features(words, vectors, lists)
    numbers = {word: i for i, word in enumerate(words)}
    counts = np.zeros((len(words), len(KINDS)))
    for (word, kind), count in _count_kinds(examples).items():
        if word in numbers:
            counts[numbers[word], KINDS.index(kind)] = count
    totals = counts.sum(axis=1, keepdims=True)
    weights = counts / np.maximum(totals, 1) * np.log2(1 + totals)
    folds = np.array([zlib.crc32(word.encode()) % N_FOLDS for word in words])
    probabilities = np.zeros(counts.shape, np.float32)
    for fold in range(N_FOLDS):
        rows, kinds = np.nonzero(weights * (folds != fold)[:, None])
        for seed in range(N_NETWORKS):
            model = network(128, 10, seed)
            model.fit(features[rows], kinds, sample_weight=weights[rows, kinds])
            probabilities[folds == fold] += model.predict_proba(features[folds == fold])
    return words, probabilities / N_NETWORKS


def lexicons(words: list[str], kinds: Floats, vectors: Vectors) -> dict[str, Lexicon]:
    """Return the tagger's lexicons, from what `word_kinds` gave."""
    others = {"name_cluster": _clusters(words, vectors), "name_capitals": _capitals(words)}
    return _binned(words, kinds) | others


def _clusters(words: list[str], vectors: Vectors) -> Lexicon:
    words = [word for word in words if word in vectors.rows]
    points = vectors.of(words)
    n_clusters = min(N_CLUSTERS, len(words))
    clusters = KMeans(n_clusters, init="random", max_iter=25, n_init=1, random_state=0)
    return dict(zip(words, clusters.fit(points[:100_000]).predict(points).tolist(), strict=True))


def _binned(words: list[str], probabilities: Floats) -> dict[str, Lexicon]:
    classes: dict[str, Any] = {
        name: np.digitize(probabilities[:, [*map(KINDS.index, kinds)]].sum(axis=1), SCORE_BINS)
        for name, kinds in SCORES.items()
    }
    sureness = np.digitize(probabilities.max(axis=1), KIND_BINS)
    kinds = zip(probabilities.argmax(axis=1), sureness, strict=True)
    classes["name_kind"] = [f"{KINDS[kind]} {level}" for kind, level in kinds]
    return {
        name: dict(zip(words, map(str, values), strict=True)) for name, values in classes.items()
    }


def _capitals(words: list[str]) -> Lexicon:
    """Return how much commoner each word is with capitals than without, as a rounded log ratio."""
    lower, title, upper = _log_frequencies(words).T
    ratios = (np.logaddexp(title, upper) - lower).round().clip(-4, 3).astype(int)
    is_seen = np.maximum.reduce([lower, title, upper]) > 0
    return dict(compress(zip(words, ratios.tolist(), strict=True), is_seen))


def _log_frequencies(words: Iterable[str]) -> Floats:
    """Return a row for each word, in lower case, title case and capitals; 0 is never seen."""
    table = spacy_table("en_lexeme_prob")
    spellings = ((word, word.title(), word.upper()) for word in words)
    return np.array([[table.get(s, UNSEEN) - UNSEEN for s in row] for row in spellings], np.float32)


def _words(vectors: Vectors, lists: Lists) -> list[str]:
    """Return the commonest words, favouring those that are capitalised or listed as names."""
    # The long public lists are full of words from other languages.
    chosen = [
        names for title, names in lists.items() if len(names) < MAX_TRUSTED or "name" in title
    ]
    listed = {word for names in chosen for name in names for word in name.lower().split()}
    words = sorted(filter(_WORD.fullmatch, vectors.rows.keys() | listed))
    ranks = (_log_frequencies(words) + np.array([0, 2, 1])).max(axis=1)
    ranks += [(word in listed) + 1.5 * (word in vectors.rows) for word in words]
    return [words[i] for i in np.argsort(-ranks, kind="stable")[:N_WORDS]]


def _word_features(words: list[str], vectors: Vectors, lists: Lists) -> Floats:
    places = defaultdict(set)
    for title, names in lists.items():
        for name in names:
            *others, last = name.lower().split()
            places[title, "last" if others else "whole"].add(last)
            places[title, "first"].update(others[:1])
            places[title, "inside"].update(others[1:])
    is_listed = np.array([[word in listed for word in words] for listed in places.values()])
    frequencies = _log_frequencies(words)
    ratios = frequencies - frequencies.max(axis=1, keepdims=True)
    parts = 5 * vectors.of(words), is_listed.T, frequencies / 6, ratios / 2
    return np.hstack(parts, dtype=np.float32)


def _count_kinds(examples: Iterable[Example]) -> Counter[tuple[str, str]]:
    """Count the kinds of the capitalised words."""
    counts: Counter[tuple[str, str]] = Counter()
    for words, tags in examples:
        kinds = ["none"] * len(words)
        for label, start, stop in spans_of(tags):
            if label == "PER":
                kinds[start:stop] = ["first"] * (stop - start - 1) + ["last"]
            else:
                kinds[start:stop] = [label if stop == start + 1 else f"in {label}"] * (stop - start)
        pairs = zip(words, kinds, strict=True)
        counts.update((word.lower(), kind) for word, kind in pairs if word[0].isupper())
    return counts
