import json
import os

import fasttag


def test_explain_prints_the_table_of_each_word(run, model):
    tagger, tokens = fasttag.load(model), ["The", "cat", "."]
    output = run("explain", "The cat.", "-m", model)
    output = output.replace(os.linesep, "\n")
    assert all(str(tagger.explain(tokens, i, layer="upos")) in output for i in range(3))
    output = run("explain", "The cat.", "-m", model, "--word", "cat", "--layers", "xpos")
    output = output.replace(os.linesep, "\n")
    assert output.strip() == str(tagger.explain(tokens, 1, layer="xpos")).strip()


def test_explain_keeps_text_as_text(run, names_model):
    output = run("explain", "[red] \x1b[2J", "-m", names_model, "--from", "tokens")
    assert "[red]" in output
    assert "\x1b" not in output


def test_explain_says_what_is_missing(fail, model, names_model):
    assert "not among" in fail("explain", "The cat.", "-m", model, "--word", "dog")
    assert "no words" in fail("explain", " ", "-m", model)
    assert "--from tokens" in fail("explain", "Ada", "-m", names_model)


def test_info(run, model):
    facts = json.loads(run("info", model, "--json"))
    assert list(facts["layers"]) == ["upos", "xpos"]
    rows = [line.split() for line in run("info", model).splitlines()]
    assert ["vector", "path", facts["vector_path"]] in rows


def test_a_file_that_is_no_tagger(fail, data, tmp_path):
    assert "not a fasttag model" in fail("info", data / "dev.conllu")
    model = fasttag.LogLinearLanguageModel().fit([["a", "a"], ["a"]])
    model.save(tmp_path / "m")
    assert "not a tagger" in fail("tag", "-m", tmp_path / "m", input="a")


def test_version_and_help(run):
    assert run("--version").splitlines() == [f"fasttag {fasttag.__version__}"]
    assert all(name in run("--help") for name in ("tag", "train", "evaluate", "explain", "info"))


def test_a_tagger_of_features_is_only_described(run, fail, data, tmp_path):
    path, gold = tmp_path / "m", data / "dev.conllu"
    fasttag.PerceptronTagger().fit([[{"a": 1}]], [["X"]]).save(path)
    assert "perceptron" in run("info", path)
    for arguments in (
        ["tag", gold, "-m"],
        ["evaluate", gold, "-m"],
        ["explain", "a", "--from", "tokens", "-m"],
        ["train", gold, "-o", tmp_path / "new", "--init"],
    ):
        assert "trained on features" in fail(*arguments, path)


def test_every_subcommand_refuses_a_damaged_model(fail, model, data, tmp_path):
    path, gold = tmp_path / "cut.model", data / "dev.conllu"
    path.write_bytes(model.read_bytes()[:-1])
    for arguments in (
        ["info"],
        ["tag", gold, "-m"],
        ["evaluate", gold, "-m"],
        ["explain", "a", "-m"],
        ["train", gold, "-o", tmp_path / "new", "--init"],
    ):
        assert "cut.model is not a fasttag model, or is damaged" in fail(*arguments, path)
