"""The objects and arrays of a Doc that is gone are used again, and never those still held."""

import gc
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import fasttag
from fasttag import Doc, Sentence, Token

TEXTS = [
    "Ada Byron didn't feed the grey geese in Paris. They flew <b>away</b>.\n\nNo one saw it.",
    "",
    "The café's owners were identiﬁed.",
    "Dogs bark. " * 300,
    "Das ist ein Satz in einer anderen Sprache.",
    "and " * 5000,
]


def described(part):
    if isinstance(part, list) and not isinstance(part, Doc | Sentence):
        return list(map(described, part))
    return part.to_dict()


@pytest.mark.parametrize(
    "choose",
    [
        lambda doc: doc,
        lambda doc: doc[:1],
        lambda doc: doc[-1:],
        lambda doc: doc.tokens[::3],
        lambda doc: doc.tokens[-1:],
        lambda doc: doc.noun_phrases,
    ],
)
def test_what_is_held_outlasts_later_texts(choose):
    docs = list(map(fasttag.tag_text, TEXTS))
    expected, rng, held = [described(choose(doc)) for doc in docs], random.Random(0), []
    for i in rng.choices(range(len(TEXTS)), k=12):
        held.append((i, choose(fasttag.tag_text(TEXTS[i]))))
        fasttag.tag_text(rng.choice(TEXTS)).to_dict()
    assert all(described(part) == expected[i] for i, part in held)


def test_a_text_gets_nothing_from_the_one_before():
    docs = list(map(fasttag.tag_text, TEXTS))
    expected = list(map(described, docs))
    for before in TEXTS:
        for text, answer in zip(TEXTS, expected, strict=True):
            fasttag.tag_text(before).to_dict()
            assert fasttag.tag_text(text).to_dict() == answer


def test_a_changed_doc_gives_up_only_its_own():
    other, own = fasttag.tag_text(TEXTS[2]), Token("hand", "NOUN", 0, 4)
    expected = other.to_dict()
    doc = fasttag.tag_text(TEXTS[0])
    doc[0] += [own, doc[0][0], *other[0]]
    doc += [other[0], doc[1], "no sentence"]
    del doc
    assert fasttag.tag_text(TEXTS[3]).tokens[-1].text == "."
    assert (other.to_dict(), own.text) == (expected, "hand")


def test_nothing_keeps_a_text_that_is_gone():
    text = " ".join(TEXTS[0].split())
    n_references = sys.getrefcount(text)
    fasttag.tag_text(text).to_dict()
    gc.collect()
    assert sys.getrefcount(text) == n_references


def test_a_thread_gets_its_own_workspace_back():
    tagger = fasttag.load_bundled()
    runner = tagger._current().runner
    own, other = runner.borrow(), runner.borrow()
    runner.give_back(own)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(runner.give_back, other).result()
    assert [runner.borrow(), runner.borrow()] == [own, other]


def test_asking_for_an_unknown_layer_loses_no_workspace():
    tagger = fasttag.load_bundled()
    runner, doc = tagger._current().runner, tagger.tag_text("Dogs bark.")
    runner.give_back(workspace := runner.borrow())
    with pytest.raises(ValueError, match="no layer 'colour'"):
        doc.column("colour")
    assert runner.borrow() is workspace
