"""The bundled layer `ner`, and what a user's own layers take from it."""

import copy
from itertools import product

import pytest

import fasttag
from fasttag import Template
from fasttag._chain.attributes import Lexicon
from fasttag._text.batch import as_bio

X = [["Ada", "Vale", "left", "Oslo", "."], ["We", "met", "Jon", "in", "Lima", "."]] * 5
NAMES = [["B-PER", "I-PER", "O", "B-LOC", "O"], ["O", "O", "B-PER", "O", "B-LOC", "O"]] * 5
PARTS = [["N", "N", "V", "N", "."], ["P", "V", "N", "I", "N", "."]] * 5


def names_in(text):
    sentences = fasttag.tag_text(text)
    return [(span.text, span.label) for sentence in sentences for span in sentence.spans("ner")]


def stage_of(tagger, layer):
    return tagger._current().require_tagger(layer, "a test")


@pytest.fixture(scope="module")
def with_parts():
    return fasttag.load_language("en").fit_layer("part", X, PARTS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Maria Okafor left the World Bank for a French startup in Nairobi.",
            [
                ("Maria Okafor", "PER"),
                ("World Bank", "ORG"),
                ("French", "MISC"),
                ("Nairobi", "LOC"),
            ],
        ),
        ("i met sarah in chicago last week", [("sarah", "PER"), ("chicago", "LOC")]),
        ("Floods Close Schools Across Portugal", [("Portugal", "LOC")]),
        ("Ask Dr Patel on Monday.", [("Patel", "PER")]),
        ("Dr van der Berg met Mr al-Rashid.", [("van der Berg", "PER"), ("al-Rashid", "PER")]),
        ("Many Catholics and Jews stayed.", [("Catholics", "MISC"), ("Jews", "MISC")]),
        ("Shares of Tesla fell 4%.", [("Tesla", "ORG")]),
        ("Schneider GmbH sent the invoice.", [("Schneider GmbH", "ORG")]),
        ("We ate at McDonald's.", [("McDonald's", "ORG")]),
        ("Wendy's said that it would close stores.", [("Wendy's", "ORG")]),
        ("Emma's going to be late.", [("Emma", "PER")]),
        ("The Bank of Ghana raised rates.", [("Bank of Ghana", "ORG")]),
        ("Ward & Finch LLP advised.", [("Ward & Finch LLP", "ORG")]),
        ("Coherent Systems, LLC signed the lease.", [("Coherent Systems, LLC", "ORG")]),
        (
            "She joined the Office of the Auditor General.",
            [("Office of the Auditor General", "ORG")],
        ),
        ("Margaret Ellison-Price spoke.", [("Margaret Ellison-Price", "PER")]),
        ("The mayor, Kim Dae-su, resigned.", [("Kim Dae-su", "PER")]),
        ("“Good morning, Miss Harcourt,” he said.", [("Harcourt", "PER")]),
        ("Capt Ann Lee spoke.", [("Ann Lee", "PER")]),
        ("Covid-19 closed the schools.", [("Covid-19", "MISC")]),
        ("Laura Benetti\tMadrid", [("Laura Benetti", "PER"), ("Madrid", "LOC")]),
        (
            "Alexander Montgomery Hughes\nElizabeth Catherine Wright",
            [("Alexander Montgomery Hughes", "PER"), ("Elizabeth Catherine Wright", "PER")],
        ),
        (
            "The prize went to Elizabeth\nWright for her second novel.",
            [("Elizabeth\nWright", "PER")],
        ),
        ("Stir in the Fresh Parsley and the Sour Cream.", []),
    ],
)
def test_names(text, expected):
    assert names_in(text) == expected


def test_the_bundled_names_reach_their_target(shared):
    corpus = fasttag.read_corpus(shared("names/test/ewt.iob2"))
    found = fasttag.load_bundled().predict(corpus.tokens, layer="ner")
    # The file does not mark MISC.
    found = [["O" if tag.endswith("MISC") else tag for tag in tags] for tags in found]
    (layer,) = fasttag.evaluate(corpus, found).layers.values()
    assert layer["spans"]["f1"] > 0.77


def test_a_new_layer_has_the_lexicons_of_names_but_does_not_read_the_names(with_parts):
    stage = stage_of(with_parts, "part")
    assert stage.reads == ("upos", "xpos")
    assert Template(("name_kind", 0)) in stage.model.features.templates
    lenders = stage_of(with_parts, "upos").model.features, stage_of(with_parts, "ner").model
    for lender, name in zip(lenders, ["cluster4", "name_kind"], strict=True):
        assert Lexicon(stage.model.features.attributes, name) == Lexicon(lender.attributes, name)


def test_a_users_lexicon_takes_the_place_of_one_with_its_name():
    lexicons = {"name_kind": {"Ada": "mine"}}
    tagger = fasttag.load_language("en").fit_layer("part", X, PARTS, lexicons=lexicons)
    attributes = stage_of(tagger, "part").model.features.attributes
    assert Lexicon(attributes, "name_kind") == {"Ada": "mine"}


