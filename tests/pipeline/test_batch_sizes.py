"""The paths for few tokens and for many, and the blocks within them, give the same layers."""

import random

import pytest

import fasttag

LAYERS = ("upos", "lemma", "feats", "np", "ner")
SENTENCES = [
    "The geese weren't eating Ada Lovelace's leeks.",
    "She's left, and he'd blorfed two zibbles in Paris.",
    "Les enfants ne sont pas encore arrivés à la maison.",
    "Dogs bark.",
]
SIZES = [
    size for power in range(6, 15) for size in (2**power - 12, 2**power + 1, 3 * 2**power // 2)
]


def rows_of(text):
    doc = fasttag.tag_text(text, line_sentences=True)
    return [(token.text, *map(token.layer, LAYERS)) for sentence in doc for token in sentence]


def sample(size):
    """Return sentences with about so many tokens in all, and the rows that each has alone."""
    rng, alone = random.Random(size), {text: rows_of(text) for text in SENTENCES}
    texts, rows = [], []
    while len(rows) < size:
        texts.append(rng.choice(SENTENCES))
        rows += alone[texts[-1]]
    return texts, rows


@pytest.mark.parametrize("size", SIZES)
class TestAmongAnyNumberOfSentences:
    def test_a_doc(self, size):
        texts, expected = sample(size)
        assert rows_of("\n".join(texts)) == expected

    def test_lists_of_tokens(self, size):
        texts, expected = sample(size)
        tokens = [fasttag.tag_text(text).column("word") for text in texts]
        labels = fasttag.load_bundled("en").predict(tokens, layer=LAYERS)
        assert [label for own in labels for label in own] == [row[1:] for row in expected]

    def test_a_table(self, size):
        pytest.importorskip("pyarrow")
        from fasttag.integrations.arrow import tag_table

        texts, expected = sample(size)
        table = tag_table(texts, layers=LAYERS).to_pydict()
        assert list(zip(*(table[name] for name in ("word", *LAYERS)), strict=True)) == expected
