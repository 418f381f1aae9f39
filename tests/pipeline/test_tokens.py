import copy
import gc
import pickle

import pytest

from fasttag import Token


@pytest.fixture
def tokens(text_taggers):
    return text_taggers["fr"].tag_text("Elle va au lac.").tokens


def test_fields(tokens):
    assert [(token.text, token.tag, token.start, token.end) for token in tokens[:4]] == [
        ("Elle", "X", 0, 4),
        ("va", "X", 5, 7),
        ("à", "X", 8, 10),
        ("le", "X", 8, 10),
    ]
    assert repr(tokens[0]) == "Token(text='Elle', tag='X', start=0, end=4)"


def test_tokens_compare_by_value(tokens):
    assert tokens[0] == Token("Elle", "X", 0, 4)
    assert len({tokens[0], Token("Elle", "X", 0, 4)}) == 1
    for fields in [
        ("Il", "X", 0, 4),
        ("Elle", "B", 0, 4),
        ("Elle", "X", 1, 4),
        ("Elle", "X", 0, 5),
    ]:
        assert tokens[0] != Token(*fields)
    assert tokens[0] != ("Elle", "X", 0, 4)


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


@pytest.mark.parametrize("fields", [(b"a", "X", 0, 1), ("a", "X", 0.5, 1), ("a", "X", 0, None)])
def test_wrong_types(fields):
    with pytest.raises(TypeError):
        Token(*fields)


def test_the_collector_is_left_as_it_was(text_taggers):
    text_taggers["fr"].tag_text("Elle va.")
    assert gc.isenabled()
    gc.disable()
    try:
        text_taggers["fr"].tag_text("Elle va.")
        assert not gc.isenabled()
    finally:
        gc.enable()
