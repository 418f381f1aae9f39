"""`train` and `evaluate` on tagged files as people save them."""

import gzip
import re

import pytest

WORD_ROW = re.compile(r"(?m)^(\d+\t[^\t]*\t_\t[^\t]*\t)[^\t]*")


@pytest.fixture(params=["train", "evaluate"])
def read(request, run, model, tmp_path):
    """Gives the model that was learned, or the scores; with `by=fail`, the message."""

    def read(content, *options, name="gold.conllu", by=run):
        path, output = tmp_path / name, tmp_path / "m"
        path.write_bytes(content)
        if request.param == "evaluate":
            return by("evaluate", path, "-m", model, "--json", *options)
        return by("train", path, "-o", output, *options) or output.read_bytes()

    return read


@pytest.fixture
def gold(data):
    return (data / "dev.conllu").read_bytes().decode()


def test_marks_line_ends_and_gzip(read, gold):
    saved = "\ufeff" + gold.replace("\n\n", "\n\n\n").replace("\n", "\r\n").rstrip()
    assert read(gzip.compress(saved.encode()), name="gold.conllu.gz") == read(gold.encode())


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding(read, fail, gold, encoding):
    assert "--encoding" in read(gold.encode(encoding), by=fail)
    assert read(gold.encode(encoding), "--encoding", encoding) == read(gold.encode())


def test_one_bad_row(read, run, fail, gold):
    first, rest = gold.split("\n\n", 1)
    spoiled = f"{first}\n\n1\tbad\n\n{rest}".encode()
    assert f"gold.conllu, line {len(first.splitlines()) + 2}:" in read(spoiled, by=fail)
    assert read(gold.encode()) == read(spoiled, "--skip-bad")
    assert "Skipped 1 bad sentence." in run.stderr


def test_a_layer_that_is_not_there(read, fail, gold):
    blank = WORD_ROW.sub(r"\1_", gold).encode()
    assert re.search("XPOS column.*--layers", read(blank, "--layers", "upos,xpos", by=fail))
    assert read(blank, "--layers", "upos") == read(gold.encode(), "--layers", "upos")


def test_columns_and_wordtag_hold_the_same_sentences(read):
    columns = b"-DOCSTART- X\nThe\tDET\n1/2 NOUN\n  \n/ PUNCT\n"
    wordtag = b"The/DET 1/2/NOUN\n//PUNCT\n"
    assert read(columns, "--format", "columns") == read(wordtag, "--format", "wordtag")
