import copy
import json
import pickle

import pytest

import fasttag

spacy = pytest.importorskip("spacy")

from spacy.matcher import Matcher  # noqa: E402
from spacy.tokens import Doc  # noqa: E402
from spacy.training import Example  # noqa: E402


def pipeline(*before, **config):
    nlp = spacy.blank("en")
    for name in before:
        nlp.add_pipe(name)
    nlp.add_pipe("fasttag", config=config)
    return nlp


def annotations(docs):
    return [[[token.pos_, token.tag_, str(token.morph)] for token in doc] for doc in docs]


def labels(tokens):
    return [(token.pos_, token.tag_) for token in tokens if not token.is_space]


def labels_by_sentence(tagger, sentences):
    return [label for sentence in tagger.predict(sentences) for label in sentence]


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


@pytest.fixture(scope="module")
def core():
    """spaCy's small English pipeline, with fasttag in place of its tagger."""
    pytest.importorskip("en_core_web_sm", reason="spaCy's en_core_web_sm is not installed")
    nlp = spacy.load("en_core_web_sm")
    nlp.replace_pipe("tagger", "fasttag")
    return nlp


@pytest.fixture
def tiny_path(tiny, tmp_path):
    tiny.save(tmp_path / "tiny.model")
    return tmp_path / "tiny.model"


def test_it_sets_the_treebanks_own_tags(nlp):
    doc = nlp("She went to the school (again).")
    assert " ".join(t.tag_ for t in doc) == "PRP VBD IN DT NN -LRB- RB -RRB- ."
    assert " ".join(t.pos_ for t in doc) == "PRON VERB ADP DET NOUN PUNCT ADV PUNCT PUNCT"
    assert {"NN", "-LRB-"} < set(nlp.pipe_labels["fasttag"])
    assert not doc.has_annotation("MORPH") and not doc.has_annotation("SENT_START")


def test_whitespace_is_tagged_and_hidden_from_the_model(nlp):
    doc = nlp("  They  can\nfish\there ")
    assert {(t.pos_, t.tag_) for t in doc if t.is_space} == {("SPACE", "_SP")}
    assert labels(doc) == labels(nlp("They can fish here"))
    assert annotations(nlp.pipe(["", " ", ""])) == [[], [["SPACE", "_SP", ""]], []]


@pytest.fixture(scope="module")
def first_words():
    """A pipeline whose model only tells whether a word starts a sentence."""
    templates = [fasttag.Template(), fasttag.Template(("word", -1))]
    tagger = fasttag.CRFTagger(templates=templates, l2=0.01, all_possible_transitions=False)
    tagger.fit([list("abcdefgh")], [["first", *["later"] * 7]])
    nlp = pipeline()
    nlp.get_pipe("fasttag").tagger = tagger
    return nlp


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One two. Three four! Five?! Six", ["One", "Three", "Five", "Six"]),
        ('He said "Stop." Then (it ended.) "Why', ["He", "Then", '"']),
        ("A title\n\nOne line\nand more.\nNext", ["A", "One", "Next"]),
        ("Mr. Smith paid 3.50 for it", ["Mr."]),
    ],
)
def test_without_boundaries_it_guesses_them(first_words, text, expected):
    assert [token.text for token in first_words(text) if token.tag_ == "first"] == expected


def test_given_boundaries_are_followed(first_words):
    words, starts = ["a", ".", "b", "c", "d"], [True, False, False, True, False]
    doc = first_words(Doc(first_words.vocab, words, sent_starts=starts))
    assert [token.tag_ == "first" for token in doc] == starts
    assert [token.is_sent_start for token in doc] == starts


def test_with_a_sentencizer_each_sentence_is_tagged_alone(english, texts):
    for doc in pipeline("sentencizer").pipe(texts):
        sentences = [[token.text for token in s if not token.is_space] for s in doc.sents]
        assert labels(doc) == labels_by_sentence(english, sentences)


def test_a_documents_neighbours_change_nothing(nlp, first_words, texts):
    texts = [*texts, "It ends.", '"Book it', "No stop", "(here"]
    for tagging in (nlp, first_words):
        alone = annotations(map(tagging, texts))
        assert annotations(tagging.pipe(texts)) == alone
        assert annotations(tagging.pipe(texts, batch_size=3)) == alone


def test_two_processes(tiny_path, texts):
    for nlp in (pipeline(), pipeline("sentencizer", model=str(tiny_path))):
        docs = list(nlp.pipe(texts * 2, n_process=2, batch_size=3))
        assert annotations(docs) == annotations(nlp.pipe(texts * 2))


def test_features_become_morph(tiny_path):
    nlp = pipeline(model=str(tiny_path))
    doc = nlp("the dog  barks")
    assert annotations([doc])[0] == [
        ["DET", "DET", ""],
        ["NOUN", "NOUN", "Number=Sing"],
        ["SPACE", "_SP", ""],
        ["VERB", "VERB", "Number=Sing|Person=3"],
    ]
    matcher = Matcher(nlp.vocab)
    matcher.add("third person", [[{"MORPH": {"IS_SUPERSET": ["Person=3"]}}]])
    assert [span.text for span in matcher(doc, as_spans=True)] == ["barks"]


