"""Words that a model brings ready get the answers that they would have got anyway."""

import copy
import random
from dataclasses import replace
from string import ascii_lowercase

import pytest

import fasttag
from fasttag._pipeline.runner import Workspace
from fasttag._segmenter.outlines import FRAMES
from fasttag._sparse.name_index import NameIndex
from fasttag._words.vocab import Vocab

LAYERS = ("upos", "xpos", "feats", "lemma", "np", "ner")
ODD_CHUNKS = "Dr. U.S. etc. 3.5 1. a) ... -- don't e.g. :) A&amp;B ﬁne x@y.org <b> 😀 der und"


def without_ready_words(tagger):
    return copy.copy(tagger)._adopt(replace(tagger._current(), ready=None))


def random_text(seed, n_chunks):
    """Ready words, common and rare, and unlisted ones, in every frame, among other chunks."""
    rng, chunks = random.Random(seed), []
    section = fasttag.load_bundled()._current().ready.words.section
    words = NameIndex.from_section(section)
    for _ in range(n_chunks):
        word = words[int(len(words) ** rng.random()) - 1]
        if rng.random() < 0.15:
            word = rng.choice(ascii_lowercase) + word
        before, after = rng.choice(FRAMES) if rng.random() < 0.3 else ("", "")
        word = rng.choice(ODD_CHUNKS.split()) if rng.random() < 0.05 else word
        word = word.capitalize() if rng.random() < 0.1 else word
        chunks.append(before + word + after + rng.choices([" ", "\n", "\n\n"], [50, 2, 1])[0])
    return "".join(chunks)


def answers(tagger, text, **options):
    doc = tagger.tag_text(text, **options)
    tokens = [[(token.text, token.start, token.end) for token in sentence] for sentence in doc]
    return tokens, [doc.column(layer) for layer in LAYERS]


@pytest.mark.parametrize("line_sentences", [False, True])
def test_they_change_no_cut_and_no_layer(line_sentences):
    tagger, text = fasttag.load_bundled(), random_text(0, 60_000)
    found = answers(tagger, text, line_sentences=line_sentences)
    assert found == answers(without_ready_words(tagger), text, line_sentences=line_sentences)


def test_they_change_no_tag_of_a_token_list():
    tagger, X = fasttag.load_bundled(), list(map(str.split, random_text(1, 9000).splitlines()))
    for layer in LAYERS:
        assert tagger.predict(X, layer=layer) == without_ready_words(tagger).predict(X, layer=layer)


def test_they_outlast_a_full_vocabulary():
    tagger, text = fasttag.load_bundled(), random_text(2, 20_000)
    pipeline = tagger._current()
    vocab = Vocab(500_000, pipeline.english.language_test, pipeline.ready.words)
    pipeline.runner.give_back(Workspace(vocab))
    epoch = vocab.epoch
    assert answers(tagger, text) == answers(without_ready_words(tagger), text)
    assert vocab.epoch > epoch


@pytest.mark.parametrize(
    "teach",
    [
        lambda tagger: tagger.partial_fit(
            [["the", "house"]] * 30, [["DET", "INTJ"]] * 30, layer="upos"
        ),
        lambda tagger: tagger.partial_fit(
            [["the", "house"]] * 30, [["O", "B-ORG"]] * 30, layer="ner"
        ),
        lambda tagger: tagger.add_exceptions(lemmas={"house": "home"}),
        lambda tagger: tagger.add_exceptions(abbreviations=["house."]),
    ],
    ids=["tags", "names", "lemmas", "cuts"],
)
def test_teaching_makes_them_stale(teach, tmp_path):
    text = "the house\n\nWe saw the house. It fell.\n\n" + random_text(3, 3000)
    tagger = fasttag.load_bundled()
    before = answers(tagger, text)
    teach(tagger).save(tmp_path / "taught.model")
    expected = answers(without_ready_words(tagger), text)
    assert expected != before
    assert (
        answers(tagger, text) == answers(fasttag.load(tmp_path / "taught.model"), text) == expected
    )
