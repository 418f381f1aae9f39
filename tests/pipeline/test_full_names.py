"""A text's names are read together, and all its layers of entities are listed together."""

import csv
import pickle

import pytest

import fasttag
from fasttag._io import text_files
from fasttag.integrations.arrow import tag_table

ARTICLE = (
    "Maria Okafor runs Dexmar Valves Ltd. The World Health Organization buys from Dexmar.\n\n"
    "Okafor said that the WHO paid $5m on Monday.\n\n"
)


def forms(doc):
    return [(span.text, span.label, span.full_name) for span in doc.spans("ner")]


@pytest.mark.parametrize(
    ("text", "short", "label", "full"),
    [
        ("Tariq Mesa won. Mesa smiled.", "Mesa", "PER", "Tariq Mesa"),
        ("Tariq Mesa won. We thanked Tariq.", "Tariq", "PER", "Tariq Mesa"),
        ("Ann K. Lee won. We met Ann Lee.", "Ann Lee", "PER", "Ann K. Lee"),
        ("Ann Lee-Price won. We met Lee-Price.", "Lee-Price", "PER", "Ann Lee-Price"),
        ("Piet van Dam won. We met Mr van Dam.", "van Dam", "PER", "Piet van Dam"),
        ("Ann Lee met Tom Lee. Later Lee left.", "Lee", "PER", "Tom Lee"),
        ("Dexmar Ltd makes valves. Dexmar hired forty people.", "Dexmar", "ORG", "Dexmar Ltd"),
        ("Acme Corp. grew. We sued Acme Corporation.", "Acme Corporation", "ORG", "Acme Corp."),
        ("Goldman Sachs grew. We sued Goldman.", "Goldman", "ORG", "Goldman Sachs"),
        ("The Bank of Ghana met. The BOG said no.", "BOG", "ORG", "Bank of Ghana"),
        ("The **World** Bank met. The WB said no.", "WB", "ORG", "World Bank"),
        (
            "They all met on Friday at the offices of the World\nBank. The WB said no.",
            "WB",
            "ORG",
            "World Bank",
        ),
        # These stand for themselves.
        ("The Bank of Ghana met. We flew to Ghana.", "Ghana", "LOC", "Ghana"),
        ("We left South Africa. We love Africa.", "Africa", "LOC", "Africa"),
        ("Google bought it. Google Ventures Inc. paid. We sued Google.", "Google", "ORG", "Google"),
    ],
)
def test_a_later_form_has_the_type_and_the_full_name(text, short, label, full):
    assert forms(fasttag.tag_text(text))[-1] == (short, label, full)


def test_a_type_that_was_in_doubt_yields_to_a_clear_one():
    town = "We drove north to Zorvath, a small town. Zorvath is fine."
    after_doubt, after_person = (
        [label for _, label, _ in forms(fasttag.tag_text(f"{first} {town}"))]
        for first in ("Zorvath is fine.", "Mrs Ann Zorvath said that she was tired.")
    )
    assert after_doubt == ["PER", "LOC", "LOC"] and after_person == ["PER"] * 3


def test_only_what_came_before_counts():
    doc = fasttag.tag_text("Mr Okafor spoke. Ben Okafor left. Mr Okafor came back.")
    assert [span.full_name for span in doc.entities] == ["Okafor", "Ben Okafor", "Ben Okafor"]


def test_texts_that_are_tagged_together_are_read_apart(tmp_path):
    texts = ["Tariq Mesa won.", "", "Mesa is hot.", "Tariq Mesa won. Mesa is hot."]
    alone = [forms(fasttag.tag_text(text)) for text in texts]
    assert alone[2][0][1] != "PER" == alone[3][1][1]
    assert [forms(doc) for doc in fasttag.tag_texts(texts)] == alone
    labels = [label for own in alone for _, label, _ in own]
    assert tag_table(texts, spans="ner")["label"].to_pylist() == labels
    (tmp_path / "in.csv").write_text("id,text\n" + "".join(f"1,{text}\n" for text in texts))
    fasttag.tag_file(tmp_path / "in.csv", tmp_path / "out.csv", text_column="text", spans="ner")
    assert labels_in(tmp_path / "out.csv") == labels


def labels_in(path):
    return [row["label"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]


@pytest.mark.parametrize("lang", ["en", "auto"])
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_a_file_in_many_passages_gives_what_its_text_does(tmp_path, monkeypatch, n_jobs, lang):
    monkeypatch.setattr(text_files, "PIECE_SIZE", 200)
    texts = ["Tariq Mesa won.\n\n" + "<b>Mesa</b> is hot.\n\n" * 100, "Mesa is hot."]
    for name, text in zip("ab", texts, strict=True):
        (tmp_path / f"{name}.txt").write_text(text)
    paths, output = sorted(tmp_path.glob("*.txt")), tmp_path / "out.csv"
    fasttag.tag_file(paths, output, spans="ner", n_jobs=n_jobs, lang=lang)
    expected = [span.label for doc in fasttag.tag_texts(texts) for span in doc.spans("ner")]
    assert labels_in(output) == expected and expected[1] != expected[-1]


def test_any_other_span_is_its_own_full_name():
    doc = fasttag.tag_text(ARTICLE)
    assert [span.full_name for span in doc.spans("value")] == ["$5m", "Monday"]
    (match,) = fasttag.Pattern('who:<ner/> "said"').findall(doc)
    assert (match.full_name, match["who"].full_name) == ("Okafor said", "Maria Okafor")


def test_pickles_keep_the_full_names_and_the_entities():
    doc = fasttag.tag_text(ARTICLE)
    for whole in (doc, doc[-1]):
        twin = pickle.loads(pickle.dumps(whole))
        assert twin.entities == whole.entities
        assert [x.full_name for x in twin.entities] == [x.full_name for x in whole.entities]
    assert pickle.loads(pickle.dumps(doc[-1].entities[0])).full_name == "Maria Okafor"


def test_entities_are_of_every_layer_but_phrases_and_the_later_stays():
    words = ["Ann", "Lee", "ran", "Android", "in", "Oslo", "on", "Monday", "."]
    tagger = fasttag.load_language("en").add_terms({"FONT": ["Oslo"]})
    tagger.fit_layer("tech", [words] * 5, [["O", "O", "O", "B-TECH", "I-TECH", *"OOOO"]] * 5)
    tagger.fit_layer("chunk", [words] * 5, [["B-NP", "I-NP", "B-VP", *"OOOOOO"]] * 5)
    assert tagger.derived_layers_[-5:] == ("ner", "value", "tech", "chunk", "term")
    doc = tagger.tag_text("Ann Lee ran Android in Oslo on Monday.")
    expected = [("Ann Lee", "PER"), ("Android in", "TECH"), ("Oslo", "FONT"), ("Monday", "DATE")]
    for whole in (doc, doc[0], *pickle.loads(pickle.dumps([doc, doc[0]]))):
        assert [(span.text, span.label) for span in whole.entities] == expected
    assert [span.label for span in doc.spans("ner")] == ["PER", "MISC", "LOC"]