def test_the_matcher_reads_tags(nlp):
    matcher = Matcher(nlp.vocab)
    matcher.add("phrase", [[{"POS": "ADJ"}, {"TAG": "NNS"}]])
    doc = nlp("The big dogs chased a small cat.")
    assert [span.text for span in matcher(doc, as_spans=True)] == ["big dogs"]


def test_only_universal_tags_reach_pos(train_tiny):
    nlp = pipeline()
    component = nlp.get_pipe("fasttag")
    component.tagger = train_tiny("tag", [1])
    assert labels(nlp("the dog")) == [("DET", "DET"), ("NOUN", "NOUN")]
    component.tagger.partial_fit([["the", "dog"]] * 9, [["DET", "animal"]] * 9)
    assert labels(nlp("the dog")) == [("", "DET"), ("", "animal")]
    assert "animal" in component.labels
    with pytest.raises(ValueError, match="Number=Plur"):
        component.tagger = train_tiny("upos", [2])


def test_evaluate_scores_each_layer(tiny_path):
    nlp = pipeline(model=str(tiny_path))
    gold = {
        "tags": ["NOUN", "VERB", "PUNCT"],
        "pos": ["NOUN", "NOUN", "PUNCT"],
        "morphs": ["Number=Plur", "Number=Sing", "PunctType=Peri"],
    }
    scores = nlp.evaluate([Example.from_dict(nlp.make_doc("dogs bark."), gold)])
    found = [scores["tag_acc"], scores["pos_acc"], scores["morph_acc"]]
    assert found == pytest.approx([1, 2 / 3, 1 / 3])


def test_tags_outlive_a_memory_zone(tiny_path):
    nlp = pipeline(model=str(tiny_path))
    with nlp.memory_zone():
        inside = annotations([nlp("the dog  barks")])
    assert annotations([nlp("the dog  barks")]) == inside


def test_a_new_process_finds_it_by_its_entry_point(nlp, tiny_path, tmp_path, run_python):
    text = "The dog barks. Dogs bark."
    saved = pipeline("sentencizer", model=str(tiny_path))
    saved.to_disk(tmp_path / "saved")
    tiny_path.unlink()
    program = """
        import json, sys, spacy

        blank = spacy.blank("en")
        blank.add_pipe("fasttag")
        assert "fasttag._chain" not in sys.modules
        docs = [nlp(sys.argv[2]) for nlp in (blank, spacy.load(sys.argv[1]))]
        print(json.dumps([[[t.pos_, t.tag_, str(t.morph)] for t in doc] for doc in docs]))
    """
    printed = run_python(program, tmp_path / "saved", text)
    assert json.loads(printed) == annotations([nlp(text), saved(text)])


def test_copies_work_after_the_file_is_gone(tiny_path, texts):
    nlp = pipeline(model=str(tiny_path))
    expected = annotations(nlp.pipe(texts))
    tiny_path.unlink()
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for other in (from_bytes, pickle.loads(pickle.dumps(nlp)), copy.deepcopy(nlp)):
        assert annotations(other.pipe(texts)) == expected


def test_a_models_functions_come_from_the_registry(train_tiny, tmp_path):
    functions = {"size": len}
    spacy.registry.misc("word_functions", func=lambda: functions)
    train_tiny(functions=functions).save(tmp_path / "own.model")
    config = {"model": str(tmp_path / "own.model"), "functions": {"@misc": "word_functions"}}
    pipeline(**config).to_disk(tmp_path / "saved")
    assert labels(spacy.load(tmp_path / "saved")("the dog")) == [("DET", "DET"), ("NOUN", "NOUN")]


def test_a_missing_or_damaged_model_is_named(tiny_path, tmp_path):
    with pytest.raises(FileNotFoundError, match="no-such"):
        pipeline(model="no-such.model")
    with pytest.raises(ValueError, match="no-such"):
        pipeline(lang="no-such")
    pipeline(model=str(tiny_path)).to_disk(tmp_path / "saved")
    (tmp_path / "saved/fasttag/tagger.model").write_bytes(tiny_path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"tagger\.model"):
        spacy.load(tmp_path / "saved")


def test_the_rest_of_spacys_pipeline_works(core, nlp):
    text = "The children were running to bigger houses in London. She saw mice."
    doc = core(text)
    lemmas = "the child be run to big house in London . she see mouse ."
    assert [token.lemma_ for token in doc] == lemmas.split()
    assert [token.tag_ for token in doc] == [token.tag_ for token in nlp(text)]
    assert doc[1].morph.get("Number") == ["Plur"]
    assert [chunk.text for chunk in doc.noun_chunks][:2] == ["The children", "bigger houses"]
    assert [entity.text for entity in doc.ents] == ["London"] and len(list(doc.sents)) == 2


def test_the_lemmatizer_works_without_the_neural_components(core, tmp_path):
    core.to_disk(tmp_path)
    lean = spacy.load(tmp_path, exclude=["tok2vec", "parser", "senter", "ner"])
    assert lean.pipe_names == ["tagger", "attribute_ruler", "lemmatizer"]
    docs = lean.pipe(["She saw mice.", "They sold a saw."], n_process=2, batch_size=1)
    assert [[token.lemma_ for token in doc][-3:-1] for doc in docs] == [
        ["see", "mouse"],
        ["a", "saw"],
    ]