def test_a_users_names_come_last_and_other_layers_may_read_them(with_parts):
    tagger = copy.copy(with_parts).fit_layer("ner", X, NAMES)
    assert tagger.derived_layers_[-3:] == ("part", "ner", "value")
    assert "part" in stage_of(tagger, "ner").reads
    assert Template(("name_kind", 0)) in stage_of(tagger, "ner").model.features.templates
    assert "ner" in stage_of(tagger.fit_layer("other", X, PARTS), "other").reads


def test_names_that_a_layer_reads_are_replaced_in_their_place(tmp_path):
    tagger = fasttag.load_language("en")
    tagger.fit_layer("copy", X, NAMES, templates=[Template(("ner", 0))])
    tagger.fit_layer("ner", X, NAMES, templates=[Template(("lower", 0))]).save(tmp_path / "m")
    assert fasttag.load(tmp_path / "m").predict(X, layer="copy") == NAMES


def test_the_bundled_names_learn_a_new_type():
    words, tags = ["Take", "Zorvex", "daily", "."], ["O", "B-DRUG", "O", "O"]
    tagger = fasttag.load_language("en")
    with pytest.raises(ValueError, match="takes BIO tags"):
        tagger.partial_fit([words], [["O", "DRUG", "O", "O"]], layer="ner")
    tagger.partial_fit([words] * 10, [tags] * 10, layer="ner")
    assert tagger.predict([words, *X[:2]], layer="ner") == [tags, *NAMES[:2]]


def drug_sentences(drugs):
    frames = [
        "She was given X twice a day .",
        "Ann Lee took X in Paris .",
        "The dose of X was cut .",
    ]
    for drug, frame in product(drugs, frames):
        before, after = (part.split() for part in frame.split("X"))
        name = ["B-DRUG", "I-DRUG"][: len(drug.split())]
        yield [*before, *drug.split(), *after], ["O"] * len(before) + name + ["O"] * len(after)


@pytest.mark.parametrize("is_bundled", [True, False])
def test_types_that_the_data_never_marks_are_kept(is_bundled, tmp_path):
    tagger = fasttag.load_language("en")
    if not is_bundled:
        own = [*X, ["Ann", "Lee", "took", "tea", "in", "Paris", "."]]
        tagger.fit_layer("ner", own, [*NAMES, ["B-PER", "I-PER", "O", "O", "O", "B-LOC", "O"]])
    drugs = ["aspirin", "ibuprofen", "folic acid", "penicillin", "warfarin", "insulin", "codeine"]
    for _ in range(2):  # the second time, the type is not new
        tagger.partial_fit(*zip(*drug_sentences(drugs), strict=True), layer="ner")
    tagger.save(tmp_path / "m")
    doc = fasttag.load(tmp_path / "m").tag_text("Ann Lee took morphine in Paris.")
    assert [span.label for span in doc.spans("ner")] == ["PER", "DRUG", "LOC"]


def test_data_that_marks_nothing_unteaches_a_name():
    words, tagger = ["Ask", "Android", "about", "it", "."], fasttag.load_language("en")
    assert tagger.predict([words], layer="ner") != [["O"] * 5]
    tagger.partial_fit([words] * 5, [["O"] * 5] * 5, layer="ner")
    assert tagger.predict([words, *X[:2]], layer="ner") == [["O"] * 5, *NAMES[:2]]


def test_the_names_learn_with_a_dev_set_and_refuse_a_very_long_one():
    tagger, dev = fasttag.load_language("en"), [*drug_sentences(["codeine"])]
    train = drug_sentences(["aspirin", "folic acid", "insulin"])
    tagger.partial_fit(*zip(*train, strict=True), *zip(*dev, strict=True), layer="ner")
    assert tagger.predict([dev[0][0]], layer="ner") == [dev[0][1]]
    with pytest.raises(ValueError, match="a name has 40 tokens"):
        tagger.partial_fit([["word"] * 40], [["B-DRUG"] + ["I-DRUG"] * 39], layer="ner")


def test_a_sentence_of_capitals_with_no_end():
    tags = fasttag.load_bundled().predict([["London", "And", "Paris"] * 4000], layer="ner")[0]
    assert len(tags) == 12_000 and as_bio(tags) == tags and set(tags) != {"O"}


def test_a_layers_order_and_size(tagger, train):
    sized = copy.copy(tagger).fit_layer("fine", train.X, train.xpos, order=1, max_features=50)
    model = stage_of(sized, "fine").model
    assert (model.history.order, len(model.weights)) == (1, 50)
    for option in ({"order": 3}, {"order": 0}, {"max_features": 0}):
        with pytest.raises(ValueError, match=next(iter(option))):
            sized.fit_layer("fine", train.X, train.xpos, **option)
