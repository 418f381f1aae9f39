"""The paths for few tokens and for many, and the blocks within them, give the same layers."""

import random

import pytest

import fasttag
from fasttag.integrations.arrow import tag_table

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


@pytest.mark.parametrize("size", SIZES)
def test_a_sentence_has_the_same_layers_among_any_number_of_others(size):
    rng, alone = random.Random(size), {text: rows_of(text) for text in SENTENCES}
    texts, expected = [], []
    while len(expected) < size:
        texts.append(rng.choice(SENTENCES))
        expected += alone[texts[-1]]

    assert rows_of("\n".join(texts)) == expected
    table = tag_table(texts, layers=LAYERS).to_pydict()
    assert list(zip(*(table[name] for name in ("word", *LAYERS)), strict=True)) == expected
    tokens = [[word for word, *_ in alone[text]] for text in texts]
    labels = fasttag.load_bundled("en").predict(tokens, layer=LAYERS)
    assert [label for own in labels for label in own] == [row[1:] for row in expected]
