import random

import pytest
from click.testing import CliRunner

from fasttag._cli.group import fasttag

NOUNS = ["dog", "cat", "bird", "farmer", "café", "horse"]
VERBS = ["sees", "likes", "feeds", "paints"]


def make_treebank(n_sentences, seed):
    """Sentences such as "The dog sees a cat." and, with a fused form, "... du cat!"."""
    choose = random.Random(seed).choice
    lines = []
    for index in range(n_sentences):
        subject, verb, thing, stop = choose(NOUNS), choose(VERBS), choose(NOUNS), choose(".!")
        link = choose(["a", "du"])
        words = [("The", "DET", "DT", "_"), (subject, "NOUN", "NN", "Number=Sing")]
        words += [(verb, "VERB", "VBZ", "Number=Sing|Person=3")]
        words += [("de", "ADP", "IN", "_")] * (link == "du")
        words += [("le" if link == "du" else "a", "DET", "DT", "_")]
        words += [(thing, "NOUN", "NN", "Number=Sing"), (stop, "PUNCT", ".", "_")]
        lines += ["# newpar"] * (index % 4 == 0)
        lines.append(f"# text = The {subject} {verb} {link} {thing}{stop}")
        for number, (word, *tags) in enumerate(words, 1):
            lines += ["4-5\tdu" + "\t_" * 8] * (word == "de")
            misc = "SpaceAfter=No" if number == len(words) - 1 else "_"
            lines.append("\t".join([str(number), word, "_", *tags, "_", "_", "_", misc]))
        lines.append("")
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="session")
def run():
    """Runs the command, which must succeed; gives its standard output."""

    def run(*arguments, input=None):
        result = CliRunner().invoke(fasttag, map(str, arguments), input, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        run.stderr = result.stderr
        return result.stdout_bytes.decode()

    return run


@pytest.fixture(scope="session")
def fail():
    """Runs the command, which must fail without a traceback; gives its message."""

    def fail(*arguments, input=None):
        result = CliRunner().invoke(fasttag, map(str, arguments), input, catch_exceptions=False)
        assert result.exit_code in (1, 2), result.stdout
        return result.stderr

    return fail


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (folder / "train.conllu").write_bytes(make_treebank(80, seed=0).encode())
    (folder / "dev.conllu").write_bytes(make_treebank(12, seed=1).encode())
    (folder / "names.txt").write_text(
        "Ada B-PER\nByron I-PER\nsaw O\nRome B-LOC\n\nRome B-LOC\nmet O\nAda B-PER\n\n" * 10
    )
    return folder


@pytest.fixture(scope="session")
def model(run, data):
    """Has UPOS, XPOS and a segmenter."""
    options = ["--dev", data / "dev.conllu", "--layers", "upos,xpos"]
    run("train", data / "train.conllu", *options, "-o", data / "toy.model")
    return data / "toy.model"


@pytest.fixture(scope="session")
def names_model(run, data):
    run("train", data / "names.txt", "--format", "columns", "--bio", "-o", data / "names.model")
    return data / "names.model"
