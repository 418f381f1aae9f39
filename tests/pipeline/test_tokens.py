import copy
import gc
import pickle

import pytest
from fasttag._pipeline.tokens import Document

from fasttag import Token
from fasttag._text.column import Column


@pytest.fixture
def segmented(segmenters):
    return segmenters["fr"].segment("Elle va au lac.")


@pytest.fixture
def tokens(segmented):
    (tokens,) = Document(segmented, Column.of(["A", ("B", "C")] * 3), None).sentences()
    return tokens


def test_fields(tokens):
    assert [(token.text, token.tag, token.start, token.end) for token in tokens[:4]] == [
        ("Elle", "A", 0, 4),
        ("va", ("B", "C"), 5, 7),
        ("à", "A", 8, 10),
        ("le", ("B", "C"), 8, 10),
    ]
    assert repr(tokens[0]) == "Token(text='Elle', tag='A', start=0, end=4)"


def test_tokens_compare_by_value(tokens):
    assert tokens[0] == Token("Elle", "A", 0, 4)
    assert len({tokens[0], Token("Elle", "A", 0, 4)}) == 1
    for fields in [
        ("Il", "A", 0, 4),
        ("Elle", "B", 0, 4),
        ("Elle", "A", 1, 4),
        ("Elle", "A", 0, 5),
    ]:
        assert tokens[0] != Token(*fields)
    assert tokens[0] != ("Elle", "A", 0, 4)


@pytest.mark.parametrize("name", ["text", "tag", "start", "end", "other"])
def test_a_token_cannot_be_changed(tokens, name):
    with pytest.raises(AttributeError):
        setattr(tokens[0], name, 1)


def test_a_token_does_not_unpack(tokens):
    with pytest.raises(TypeError):
        list(tokens[0])


def test_copies_leave_the_rest_of_the_text_behind(tokens):
    assert pickle.loads(pickle.dumps(tokens)) == copy.deepcopy(tokens) == tokens
    assert b"lac" not in pickle.dumps(tokens[0])


@pytest.mark.parametrize("fields", [(b"a", "A", 0, 1), ("a", "A", 0.5, 1), ("a", "A", 0, None)])
def test_wrong_types(fields):
    with pytest.raises(TypeError):
        Token(*fields)


def test_the_collector_is_left_as_it_was(segmented):
    document = Document(segmented, Column.of("A" * 6), None)
    document.sentences()
    assert gc.isenabled()
    gc.disable()
    try:
        document.sentences()
        assert not gc.isenabled()
    finally:
        gc.enable()
