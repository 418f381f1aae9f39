"""Templates, lexicons, functions of a word, users' own features, and keeping only the strongest."""

from collections import Counter

import numpy as np
import pytest

import fasttag
from fasttag import CRFTagger, Template

ANIMALS = ["cat", "dog", "hen", "fox"] * 5
COLOURS = ["red", "tan", "ash", "jet"] * 5
X = [[word] for word in ANIMALS + COLOURS]
Y = [["NOUN"]] * 20 + [["ADJ"]] * 20
KINDS = dict.fromkeys([*ANIMALS, "owl"], "animal") | dict.fromkeys([*COLOURS, "sky"], "colour")


def feature_names(tagger, tokens, tags):
    return {feature for feature, _ in tagger.active_features(tokens, tags).names}


def names_learnt(tokens, **options):
    """The features of the first token. A CRF keeps a weight for all that training has seen."""
    tags = ["A"] + ["B"] * (len(tokens) - 1)
    tagger = CRFTagger(**options).fit([tokens, tokens[:1], tokens[:1]], [tags, ["A"], ["C"]])
    return {name for name, part in tagger.active_features(tokens, tags).names if part == "tag=A"}


@pytest.mark.parametrize(
    ("atoms", "name"),
    [
        ([], "bias"),
        ([("word", 0)], "word[0]=Éclair-42"),
        ([("lower", 0)], "lower[0]=éclair-00"),
        ([("prefix2", 0)], "prefix2[0]=éc"),
        ([("suffix2", 1)], "suffix2[1]=本語"),
        ([("word", -1), ("lower", 1)], "word[-1]=<boundary> & lower[1]=日本語"),
    ],
)
def test_what_a_template_sees(atoms, name):
    assert names_learnt(["Éclair-42", "日本語"], templates=[Template(*atoms)]) == {name}


def test_the_default_templates_are_a_list_to_extend():
    templates = fasttag.default_templates()
    templates.append(Template(("word", 3)))
    assert templates[:-1] == fasttag.default_templates()
    assert "word[3]=<boundary>" in names_learnt(["a", "b"], templates=templates)


def test_bad_templates(tagger_class):
    with pytest.raises(TypeError, match="pairs"):
        Template("lower", 0)
    with pytest.raises(ValueError, match="further"):
        Template(("lower", 99))
    with pytest.raises(ValueError, match="'lowre'"):
        tagger_class(templates=[Template(("lowre", 0))]).fit(X, Y)


def test_ambiguity_classes_list_a_words_common_tags(train):
    tagger = CRFTagger().fit(train.X, train.upos)
    assert "ambiguity[0]=NOUN|VERB" in feature_names(tagger, ["duck"], ["NOUN"])
    tagger.set_params(ambiguity_classes=False).fit(train.X, train.upos)
    assert not any("ambiguity" in template for template in tagger.info()["templates"])


@pytest.mark.parametrize(
    "option", [{"lexicons": {"kind": KINDS}}, {"functions": {"kind": KINDS.get}}]
)
def test_word_classes_reach_words_not_seen_in_training(tagger_class, option, tmp_path):
    tagger = tagger_class(templates=[Template(("word", 0))], **option).fit(X, Y)
    tagger.save(tmp_path / "kinds.model")
    loaded = fasttag.load(tmp_path / "kinds.model", option.get("functions"))
    for model in (tagger, loaded, tagger_class(**loaded.get_params()).fit(X, Y)):
        assert model.predict([["owl"], ["sky"]]) == [["NOUN"], ["ADJ"]]
    assert "kind[0]=animal" in feature_names(tagger, ["owl"], ["NOUN"])


def test_a_function_is_called_once_for_each_new_word(tagger_class):
    calls = Counter()
    tagger = tagger_class(functions={"kind": lambda w: calls.update([w]) or KINDS.get(w)}).fit(X, Y)
    assert calls == Counter({*ANIMALS, *COLOURS})
    calls.clear()
    tagger.predict([["owl", "sky", "owl"]] * 1000)
    assert calls == {"owl": 1, "sky": 1}


def test_a_function_that_raises_leaves_the_tagger_usable(tagger_class):
    tagger = tagger_class(functions={"kind": KINDS.__getitem__}).fit(X, Y)
    for _ in range(2):
        with pytest.raises(Exception, match="emu"):
            tagger.predict([["cat", "emu"]])
    assert tagger.predict(X) == Y


def test_loading_names_the_functions_that_it_needs(tagger_class, tmp_path):
    tagger_class(functions={"kind": KINDS.get}).fit(X, Y).save(tmp_path / "kinds.model")
    with pytest.raises(ValueError, match=r"functions=\{'kind'"):
        fasttag.load(tmp_path / "kinds.model")


@pytest.mark.parametrize(
    ("token", "names"),
    [
        (["a", "b"], {"a", "b"}),
        ({"a", "b"}, {"a", "b"}),
        ({"w": "cat", "size": 0.5, "title": True}, {"w:cat", "size", "title"}),
        ({"next": {"w": "cat"}, "ends": ["t", "at"]}, {"next:w:cat", "ends:t", "ends:at"}),
        (np.array([0.5, 2.0]), {"0", "1"}),
        ({"vector": np.array([0.5, 2.0], np.float32)}, {"vector:0", "vector:1"}),
    ],
)
def test_the_forms_of_own_features(token, names):
    assert names_learnt([token]) == names


def test_real_values_count_with_their_sign(tagger_class):
    vectors = np.random.default_rng(0).normal(size=(150, 4, 3))
    tags = (vectors[..., 0] > vectors[..., 1]).astype(int).tolist()
    tagger = tagger_class().fit(iter(vectors[:100]), tags[:100])
    assert tagger.score(vectors[100:], tags[100:]) > 0.9


def test_words_and_features_do_not_mix(tagger_class, tagger):
    with pytest.raises(TypeError, match="token 0"):
        tagger.predict([[{"w": "cat"}]])
    with pytest.raises(TypeError, match="token 0"):
        tagger_class().fit([[["a"], ["b"]]], [["A", "B"]]).predict([["cat"]])


def test_max_features_keeps_the_strongest(tagger_class, tagger, train, dev, tmp_path):
    small = tagger_class(max_features=200).fit(train.X, train.upos)
    assert len(small.weights_) <= 200 < len(tagger.weights_) / 2
    assert small.score(dev.X, dev.upos) > 0.95
    small.save(tmp_path / "small.model")
    assert fasttag.load(tmp_path / "small.model").predict(dev.X) == small.predict(dev.X)
