import json

import pytest

import fasttag

NAMES = [("Ada", "PER"), ("Byron", "PER"), ("met", ""), ("Rome", "LOC"), ("today", "")]
SCHEMES = {"IOB1": "II I ", "BIO": "BI B ", "BIOES": "BE S "}


@pytest.fixture
def slipped(data, tmp_path):
    """The training set, with one noun tagged as a verb."""
    text = (data / "train.conllu").read_text(encoding="utf-8")
    (tmp_path / "slip.conllu").write_text(text.replace("dog\t_\tNOUN", "dog\t_\tVERB", 1), "utf-8")
    return tmp_path / "slip.conllu"


def report(run, *arguments):
    return json.loads(run("evaluate", "--json", *arguments))


def test_errors_in_context_by_tag(run, model, slipped):
    (error,) = report(run, "-m", model, slipped, "--gold-tag", "VERB")["errors"]
    assert (error["word"], error["gold"], error["predicted"]) == ("dog", "VERB", "NOUN")
    assert report(run, "-m", model, slipped, "--predicted-tag", "DET")["errors"] == []
    assert "dog" in run("evaluate", "-m", model, slipped, "--errors", 5)
    (own,) = fasttag.evaluate(fasttag.read_corpus(slipped), fasttag.load(model)).errors(gold="VERB")
    assert (own.sentence, own.position) == (error["sentence"], error["position"])


def test_cross_validation_finds_the_slip(run, slipped):
    (suspect,) = report(run, slipped, "--suspects", 1)["suspects"]
    assert (suspect["word"], suspect["gold"], suspect["predicted"]) == ("dog", "VERB", "NOUN")
    assert fasttag.suspect_tags(fasttag.read_corpus(slipped), 1)[0].word == "dog"


def test_a_file_of_predictions(run, fail, data, slipped):
    scores = report(run, data / "train.conllu", "--predictions", slipped)
    assert scores["accuracy"] == pytest.approx(1 - 1 / scores["tokens"])
    assert "sentence 1 of" in fail("evaluate", data / "dev.conllu", "--predictions", slipped)


def test_two_models_are_compared(run, data, model, tmp_path):
    (tmp_path / "gold.txt").write_text("The/DET dog/NOUN\nShe/PRON ran/VERB\n" * 20)
    scores = report(run, "-m", "en", "-m", model, "--layers", "upos", tmp_path / "gold.txt")
    first, second = (system["accuracy"] for system in scores["systems"])
    low, high = scores["comparison"]["upos"]["interval"]
    assert low < second - first < high
    assert "95%" in run("evaluate", "-m", "en", "-m", model, data / "dev.conllu")


def test_the_interval_is_that_of_a_binomial_share(tmp_path):
    (tmp_path / "gold.txt").write_text("a/X\n" * 2500)
    gold = fasttag.read_corpus(tmp_path / "gold.txt")
    result = fasttag.evaluate(gold, gold.labels, baseline=[["X"], ["Y"]] * 1250)
    assert result.comparison["tag"]["interval"] == pytest.approx([0.4804, 0.5196], abs=0.003)


def test_each_feature_has_its_accuracy(run, data, tmp_path):
    text = (data / "dev.conllu").read_text(encoding="utf-8")
    (tmp_path / "p.conllu").write_text(text.replace("Person=3", "Person=1"), encoding="utf-8")
    options = "--layers", "feats", "--predictions", tmp_path / "p.conllu"
    features = report(run, data / "dev.conllu", *options)["layers"]["feats"]["by_feature"]
    assert features["Number"]["accuracy"] == 1 > features["Person"]["accuracy"]


@pytest.mark.parametrize("learned", SCHEMES)
@pytest.mark.parametrize("options", [("--bio",), ("--after", "en")])
def test_every_scheme_of_spans_trains_and_scores(run, tmp_path, learned, options):
    for scheme, marks in SCHEMES.items():
        tags = [
            f"{mark}-{kind}" if kind else "O" for mark, (_, kind) in zip(marks, NAMES, strict=True)
        ]
        record = {"tokens": [word for word, _ in NAMES], "ner_tags": tags}
        (tmp_path / f"{scheme}.jsonl").write_text(f"{json.dumps(record)}\n" * 20)
    model, layers = tmp_path / "m", ("--layers", "ner_tags")
    run("train", tmp_path / f"{learned}.jsonl", *layers, *options, "-o", model)
    for scheme in SCHEMES:
        scores = report(run, "-m", model, *layers, tmp_path / f"{scheme}.jsonl")
        spans = scores["layers"]["ner_tags"]["spans"]
        assert (spans["f1"], spans["support"]) == (1, 40)
