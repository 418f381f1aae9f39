"""A layer that a user adds to a model: from spans by offsets, and as the commands' default."""

import json

import pytest

import fasttag

DRUGS = ["aspirin", "folic acid", "insulin"]


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    path = tmp_path_factory.mktemp("spans") / "export.jsonl"
    spans = [[{"start": 5, "end": 5 + len(drug), "label": "DRUG"}] for drug in DRUGS]
    records = [{"text": f"Take {x} daily.", "spans": y} for x, y in zip(DRUGS, spans, strict=True)]
    records.append({"text": "Take care.", "spans": spans[0], "answer": "reject"})
    path.write_text("".join(json.dumps(record) + "\n" for record in records * 3))
    return path


@pytest.fixture(scope="module")
def drugs(run, export):
    run("train", export, "--after", "en", "-o", export.with_suffix(".model"))
    assert "rejected or ignored: 3 (line 4, line 8, line 12)" in run.stderr
    return export.with_suffix(".model")


def scores(run, *arguments):
    return json.loads(run("evaluate", "--json", *arguments))["layers"]


def test_spans_are_learned_as_ner_and_shown_by_default(run, drugs, export):
    assert run("tag", "-m", drugs, input="Take folic acid") == "Take/O folic/B-DRUG acid/I-DRUG\n"
    assert "\tNOUN\t" in (rows := run("tag", "-m", drugs, "--to", "conllu", input="Take insulin"))
    assert "ner=B-DRUG" in rows
    ((name, layer),) = scores(run, "-m", drugs, export).items()
    assert (name, layer["spans"]["f1"], layer["spans"]["support"]) == ("ner", 1, 9)


def test_the_bundled_names_are_not_shown_by_default(run, tmp_path):
    assert run("tag", input="Take insulin") == "Take/VERB insulin/NOUN\n"
    (tmp_path / "gold.txt").write_text("Visit O\nOslo B-LOC\n")
    assert list(scores(run, tmp_path / "gold.txt")) == ["ner"]


@pytest.mark.parametrize(
    ("gold", "layers"),
    [
        ("Take O\ninsulin S-DRUG\n", ["ner"]),
        ("Take VERB\ninsulin NOUN\n", ["upos"]),
        ("Take VB\ninsulin NN\n", ["xpos"]),
        ("Take VERB O\ninsulin NOUN B-DRUG\n", ["upos", "ner"]),
        ("1\tinsulin\t_\tNOUN\tNN\t_\t_\t_\t_\t_\n", ["upos", "xpos"]),
        ("1\tinsulin\t_\tNOUN\t_\t_\t_\t_\t_\tner=B-DRUG\n", ["upos", "ner"]),
    ],
)
def test_the_layers_that_the_gold_file_has_are_scored(run, drugs, tmp_path, gold, layers):
    (tmp_path / "gold.txt").write_text(gold)
    assert list(scores(run, "-m", drugs, tmp_path / "gold.txt")) == layers


def test_two_models_are_compared_whatever_their_layers_are_called(run, drugs, export, tmp_path):
    run("train", export, "--after", "en", "--layers", "spans", "--order", 1, "-o", tmp_path / "m")
    report = json.loads(run("evaluate", "--json", "-m", drugs, "-m", tmp_path / "m", export))
    assert report["comparison"]["ner"]["scores"] == [1, 1]


def test_a_model_of_spans_alone_can_cut_raw_text(run, export, tmp_path):
    run("train", export, "--dev", export, "-o", tmp_path / "m")
    assert run("tag", "-m", tmp_path / "m", input="Take insulin.") == "Take/O insulin/B-DRUG ./O\n"


def test_init_teaches_the_layer_of_spans_more(run, drugs, tmp_path):
    line = json.dumps({"text": "Rest in Oslo.", "label": [[8, 12, "LOC"]]})
    (tmp_path / "more.jsonl").write_text(f"{line}\n" * 10)
    run("train", tmp_path / "more.jsonl", "--init", drugs, "-o", tmp_path / "m")
    assert "Oslo/B-LOC" in run("tag", "-m", tmp_path / "m", input="Rest in Oslo.")


@pytest.mark.filterwarnings("ignore:.*rejected")
def test_python_trains_the_same_model_and_leaves_the_given_one_alone(drugs, export, tmp_path):
    english = fasttag.load_language("en")
    before = english._to_bytes()
    tagger = fasttag.train(export, after=english, quiet=True)
    assert tagger._to_bytes() == drugs.read_bytes()
    assert english._to_bytes() == before
    assert fasttag.evaluate(export, tagger).layers["ner"]["spans"]["f1"] == 1
