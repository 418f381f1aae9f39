import json
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import fasttag
from fasttag._pipeline.stages import Stage

TEXT = "The grey geese weren't eating my leeks."
EVERY_LAYER = ("upos", "xpos", "feats", "lemma", "np")


def names(n_sentences, seed):
    rng, X, y = random.Random(seed), [], []
    for _ in range(n_sentences):
        first, last = rng.choice(["Ada", "Jon", "Mira"]), rng.choice(["Vale", "Ortiz", "Berg"])
        X.append([first, last, rng.choice(["left", "visited"]), rng.choice(["Oslo", "Lima"]), "."])
        y.append(["B-PER", "I-PER", "O", "B-LOC", "O"])
    return X, y


@pytest.fixture(scope="module")
def english():
    return fasttag.load_language("en")


@pytest.fixture(scope="module")
def finder():
    return fasttag.load_language("en").fit_layer("ner", *names(60, 0), *names(10, 1))


def phrases(text):
    return [span.text for sentence in fasttag.tag_text(text) for span in sentence.noun_phrases]


def test_a_sentence_gives_every_layer():
    (sentence,) = fasttag.tag_text(f"  {TEXT}\n")
    assert (sentence.text, sentence.start, sentence.end) == (TEXT, 2, 2 + len(TEXT))
    assert sentence == list(sentence)
    geese = sentence[2]
    assert (geese.lemma, geese.upos, geese.xpos) == ("goose", "NOUN", "NNS")
    assert geese.feats == "Number=Plur"
    first, second = sentence.noun_phrases
    assert (first.text, first.start, first.end, first.label) == ("The grey geese", 2, 16, "NP")
    assert second.tokens == sentence[6:8]
    assert json.loads(json.dumps(sentence.to_dict()))["tokens"][2]["lemma"] == "goose"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("clean rooms and friendly staff", ["clean rooms", "friendly staff"]),
        ("Chop the leek, dill and mint.", ["the leek", "dill", "mint"]),
        ("Ida, my aunt, rang.", ["Ida", "my aunt"]),
        ("the town's oldest inn", ["the town's oldest inn"]),
    ],
)
def test_noun_phrases(text, expected):
    assert phrases(text) == expected


def test_no_phrase_holds_half_a_pair_of_brackets():
    rng, words = random.Random(0), ["the", "red", "vitamin", "B", "tablets", "(", ")", "[", "]"]
    found = phrases("\n\n".join(" ".join(rng.choices(words, k=8)) for _ in range(500)))
    assert any("(" in text for text in found)
    assert all(text.count(a) == text.count(b) for text in found for a, b in ("()", "[]"))


def test_the_rule_for_phrases_on_a_tree(tmp_path):
    rows = [
        ("The", "DET", 2, "det"),
        ("town", "NOUN", 5, "nmod:poss"),
        ("'s", "PART", 2, "case"),
        ("oldest", "ADJ", 5, "amod"),
        ("inn", "NOUN", 9, "nsubj"),
        ("near", "ADP", 7, "case"),
        ("Lake", "PROPN", 5, "nmod"),
        ("Orta", "PROPN", 7, "flat"),
        ("shut", "VERB", 0, "root"),
    ]
    path = tmp_path / "tree.conllu"
    lines = (f"{i}\t{w}\t_\t{t}\t_\t_\t{h}\t{r}\t_\t_\n" for i, (w, t, h, r) in enumerate(rows, 1))
    path.write_text("".join(lines))
    expected = ["B-NP", *["I-NP"] * 4, "O", "B-NP", "I-NP", "O"]
    assert fasttag.read_corpus(path, layers="np").labels == [expected]


def test_layers_together_are_those_alone(english):
    X = [[token.text for token in sentence] for sentence in fasttag.tag_text(f"{TEXT} Go!")] + [[]]
    alone = [english.predict(X, layer=layer) for layer in EVERY_LAYER]
    together = [list(zip(*own, strict=True)) for own in zip(*alone, strict=True)]
    assert english.predict(X, layer=EVERY_LAYER) == together
    assert english.score(X, together, layer=EVERY_LAYER) == 1
    assert english.predict(X) == [[label[:2] for label in labels] for labels in together]
    assert (english.layers_, english.derived_layers_) == (
        EVERY_LAYER[:2],
        (*EVERY_LAYER[2:], "ner", "value"),
    )


