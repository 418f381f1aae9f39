"""The compiled search for names, against every way of choosing among the candidates."""

import re
from dataclasses import replace
from itertools import chain, compress

import numpy as np
import pytest

import fasttag
from fasttag._chain.attributes import Lexicon
from fasttag._core.learners import Perceptron
from fasttag._core.model_file import ModelFile, model_bytes
from fasttag._pipeline.names.candidates import list_features
from fasttag._pipeline.names.model import NameLists, NameModel
from fasttag._pipeline.names.search import NameProblem, forced_tokens
from fasttag._text.batch import Column, TokenBatch, find_spans
from fasttag._training.names import MarkedRuns, NameLearner

# No name comes twice in one, so that no bonus applies.
SENTENCES = [
    text.split()
    for text in (
        "The Bank of Ghana and Zorvex Ltd met in May .",
        "Ann Lee - Price 's Fund , Inc. left",
        "i saw jordan near the west bank",
        "Apollo 11",
        "Qwzx",
        "nothing here is a name .",
    )
]


def tagger_with(**changes):
    tagger = fasttag.load_language("en")
    stage = tagger._current().stage_of("ner").opened()
    stage = replace(stage, model=replace(stage.model, **changes))
    return tagger._adopt(tagger._current().with_stage(stage))


@pytest.fixture(scope="module", params=["default", "no floor", "free"])
def tagger(request):
    changes = {"default": {}, "no floor": {"floor": -1e3}, "free": {"reach": 1, "free_bias": -1}}
    return tagger_with(**changes[request.param])


def plain_scores(tagger, words, forced=None):
    """Return each candidate's start, stop and score for each type, from its named features."""
    pipeline, batch = tagger._current(), TokenBatch([words])
    model = pipeline.stage_of("ner").model
    pipeline.annotate(batch, ["xpos"])
    attributes = model.attributes.with_copied_tables()
    found = list_features(model.tables, batch, attributes, forced)
    starts, stops, is_free, sets, keys, word_starts = found
    for number, name in enumerate(attributes.tables):  # a value that is new to the model is 0
        values = keys & 0xFFFFFFFF
        keys -= values * ((keys >> 40 == number + 1) & (values >= model.attributes.n_values(name)))
    for i, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        rows = model.weights_of(keys[sets.indices[sets.starts[i] : sets.starts[i + 1]]])
        early = rows.sum(0) - rows[model.n_early : word_starts[i]].sum(0)
        is_forced = forced is not None and forced[start : stop + 1].any()
        if is_free[i] or is_forced or early.max() >= model.floor - 1e-6:
            yield start, stop, rows.sum(0) + model.free_bias * is_free[i]
        else:
            yield start, stop, early


def taggings(candidates, n_tokens, start=0):
    """Yield the score and the labels of every choice of names from this token on."""
    if start == n_tokens:
        yield 0, []
        return
    choices = [(0, [0])] + [
        (score, [2 * y + 1] + [2 * y + 2] * (stop - first - 1))
        for first, stop, scores in candidates
        if first == start
        for y, score in enumerate(scores)
    ]
    for score, labels in choices:
        for rest_score, rest in taggings(candidates, n_tokens, start + len(labels)):
            yield score + rest_score, labels + rest


def assert_as_brute_force(tagger, words, allowed=None):
    tags = tagger._current().tag_set("ner")
    masks = np.ones((len(words), len(tags)), np.uint8)
    for position, choices in (allowed or {}).items():
        masks[position] = [tag in choices for tag in tags]
    forced = allowed and forced_tokens(np.arange(len(words)), masks)
    every = taggings([*plain_scores(tagger, words, forced)], len(words))
    scores, labels = map(np.array, zip(*every, strict=True))
    weights = np.exp(scores) * masks[np.arange(len(words)), labels].all(axis=1)
    expected = [np.bincount(own, weights, len(tags)) / weights.sum() for own in labels.T]

    options = {"allowed": allowed and [allowed], "layer": "ner"}
    best = labels[weights.argmax()]
    assert tagger.predict([words], **options) == [[tags[label] for label in best]]
    (marginals,) = tagger.predict_marginals([words], **options)
    np.testing.assert_allclose([[row[t] for t in tags] for row in marginals], expected, atol=1e-5)
    (confidence,) = tagger.predict_confidence([words], **options)
    np.testing.assert_allclose(confidence, np.array(expected)[np.arange(len(words)), best], 1e-4)


