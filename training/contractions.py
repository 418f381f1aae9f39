"""Learn whether `'s` is `be` or `have`, and `'d` `would` or `have`, from the words that follow.

The treebank has few contractions, so the full forms teach too: what follows `has` may follow `'s`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from fasttag._formats.sentence import LEMMA, Sentence
from fasttag._lemmas.context import Context
from fasttag._lemmas.lemma_model import LemmaModel
from fasttag._lemmas.word_table import WordTable
from fasttag._text.batch import TokenBatch

# Each contraction's spellings, and its two lemmas.
CHOICES = [(("'s", "'S", "`s", "s"), ["be", "have"]), (("'d", "'D", "`d"), ["would", "have"])]
SKIPPED = {("ADV", "RB"), ("PART", "RB")}
N_STEPS, LEARNING_RATE, L2 = 300, 0.5, 0.3
SCALE = 16  # integer steps in one unit of log odds
MIN_CUE = 0.25

Feature = tuple[int, int] | str
"""A position and the place of its label, or the next word."""


def learn_contractions(sentences: Sequence[Sentence], model: LemmaModel) -> Context:
    words, cues = {}, defaultdict(list)
    label_weights = np.zeros((len(CHOICES), 2, len(model.labels) + 1), np.int16)
    for choice, (spellings, lemmas) in enumerate(CHOICES):
        rows = [(model.part_numbers[part], choice, -2) for part in ("AUX", "VERB")]
        words |= dict.fromkeys(spellings, rows)
        for feature, weight in _fit(list(_examples(sentences, lemmas, model))).items():
            if not isinstance(feature, str):
                label_weights[choice, feature[0], feature[1]] = round(SCALE * weight)
            elif abs(weight) >= MIN_CUE:
                cues[feature].append((0, choice, round(SCALE * weight)))
    return Context(
        WordTable.of(words),
        TokenBatch(lemmas for _, lemmas in CHOICES),
        [False, *(label in SKIPPED for label in model.labels)],
        WordTable.of(dict(sorted(cues.items()))),
        label_weights,
    )


def _examples(
    sentences: Sequence[Sentence], lemmas: list[str], model: LemmaModel
) -> Iterator[tuple[list[Feature], bool]]:
    """Yield what follows each auxiliary with one of the two lemmas, and whether it is the second."""
    for sentence in sentences:
        labels = sentence.labels(("upos", "xpos"))
        places = [model.label_numbers.get(label, -1) + 1 for label in labels] + [0]  # type: ignore[arg-type]
        for i, lemma in enumerate(sentence.tags(LEMMA)):
            follows_pronoun = i > 0 and labels[i - 1][0] == "PRON"
            if lemma in lemmas and labels[i][0] == "AUX" and follows_pronoun:
                later = (j for j in range(i + 1, len(labels)) if labels[j] not in SKIPPED)
                if (j := next(later, None)) is not None:
                    features: list[Feature] = [(0, places[j]), (1, places[j + 1])]
                    if labels[j][1].startswith("VB") or labels[j][1] == "RBR":
                        features.append(sentence.words[j].lower())
                    yield features, lemma == lemmas[1]


def _fit(examples: list[tuple[list[Feature], bool]]) -> dict[Feature, float]:
    """Fit a logistic regression, with each feature's step scaled by its count."""
    counts = Counter(feature for features, _ in examples for feature in features)
    numbers = {feature: i for i, feature in enumerate(counts)}
    X = np.zeros((len(examples), len(numbers)))
    for row, (features, _) in zip(X, examples, strict=True):
        row[[numbers[feature] for feature in features]] = 1
    y, weights = np.array([is_second for _, is_second in examples]), np.zeros(len(numbers))
    steps = LEARNING_RATE / (X.sum(axis=0) / 4 + L2)
    for _ in range(N_STEPS):
        weights -= steps * (X.T @ (1 / (1 + np.exp(-X @ weights)) - y) + L2 * weights)
    return dict(zip(counts, weights.tolist(), strict=True))
