"""A later stage's tag trigrams, against a plain lookup."""

import copy
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fasttag
from fasttag import PerceptronTagger, Template
from fasttag._chain.extraction import BOUNDARY_SYMBOL, OTHER, TagTrigrams
from fasttag._chain.templates import MAX_OFFSET
from fasttag._core.model_file import model_bytes, read_model
from fasttag._pipeline.runner import Workspace
from fasttag._text.batch import TokenBatch
from fasttag._text.vocab import Vocab

pytestmark = pytest.mark.filterwarnings(
    "ignore:these probabilities are not calibrated", "ignore::fasttag.ConvergenceWarning"
)

SYMBOLS = {("A",): (2, 3), ("B",): (4, 4), ("C",): (5, 2)}  # and D has none
N_SYMBOLS = 6
TEMPLATES = {
    "own": [Template(("word", 0)), Template(("first", 0), ("casing", 0))],
    "near": [
        *(Template(("lower", i)) for i in (-2, -1, 0, 1)),
        Template(("first", -1), ("lower", 0), ("suffix1", 2)),
    ],
    "far": [
        Template(("lower", 0)),
        Template(("lower", MAX_OFFSET)),
        Template(("first", 0), ("nearest:kind", -MAX_OFFSET)),
    ],
}


def random_sentences(seed, lengths):
    rng = random.Random(seed)
    alphabets = rng.choices(["abc1", "abcABÉ1"], k=len(lengths))
    return [
        ["".join(rng.choices(alphabet, k=rng.randint(1, 3))) for _ in range(length)]
        for alphabet, length in zip(alphabets, lengths, strict=True)
    ]


def two_stages(templates):
    """The second stage has no history, so each token's label is independent of the others."""
    rng, X = random.Random(0), random_sentences(0, [12] * 60)
    tagger = PerceptronTagger(layers="first").fit(X, [rng.choices("ABCD", k=12) for _ in X])
    y = [rng.choices("xyz", k=12) for _ in X]
    tagger.fit_layer("second", X, y, templates=templates, lexicons={"kind": {"a": 1, "b": 2}})
    model = second_of(tagger).model
    weights = model.weights.select(model.weights.rows < len(model.features))
    return changed(tagger, weights=weights)


def second_of(tagger):
    return tagger._current().require_tagger("second", "a test")


def changed(tagger, **fields):
    stage = second_of(tagger)
    stage = replace(stage, model=replace(stage.model, **fields))
    return copy.copy(tagger)._adopt(tagger._current().with_stage(stage))


def random_table(open_share):
    rng, shape = np.random.default_rng(0), (N_SYMBOLS,) * 3
    return (rng.integers(1, 4, shape) * (rng.random(shape) >= open_share)).astype(np.uint8)


def plain_lookup(tagger, table, X):
    """Each token's label in the table, or else the one that it gets with no table."""
    labels = second_of(tagger).model.labels.tags("second")
    for words, tags, own in zip(
        X, tagger.predict(X, layer="first"), tagger.predict(X, layer="second"), strict=True
    ):
        is_uncased = not any(word[0].isupper() for word in words)
        symbols = [
            SYMBOLS.get((tag,), (OTHER, OTHER))[is_uncased or word[0].isupper()]
            for word, tag in zip(words, tags, strict=True)
        ]
        symbols = [BOUNDARY_SYMBOL, *symbols, BOUNDARY_SYMBOL]
        entries = [table[tuple(symbols[i : i + 3])] for i in range(len(words))]
        yield [labels[entry - 1] if entry else x for entry, x in zip(entries, own, strict=True)]


@pytest.mark.parametrize("open_share", [0, 0.1, 0.6, 1])
@pytest.mark.parametrize("templates", TEMPLATES)
def test_a_token_has_its_trigrams_label_or_else_the_one_that_it_would_have_had(
    templates, open_share
):
    tagger, table = two_stages(TEMPLATES[templates]), random_table(open_share)
    X = random_sentences(1, [0, 1, 2, 255, 0, 3, 700, *[1] * 600, 256, *range(30), 5000])
    found = changed(tagger, trigrams=TagTrigrams(SYMBOLS, table)).predict(X, layer="second")
    assert found == list(plain_lookup(tagger, table, X))