@pytest.mark.parametrize("words", SENTENCES, ids=" ".join)
def test_the_best_names_and_the_marginals(tagger, words):
    is_free = tagger._current().stage_of("ner").model.reach
    assert_as_brute_force(tagger, words[:6] if is_free else words[:9])


@pytest.mark.parametrize(
    "allowed",
    [{2: {"O"}}, {3: {"B-PER"}}, {4: {"I-ORG"}}, {0: {"B-LOC", "B-PER"}, 1: {"O", "I-LOC"}}],
)
def test_constraints(tagger, allowed):
    assert_as_brute_force(tagger, SENTENCES[0][:5], allowed)
    assert_as_brute_force(tagger, SENTENCES[-1][:5], allowed)


def test_a_constraint_changes_no_other_sentence(tagger):
    allowed = [{0: "B-PER"}, *[None] * (len(SENTENCES) - 1)]
    found = tagger.predict(SENTENCES, allowed, layer="ner")
    assert found[1:] == tagger.predict(SENTENCES[1:], layer="ner") and found[0][0] == "B-PER"


def test_constraints_can_make_a_long_name_or_leave_none():
    english, tags = fasttag.load_bundled(), ["B-ORG"] + ["I-ORG"] * 29
    assert english.predict([["word"] * 30], [tags], layer="ner") == [tags]
    with pytest.raises(ValueError, match="sentence 1: the constraints leave no valid tags"):
        english.predict([["a"], ["a", "b"]], [None, ["O", "I-PER"]], layer="ner")


@pytest.mark.parametrize("position", range(len(SENTENCES[0])))
def test_an_explanation_adds_up_to_the_scores(position):
    tagger, words = tagger_with(floor=-1e3), SENTENCES[0]
    explanation = tagger.explain(words, position, layer="ner")
    assert explanation.tag == tagger.predict([words], layer="ner")[0][position]
    assert explanation.runner_up != explanation.tag
    assert explanation.score >= explanation.runner_up_score
    assert "an earlier name" not in [c.feature for c in explanation.contributions]
    assert sum(c.weight for c in explanation.contributions) == pytest.approx(explanation.score)


def test_a_step_of_training_follows_the_gradient():
    tagger, words = tagger_with(floor=-1e3), ["Bank", "of", "Ghana"]
    pipeline, batch = tagger._current(), TokenBatch([words])
    model = pipeline.stage_of("ner").model
    pipeline.annotate(batch, ["xpos"])
    runs = MarkedRuns(model, batch, find_spans(Column.of(["B-PER", "O", "B-LOC"]), [0, 3]))

    def log_likelihood(weights):
        scores = runs.sets.dot_rows(weights)
        every = taggings([*zip(runs.starts, runs.stops, scores, strict=True)], 3)
        right = sum(scores[i, y] for i, y in enumerate(runs.right) if y >= 0)
        return right - np.logaddexp.reduce([score for score, _ in every])

    start = np.zeros((len(runs.keys), 4))
    learner, options = Perceptron(start.ravel()), NameLearner(rate=1, dropout=0, early_share=0)
    learner.run_pass(NameProblem(runs, 4, options, 0), np.array([0]))
    # AdaGrad's first step, for a feature that only one candidate has.
    is_single = np.bincount(runs.sets.indices) == 1
    nudges = 1e-6 * np.eye(start.size).reshape(-1, *start.shape)
    gradient = [(log_likelihood(nudge) - log_likelihood(start)) / 1e-6 for nudge in nudges]
    gradient = np.reshape(gradient, start.shape)[is_single]
    expected = gradient / np.sqrt(1 + (gradient**2).sum(axis=1, keepdims=True))
    assert len(expected) > 20
    np.testing.assert_allclose(learner.current_weights().reshape(-1, 4)[is_single], expected, 1e-4)


