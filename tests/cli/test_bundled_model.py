"""Without -m, every subcommand uses the English model."""

import json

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