def test_a_missing_layer_names_those_there_are(english):
    with pytest.raises(ValueError, match="no layer 'vp'; it has upos, xpos, feats, lemma, np, ner"):
        fasttag.tag_text(TEXT)[0].spans("vp")
    with pytest.raises(ValueError, match="'lemma' is not one"):
        english.predict_confidence([["geese"]], layer="lemma")


def test_tags_alone_load_no_later_stage():
    program = "import sys, fasttag; fasttag.tag_text('Go.'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "fasttag._pipeline.pipeline" in modules
    assert "_lemmas" not in modules
    assert "phrase_stage" not in modules


def test_a_layer_of_ones_own_gives_spans_from_raw_text(finder, tmp_path):
    finder.save(tmp_path / "m")
    for copy in (finder, fasttag.load(tmp_path / "m"), pickle.loads(pickle.dumps(finder))):
        _, sentence = copy.tag_text("It rained. Nora Lind visited Oslo.")
        spans = [(span.text, span.label, span.start) for span in sentence.spans("ner")]
        assert spans == [("Nora Lind", "PER", 11), ("Oslo", "LOC", 29)]


def test_a_stage_explains_itself_and_learns_more(finder):
    words = ["Ada", "Vale", "left", "Acme", "."]
    assert finder.predict_confidence([words], layer="ner")[0].shape == (5,)
    assert "B-PER" in str(finder.explain(words, 0, layer="ner"))
    tagger, tags = pickle.loads(pickle.dumps(finder)), ["B-PER", "I-PER", "O", "B-ORG", "O"]
    tagger.partial_fit([words] * 10, [tags] * 10, layer="ner")
    assert tagger.predict([words], layer="ner") == [tags]
    assert tagger.predict([words]) == finder.predict([words])


def test_a_template_reads_an_earlier_layer(english):
    """The new layer is the next word's UPOS, so no word's spelling could give it."""
    X = [[t.text for t in s] for s in fasttag.tag_text(f"{TEXT} She quickly ran to a shop!")]
    y = [[*tags[1:], "END"] for tags in english.predict(X, layer="upos")]
    templates = [fasttag.Template(("upos", 1))]
    tagger = fasttag.load_bundled().fit_layer("next", X * 20, y * 20, templates=templates)
    assert tagger.predict([["He", "sold", "a", "boat"]], layer="next") == [
        ["VERB", "DET", "NOUN", "END"]
    ]


def test_threads_that_open_the_stages_together(english):
    X = [TEXT.split(), ["Dogs", "were", "barking"]] * 50
    tagger = fasttag.load_bundled()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: tagger.predict(X, layer=EVERY_LAYER), range(8)))
    assert results == [english.predict(X, layer=EVERY_LAYER)] * 8


def test_the_bundled_models_accuracy(english, shared):
    path = shared("treebanks/UD_English-EWT/en_ewt-ud-dev.conllu")
    scores = fasttag.evaluate(fasttag.read_corpus(path, layers=EVERY_LAYER), english).layers
    assert scores["upos"]["accuracy"] > 0.966
    assert scores["feats"]["accuracy"] > 0.962
    assert scores["lemma"]["accuracy"] > 0.975
    assert scores["np"]["spans"]["f1"] > 0.93


def test_a_new_kind_of_stage_is_refused_before_it_makes_a_file_that_will_not_open():
    class Toy(Stage):
        kind, reads, layers = "toy", ("lemmas",), ("toy",)

    pipeline = fasttag.load_bundled("en")._current()
    with pytest.raises(ValueError, match="no layer 'lemmas'"):
        pipeline.with_stage(Toy())
    Toy.reads = ("lemma",)
    with pytest.raises(ValueError, match=r"add 'toy' to KINDS"):
        pipeline.with_stage(Toy()).to_sections()
