import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest

import fasttag

TEXTS = {
    "007": "The dog sees a cat. The cat feeds a bird!",
    "b": "",
    "=c": 'A "horse",\nthen <x> & =1',
}
OPTIONS = ("--text-column", "review", "--id-column", "key")


def write_table(path, texts=TEXTS):
    records = [{"key": key, "stars": 5, "review": text} for key, text in texts.items()]
    if path.suffix == ".parquet":
        pyarrow = pytest.importorskip("pyarrow")
        pytest.importorskip("pyarrow.parquet").write_table(pyarrow.Table.from_pylist(records), path)
    elif path.suffix in (".json", ".jsonl"):
        lines = [records] if path.suffix == ".json" else records
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    else:
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            writer = csv.DictWriter(file, records[0], delimiter=",\t"[path.suffix == ".tsv"])
            writer.writeheader()
            writer.writerows(records)
    return path


def expected_tokens(texts=TEXTS):
    return [
        (key, token.text, token.tag, token.start, token.end)
        for key, text in texts.items()
        for sentence in fasttag.tag_text(text)
        for token in sentence
    ]


def from_json_lines(output):
    return [
        (sentence["id"], token["text"], token["tag"], token["start"], token["end"])
        for sentence in map(json.loads, output.splitlines())
        for token in sentence["tokens"]
    ]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet"])
def test_a_tables_texts_are_tagged_as_each_would_be_alone(run, fail, tmp_path, suffix):
    path = write_table(tmp_path / f"in.{suffix}")
    assert from_json_lines(run("tag", path, *OPTIONS, "--to", "jsonl")) == expected_tokens()
    for options in [(), ("--text-column", "body")]:
        message = fail("tag", path, *options)
        assert all(word in message for word in ("--text-column", "stars", "review"))


def test_threads_keep_the_order_of_many_rows(run, tmp_path):
    texts = {str(i): f"Row {i} has words. " * (i % 9) for i in range(9000)}
    path = write_table(tmp_path / "in.csv", texts)
    output = run("tag", path, *OPTIONS, "--to", "jsonl", "-j", 2)
    assert from_json_lines(output) == expected_tokens(texts)


def test_csv_guards_formulas_and_parquet_is_exact(run, tmp_path):
    path = write_table(tmp_path / "in.csv")
    rows = list(csv.DictReader(io.StringIO(run("tag", path, *OPTIONS, "--to", "csv"))))
    assert {row["id"] for row in rows} == {"007", "'=c"}
    assert not any(re.match("[=+@-].", cell) for row in rows for cell in row.values())

    parquet = pytest.importorskip("pyarrow.parquet")
    run("tag", path, *OPTIONS, "-o", tmp_path / "out.parquet")
    columns = parquet.read_table(tmp_path / "out.parquet").to_pydict()
    found = zip(*map(columns.get, ("id", "word", "upos", "start", "end")), strict=True)
    assert list(found) == expected_tokens()


def test_spans_one_a_row(run, tmp_path):
    output = run("tag", write_table(tmp_path / "in.csv"), *OPTIONS, "--spans", "np", "--to", "csv")
    rows = [row for row in csv.DictReader(io.StringIO(output)) if row["id"] == "007"]
    assert [row["text"] for row in rows] == ["The dog", "a cat", "The cat", "a bird"]
    assert all(TEXTS["007"][int(row["start"]) : int(row["end"])] == row["text"] for row in rows)


@pytest.fixture
def books(tmp_path):
    (tmp_path / "books/old").mkdir(parents=True)
    for name, text in {
        "a&b.txt": "Go <now>.",
        "old/c.txt": "It ran. We sat.",
        ".hid": "No",
    }.items():
        (tmp_path / "books" / name).write_text(text)
    return tmp_path / "books"


def test_each_file_of_a_folder_is_a_document(run, books):
    marks = [line for line in run("tag", books, "--to", "conllu").split("\n") if "newdoc" in line]
    assert marks == ["# newdoc id = a&b.txt", "# newdoc id = old/c.txt"]
    corpus = ElementTree.fromstring(f"<all>{run('tag', books, '--to', 'vrt')}</all>")
    assert [(text.get("id"), len(text)) for text in corpus] == [("a&b.txt", 1), ("old/c.txt", 2)]
    assert "<\t" in corpus[0][0].text


def test_one_bad_byte_need_not_stop_a_job(run, fail, books):
    (books / "b.txt").write_bytes(b"Fine.\n\ncaf\xe9\n")
    assert "b.txt, line 3" in fail("tag", books)
    output = run("tag", books, "--skip-bad")
    assert "Fine/" in output
    assert "sat/" in output
    assert "b.txt, line 3" in run.stderr


@pytest.mark.parametrize(
    "suffix", ["txt", "tsv", "csv", "json", "jsonl", "parquet", "vrt", "conllu", "csv.gz"]
)
@pytest.mark.parametrize("layers", [("upos",), ("upos", "xpos"), ("upos", "lemma")])
@pytest.mark.parametrize("is_table", [False, True])
def test_whatever_is_written_is_read_back(run, tmp_path, suffix, layers, is_table):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    text = 'The "geese" ate 1/2 of it, # & <b> = +. They left_early!'
    source = (write_table(tmp_path / "in.csv", {"a": text}), *OPTIONS) if is_table else ()
    run("tag", *source, "--layers", ",".join(layers), "-o", tmp_path / f"o.{suffix}", input=text)
    corpus = fasttag.read_corpus(tmp_path / f"o.{suffix}", layers=layers)
    sentences = fasttag.tag_text(text, layer=layers)
    assert corpus.tokens == [[token.text for token in sentence] for sentence in sentences]
    assert corpus.labels == [[token.tag for token in sentence] for sentence in sentences]
