"""`add_terms` and `--terms`."""

import pickle
import random

import pytest

import fasttag
from fasttag._training import terms as adding


def with_terms(terms, **options):
    return fasttag.load_language("en").add_terms(terms, **options)


def terms_in(tagger, text):
    return [(span.text, span.label) for span in tagger.tag_text(text).spans("term")]


def naive_tags(words, terms):
    tags = ["O"] * len(words)
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            label = terms.get(" ".join(words[start : start + length]))
            if label and set(tags[start : start + length]) == {"O"}:
                tags[start : start + length] = [f"B-{label}"] + [f"I-{label}"] * (length - 1)
    return tags


@pytest.mark.parametrize("ignore_case", [False, True])
def test_the_longest_match_wins_and_then_the_leftmost(ignore_case):
    rng, words = random.Random(0), ["red", "Red", "fox", "été", "ÉTÉ", "Ωmega"]
    fold = str.lower if ignore_case else str
    listed = [fold(" ".join(rng.choices(words, k=rng.randint(1, 4)))) for _ in range(40)]
    terms = {term: rng.choice("AB") for term in listed}
    by_label = {label: [term for term in terms if terms[term] == label] for label in "AB"}
    sentences = [rng.choices(words, k=rng.randrange(12)) for _ in range(500)]
    found = with_terms(by_label, ignore_case=ignore_case).predict(sentences, layer="term")
    assert found == [naive_tags([*map(fold, sentence)], terms) for sentence in sentences]


def test_terms_of_both_kinds_are_matched_together():
    tagger = with_terms({"EXACT": ["Red", "Red fox"]})
    tagger.add_terms({"ANY": ["red", "red fox", "red hen"]}, ignore_case=True)
    assert terms_in(tagger, "Red, RED, Red fox, red FOX, Red hen.") == [
        ("Red", "EXACT"),
        ("RED", "ANY"),
        ("Red fox", "EXACT"),
        ("red FOX", "ANY"),
        ("Red hen", "ANY"),
    ]


@pytest.mark.parametrize(
    ("term", "written"),
    [
        ("folic  acid", "folic\nacid"),
        ("Crohn's disease", "Crohn’s disease"),
        ("café noir", "cafe\u0301 noir"),
        ("fish oil", "ﬁsh oil"),
        ("R&D", "R&amp;D"),
        ("don't", "don't"),
        ("Acme Inc.", "Acme Inc."),
        ("COVID-19", "COVID\u201119"),
        ("C++", "C++"),
        ("folic acid", "folic** acid"),
    ],
)
def test_terms_are_cut_and_folded_as_text_is(term, written):
    opening = "**" if "**" in written else ""
    tagger = with_terms({"X": [term]})
    assert terms_in(tagger, f"We say {opening}{written} a lot.") == [(written, "X")]


def test_a_match_is_of_whole_tokens_however_a_script_with_no_spaces_is_cut():
    tagger = with_terms({"X": ["北京大学", "art", "the rapist"]})
    sentences = [
        ["北京", "大学", "生"],
        ["北", "京大学"],
        ["北京", "大学生"],
        ["cart", "therapist"],
    ]
    assert tagger.predict(sentences, layer="term") == [
        ["B-X", "I-X", "O"],
        ["B-X", "I-X"],
        ["O", "O"],
        ["O", "O"],
    ]


def test_each_call_adds_terms_with_its_own_case_and_all_are_saved(tmp_path):
    tagger = with_terms({"Drug name": {"AIDS"}}).add_terms({"ROAD": ["straße"]}, ignore_case=True)
    tagger.save(tmp_path / "m")
    for twin in (tagger, fasttag.load(tmp_path / "m"), pickle.loads(pickle.dumps(tagger))):
        found = terms_in(twin, "It aids the AIDS clinic on the STRASSE.")
        assert found == [("AIDS", "Drug name"), ("STRASSE", "ROAD")]
    assert "term" not in fasttag.load_bundled().derived_layers_


def test_a_term_overrules_a_name():
    doc = with_terms({"SHIP": ["Queen Mary"]}).tag_text("Queen Mary left Oslo.")
    assert [(x.text, x.label) for x in doc.entities] == [("Queen Mary", "SHIP"), ("Oslo", "LOC")]


def test_a_model_with_no_segmenter_cuts_terms_at_spaces():
    tagger = fasttag.PerceptronTagger().fit([["a"]], [["N"]]).add_terms({"X": ["a b"]})
    assert tagger.predict([["a", "b", "a"]], layer="term") == [["B-X", "I-X", "O"]]


def test_a_term_under_two_labels_is_reported_and_gets_the_later():
    with pytest.warns(UserWarning, match=r"terms\['B'\]\[1\]: 'tea' was listed as A, and is now B"):
        tagger = with_terms({"A": ["tea", "tea"], "B": ["jam", "tea"]})
    assert terms_in(tagger, "We had tea.") == [("tea", "B")]


@pytest.mark.parametrize(
    ("terms", "error", "message"),
    [
        (["tea"], TypeError, "must be a dict"),
        ({"A": "tea"}, TypeError, r"terms\['A'\] must be a list"),
        ({3: ["tea"]}, TypeError, r"terms\[3\]: a label must be a str"),
        ({" ": ["tea"]}, ValueError, "cannot be a label"),
        ({"A": ["tea"], "B": ["jam", " "]}, ValueError, r"terms\['B'\]\[1\]: the term is empty"),
        ({"A": ["tea", None]}, TypeError, r"terms\['A'\]\[1\]: a term must be a str"),
        ({"A": ["x" * 501]}, ValueError, "at most 500 characters"),
        ({"A": map(str, iter(int, 1))}, ValueError, r"terms\['A'\]\[9\]: a model holds at most 9"),
    ],
)
def test_bad_terms_are_refused_and_change_nothing(terms, error, message, monkeypatch):
    monkeypatch.setattr(adding, "MAX_TERMS", 9)
    tagger = fasttag.load_language("en")
    with pytest.raises(error, match=message):
        tagger.add_terms(terms)
    assert "term" not in tagger.derived_layers_