def test_a_batch_gives_what_each_sentence_does_alone():
    english = fasttag.load_bundled()
    alone = [english.predict([words], layer="ner") for words in SENTENCES]
    assert english.predict(SENTENCES * 200, layer="ner") == [*chain(*alone)] * 200


def test_a_topic_is_the_clusters_of_the_nouns_verbs_and_adverbs_in_lower_case():
    pipeline = fasttag.load_bundled()._current()
    model = pipeline.stage_of("ner").opened().model
    attributes = model.attributes.with_copied_tables()
    clusters = Lexicon(attributes, "name_cluster")
    sentences = [*SENTENCES, ("Ann sold old boats and soon bought a farm " * 9).split()]
    pipeline.annotate(batch := TokenBatch(sentences), ["xpos"])
    rows = [*zip(chain(*sentences), batch.columns["xpos"].to_list(), strict=True)]
    starts, _, _, sets, _, word_starts = list_features(model.tables, batch, attributes)
    offsets, pairs = batch.sentence_offsets(), set()
    for start, first, n in zip(starts, sets.starts, word_starts, strict=False):
        sentence = offsets.searchsorted(start, "right")
        start -= (start - offsets[sentence - 1]) % 64
        topic = [
            clusters.get(word)
            for word, tag in rows[start : min(start + 64, offsets[sentence])]
            if word[0].islower() and re.fullmatch("NNS?|MD|VB.?|RB.?", tag)
        ]
        pairs |= {*zip(topic, sets.indices[first + len(model.templates) : first + n], strict=True)}
    assert len(pairs) == len(dict(pairs)) == len({feature for _, feature in pairs}) > 3


def test_the_lists_are_stored_in_four_bytes_a_key_and_must_be_in_order():
    model = fasttag.load_bundled()._current().stage_of("ner").opened().model
    sections = ModelFile(model_bytes("names", model.to_sections()), "names").sections
    assert sections["lists"]["keys"].itemsize == 4
    sections["lists"]["keys"] = sections["lists"]["keys"][::-1]
    with pytest.raises(ValueError, match="the lists are out of order"):
        NameModel.from_sections(sections)


def test_each_listed_name_is_found_in_its_lists_and_no_other_is():
    rng, words = (
        np.random.default_rng(0),
        [a + b for a in "BCDFG" for b in ("ax", "ex", "ix", "ox")],
    )
    names = [[a, b] for a in words for b in words] + [[word] for word in words]
    masks = rng.integers(0, 4, len(names))
    lists = {str(bit): TokenBatch(compress(names, masks & bit)) for bit in (1, 2)}
    changes = {"lists": NameLists.of(lists), "templates": ["lists[span]"], "n_early": 1}
    pipeline = tagger_with(**changes)._current()
    model = pipeline.stage_of("ner").model
    batch = TokenBatch(["We", "met", *name] for name in names)
    batch.columns["xpos"] = Column.of(
        "NNP" if x in words else "IN" for x in chain(*batch.to_lists())
    )
    starts, stops, _, sets, _, _ = list_features(
        model.tables, batch, model.attributes.with_copied_tables()
    )
    offsets = batch.sentence_offsets()
    is_whole = np.isin(starts, offsets + 2) & np.isin(stops, offsets)
    pairs = {*zip(masks, sets.indices[sets.starts[:-1][is_whole]], strict=True)}
    assert len(pairs) == len({feature for _, feature in pairs}) == 4
