import copy
import pickle

import pytest

import fasttag

nltk = pytest.importorskip("nltk")

from fasttag.integrations.nltk import Tagger  # noqa: E402

GOLD = [
    [("the", "DET"), ("dog", "NOUN"), ("barks", "VERB"), (".", "PUNCT")],
    [("the", "DET"), ("bark", "NOUN"), ("peels", "NOUN")],  # the model learned VERB
]


def test_a_chunk_grammar_reads_the_tags():
    words = nltk.NLTKWordTokenizer().tokenize('The little dog said "hello" to a well-known cat.')
    tagged = fasttag.pos_tag(words)
    tree = nltk.RegexpParser("NP: {<DT><JJ>*<NN>}\nPP: {<TO><NP>}").parse(tagged)
    phrases = [(t.label(), " ".join(word for word, _ in t.leaves())) for t in tree.subtrees()]
    assert phrases[1:] == [
        ("NP", "The little dog"),
        ("PP", "to a well-known cat"),
        ("NP", "a well-known cat"),
    ]
    assert ("``", "``") in tagged and ("''", "''") in tagged


def test_with_no_arguments_it_is_pos_tag(sentences):
    tagger = Tagger()
    assert isinstance(tagger, nltk.tag.TaggerI)
    assert tagger.tag_sents(sentences) == [tagger.tag(words) for words in sentences]
    assert tagger.tag_sents(sentences) == fasttag.pos_tag_sents(sentences)
    assert tagger.accuracy([[("Go", "VB"), ("to", "TO"), ("the", "wrong"), ("door", "NN")]]) == 0.75


def test_a_layer_gives_the_models_own_tags(english, tiny, sentences):
    assert Tagger(layer="upos").tag_sents(sentences) == english.tag_sents(sentences)
    assert Tagger(tiny, layer="feats").tag(["dogs", "bark", "."])[0] == ("dogs", "Number=Plur")


def test_nltks_scores_work(tiny):
    tagger = Tagger(tiny)
    assert tagger.accuracy(GOLD) == 6 / 7
    confusion = tagger.confusion(GOLD)
    assert (confusion["NOUN", "VERB"], confusion["NOUN", "NOUN"]) == (1, 2)
    assert (tagger.precision(GOLD)["VERB"], tagger.recall(GOLD)["NOUN"]) == (1 / 2, 2 / 3)
    assert "PUNCT" in tagger.evaluate_per_tag(GOLD)


def test_a_brill_tagger_corrects_it(tiny):
    templates = [nltk.tbl.Template(nltk.tag.brill.Word([0]))]
    brill = nltk.BrillTaggerTrainer(Tagger(tiny), templates).train(GOLD, min_score=1)
    assert brill.accuracy(GOLD) == 1


def test_copies_work_after_the_file_is_gone(tiny, tmp_path):
    tiny.save(tmp_path / "tiny.model")
    tagger = Tagger(tmp_path / "tiny.model")
    (tmp_path / "tiny.model").unlink()
    for other in (copy.deepcopy(tagger), pickle.loads(pickle.dumps(tagger))):
        assert other.tag(["the", "dog", "barks", "."]) == GOLD[0]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"model": fasttag.PerceptronTagger()}, fasttag.NotFittedError, "fit"),
        ({"model": fasttag.LogLinearLanguageModel()}, TypeError, "LogLinearLanguageModel"),
        ({"model": "no-such.model"}, FileNotFoundError, "no-such.model"),
        ({"layer": "stem"}, ValueError, "upos, xpos"),
    ],
)
def test_a_bad_model_fails_at_once(arguments, error, message):
    with pytest.raises(error, match=message):
        Tagger(**arguments)
