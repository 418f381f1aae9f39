import subprocess
import sys
import textwrap

import pytest

import fasttag

TINY = [
    "the/DET/_ dog/NOUN/Number=Sing barks/VERB/Number=Sing|Person=3 ./PUNCT/_",
    "dogs/NOUN/Number=Plur bark/VERB/Tense=Pres ./PUNCT/_",
    "the/DET/_ bark/NOUN/Number=Sing peels/VERB/Number=Sing|Person=3",
]


@pytest.fixture(scope="session")
def english():
    return fasttag.load_bundled("en")


@pytest.fixture(scope="session")
def train_tiny():
    """Trains a tagger that has no segmenter, with these columns of `TINY` as its layers."""
    rows = [[word.split("/") for word in line.split()] for line in TINY]

    def train(layers=("upos", "feats"), columns=(1, 2), **options):
        X = [[row[0] for row in sentence] for sentence in rows]
        y = [[tuple(row[c] for c in columns) for row in sentence] for sentence in rows]
        return fasttag.PerceptronTagger(layers=layers, **options).fit(X, y)

    return train


@pytest.fixture(scope="session")
def tiny(train_tiny):
    return train_tiny()


@pytest.fixture(scope="session")
def texts():
    return [
        "Time flies like an arrow. Fruit flies like a banana!",
        "",
        "She didn’t want to book a well-known café in Hà Nội 😀, so we left.",
        "  \n ",
        '"Can you can a can?" he asked.\n\nNO ONE KNOWS',
        "a\0b costs $3.50 at http://example.com/x",
    ]


@pytest.fixture(scope="session")
def sentences(english, texts):
    found = [[token.text for token in s] for text in texts for s in english.tag_text(text)]
    return [*found, [], ["", "cats", " ", "\n"]]


@pytest.fixture(scope="session")
def run_python():
    """Runs a program in a new process, and returns what it printed."""

    def run(program, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(program), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run
