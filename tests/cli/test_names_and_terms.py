"""`--by full_name` and `--terms`."""

import pytest

import fasttag
from fasttag._io import text_files

ARTICLE = (
    "Maria Okafor runs Dexmar Valves Ltd. The World Health Organization buys from Dexmar.\n\n"
    "Okafor said that the WHO paid $5m on Monday.\n\n"
)


def test_counting_by_full_name(tmp_path, monkeypatch, run):
    text = ARTICLE + "It rained.\n\n" * 100 + "Okafor left Dexmar."
    expected = {"Maria Okafor": 3, "Dexmar Valves Ltd.": 3, "World Health Organization": 2}
    assert fasttag.count(fasttag.tag_text(text), "<ner/>", by="full_name") == expected
    monkeypatch.setattr(text_files, "PIECE_SIZE", 200)
    (tmp_path / "a.txt").write_text(text)
    output = run("count", tmp_path / "a.txt", "--pattern=<ner/>", "--by=full_name", "-j2")
    assert output.splitlines()[1:] == [f"{name}\t{n}" for name, n in expected.items()]


@pytest.mark.parametrize("lang", ["en", "auto"])
def test_the_commands_take_a_file_of_terms(tmp_path, run, lang):
    text, terms = tmp_path / "in.txt", tmp_path / "terms.tsv"
    text.write_text("Take folic acid, or more folic acid.")
    terms.write_bytes("term\tlabel\r\n\r\nfolic acid\tDRUG\r\n".encode("utf-8-sig"))
    options = text, "--terms", terms, "--lang", lang
    assert "folic/B-DRUG acid/I-DRUG" in run("tag", *options)
    assert run("search", '<term="DRUG"/>', *options).count("\tfolic acid\t") == 2
    assert run("count", "--pattern=<term/>", *options) == "item\tcount\nfolic acid\t2\n"


def test_quotes_round_a_cell_are_not_part_of_a_term(tmp_path, run):
    (terms := tmp_path / "terms.tsv").write_text('"tea"\t"A"\n"the ""Ark"""\tB\n"Hi" sign\tC\n')
    text = 'We had tea on the "Ark", by a "Hi" sign.'
    output = run("count", "--pattern=<term/>", "--terms", terms, input=text)
    assert sorted(output.splitlines()[1:]) == ['"""Hi"" sign"\t1', '"the ""Ark"""\t1', "tea\t1"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("tea\tA\njam A\n", "line 2: expected a term, a tab and its label"),
        ("tea\tA\n\n\tB\n", "line 3: the term is empty"),
        ("\n", "it lists no terms"),
    ],
)
def test_a_bad_file_of_terms_is_named_with_its_line(tmp_path, fail, lines, message):
    (terms := tmp_path / "terms.tsv").write_text(lines)
    said = fail("tag", "--terms", terms, input="We had tea.")
    assert "terms.tsv" in said and message in said


def test_the_output_does_not_replace_the_terms(tmp_path, fail):
    (terms := tmp_path / "terms.tsv").write_text("tea\tA\n")
    fail("tag", "--terms", terms, "-o", terms, input="We had tea.")
    assert terms.read_text() == "tea\tA\n"