def test_they_outlast_a_full_vocabulary():
    tagger, table = two_stages(TEMPLATES["near"]), random_table(0.3)
    X = [[f"{word}{i}" for word in words] for i, words in enumerate(random_sentences(2, [9] * 900))]
    pruned, vocab = changed(tagger, trigrams=TagTrigrams(SYMBOLS, table)), Vocab(400_000)
    pruned._current().runner.give_back(Workspace(vocab))
    epoch = vocab.epoch
    assert pruned.predict(X, layer="second") == list(plain_lookup(tagger, table, X))
    assert vocab.epoch > epoch


def test_they_yield_to_constraints_to_teaching_and_to_probabilities(tmp_path):
    tagger, X = two_stages(TEMPLATES["near"]), [["a", "b"]]
    (always, other), table = second_of(tagger).tag_set("second")[:2], np.ones((6, 6, 6), np.uint8)
    changed(tagger, trigrams=TagTrigrams(SYMBOLS, table)).save(tmp_path / "pruned.model")
    pruned = fasttag.load(tmp_path / "pruned.model")
    assert pruned.predict(X, layer="second") == [[always, always]]
    assert pruned.predict(X, layer="second", allowed=[[{other}, {other}]]) == [[other, other]]
    many = random_sentences(3, [9] * 20)
    marginals = [each.predict_marginals(many, layer="second") for each in (pruned, tagger)]
    assert marginals[0] == marginals[1]
    pruned.partial_fit(X * 30, [[other, other]] * 30, layer="second")
    assert pruned.predict(X, layer="second") == [[other, other]]


@pytest.mark.parametrize(
    "damage",
    [
        {"labels": np.full((6, 6, 6), 4)},
        {"labels": np.ones((6, 6, 5), int)},
        {"labels": np.ones((65, 65, 65), int)},
        {"labels": np.ones((1, 1, 1), int), "symbols": np.zeros((3, 2), int)},
        {"symbols": np.full((3, 2), N_SYMBOLS)},
    ],
    ids=["label", "shape", "too many symbols", "too few", "symbol"],
)
def test_a_damaged_table_is_refused(damage, tmp_path):
    tagger = changed(two_stages(TEMPLATES["own"]), trigrams=TagTrigrams(SYMBOLS, random_table(0)))
    tagger.save(path := tmp_path / "damaged.model")
    file, stage = read_model(path), second_of(tagger)
    sections = stage.to_sections()
    sections["decoding"]["trigrams"] |= damage
    file.sections["stages"]["0"] |= {"kind": stage.kind, "sections": sections}
    path.write_bytes(model_bytes(file.kind, file.sections))
    with pytest.raises(ValueError, match="stage for second is not a valid fasttag model"):
        fasttag.load(path).predict([["a"]], layer="second")


def test_the_recipe_lists_the_trigrams_that_always_had_one_label(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    trigrams = pytest.importorskip("recipes.trigrams", reason="the recipes are not here")
    X = random_sentences(4, [3, 9] * 400)
    tagger = two_stages([Template(("first", 0)), Template(("first", -1), ("shape", 0))])
    pipeline = tagger._current()
    found = trigrams.sure_trigrams(pipeline, "second", X, lambda **kind: str(kind), 1e-9, unseen=0)
    pruned = changed(tagger, trigrams=found)
    assert pruned.predict(X, layer="second") == tagger.predict(X, layer="second")
    n_scored = []
    for each in (pruned, tagger):
        with each._current().borrow_decoder(second_of(each), TokenBatch(X)) as annotator:
            n_scored.append(annotator.decoder.proposer.n_scored)
    assert 0 < n_scored[0] < n_scored[1] * 0.8
