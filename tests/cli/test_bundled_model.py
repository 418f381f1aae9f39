"""Without -m, every subcommand uses the English model."""

import json

import pytest

import fasttag

TEXT = "The dog barked at a stranger."


def test_tag(run):
    assert (
        run("tag", input=TEXT)
        == "The/DET dog/NOUN barked/VERB at/ADP a/DET stranger/NOUN ./PUNCT\n"
    )


def test_evaluate(run):
    options = ["--format", "wordtag", "--layers", "xpos", "--json"]
    assert json.loads(run("evaluate", "-", *options, input="The/DT dog/JJ"))["accuracy"] == 0.5


def test_explain(run):
    assert "VERB" in run("explain", TEXT, "--word", "barked")


def test_info_gives_the_model_card(run):
    assert "CC BY-SA 4.0" in run("info").partition("Model card")[2]


def test_init_adapts_it(run, tmp_path):
    options = ["--init", "en", "--format", "wordtag", "-o", tmp_path / "m"]
    run("train", "-", *options, input="The/DET zorply/NOUN barked/VERB ./PUNCT\n" * 10)
    (sentence,) = fasttag.load(tmp_path / "m").tag_text("The zorply sleeps soundly.")
    assert [token.tag for token in sentence] == ["DET", "NOUN", "VERB", "ADV", "PUNCT"]


def tags_of(run, text):
    return [item.rpartition("/")[2] for item in run("tag", input=text).split()]


def test_unicode_forms_get_the_same_tags(run):
    plain = "The caf\u00e9 didn't open."
    assert tags_of(run, "The cafe\u0301 didn’t open.") == tags_of(run, plain)


@pytest.mark.parametrize("recase", [str.upper, str.lower, str.title])
def test_common_nouns_stay_common_in_any_case(run, recase):
    tags = tags_of(run, recase("The price of the food was a problem."))
    assert [tags[1], tags[4], tags[7]] == ["NOUN"] * 3
