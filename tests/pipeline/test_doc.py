import copy
import gc
import itertools
import pickle
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

import fasttag
from fasttag import Doc, Sentence
from fasttag._pipeline.runner import Workspace

TEXT = "Ada Byron didn't feed the grey geese in Paris. They flew <b>away</b>.\n\nNo one saw it."
TEXTS = [TEXT, "", " \n", "The café's owners were identiﬁed.", "Dogs bark. " * 40, "😀 Yes!"]
LAYERS = ("upos", "xpos", "feats", "lemma", "np", "ner")


def everything(doc):
    return doc.to_dict(), doc.noun_phrases, doc.entities, [doc.column(name) for name in LAYERS]


def test_a_doc_is_a_list_of_sentences():
    doc = fasttag.tag_text(TEXT)
    assert type(doc) is Doc and doc == list(doc) and all(type(s) is Sentence for s in doc)
    assert (doc.text, doc.lang, len(doc)) == (TEXT, "en", 3)
    assert doc.tokens == [token for sentence in doc for token in sentence]
    assert doc.noun_phrases == [phrase for sentence in doc for phrase in sentence.noun_phrases]
    assert [(name.text, name.label) for name in doc.entities] == [
        ("Ada Byron", "PER"),
        ("Paris", "LOC"),
    ]
    assert doc.entities == doc.spans("ner") == doc[0].entities
    for layer in LAYERS:
        assert doc.column(layer) == [token.layer(layer) for token in doc.tokens]
    assert doc.column("word") == [token.text for token in doc.tokens]


def test_a_doc_that_was_edited_answers_for_what_it_holds():
    doc = fasttag.tag_text(TEXT)
    del doc[0]
    doc[-1].pop()
    for own in (doc, pickle.loads(pickle.dumps(doc))):
        assert own.column("lemma") == [token.lemma for token in doc.tokens]
        assert [phrase.text for phrase in own.noun_phrases] == ["They", "No one", "it"]


def test_stop_words_are_function_words_but_not_negations():
    tokens = fasttag.tag_text("We were not in the house, and no dog didn't bark.").tokens
    assert [t.text for t in tokens if t.is_stop] == ["We", "were", "in", "the", "and", "did"]
    assert [t.text for t in tokens if t.is_punct] == [",", "."]


@pytest.mark.parametrize("text", TEXTS)
def test_results_pickle_with_every_layer(text):
    doc = fasttag.tag_text(text)
    restored = pickle.loads(pickle.dumps(fasttag.tag_text(text)))
    assert restored == doc and everything(restored) == everything(doc)
    assert everything(pickle.loads(pickle.dumps(restored))) == everything(doc)
    for own in (*doc[:2], *doc.tokens[:9], *doc.noun_phrases[:3]):
        assert pickle.loads(pickle.dumps(own)).to_dict() == own.to_dict()
    for sentence in doc[:2]:
        twin = pickle.loads(pickle.dumps(sentence))
        assert (twin.entities, twin.noun_phrases) == (sentence.entities, sentence.noun_phrases)
        assert [t.lemma for p in twin.noun_phrases for t in p.tokens] == [
            t.lemma for p in sentence.noun_phrases for t in p.tokens
        ]


def test_a_pickled_sentence_leaves_the_rest_of_its_text_behind():
    assert b"Paris" not in pickle.dumps(fasttag.tag_text(TEXT)[-1])


def test_fused_words_survive_a_pickle(text_taggers):
    doc = pickle.loads(pickle.dumps(text_taggers["fr"].tag_text("Elle va au lac.")))
    assert doc.column("word") == ["Elle", "va", "à", "le", "lac", "."]


def test_other_processes_can_tag():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        (doc,) = pool.map(fasttag.tag_text, [TEXT])
    assert everything(doc) == everything(fasttag.tag_text(TEXT))


def test_copies_keep_their_layers():
    doc = fasttag.tag_text(TEXT)
    twin = copy.deepcopy(doc)
    assert everything(twin) == everything(copy.copy(doc)) == everything(doc)
    twin[0].clear()
    assert doc[0]


def test_a_layer_that_the_model_lacks_is_named(text_taggers):
    doc = text_taggers["fr"].tag_text("Elle va.")
    assert doc.lang is None
    for own in (doc, pickle.loads(pickle.dumps(doc))):
        with pytest.raises(ValueError, match="no layer 'lemma'"):
            own.column("lemma")
        with pytest.raises(ValueError, match="no layer of names"):
            own.entities  # noqa: B018
    with pytest.raises(ValueError, match="has no spans"):
        fasttag.tag_text(TEXT).spans("upos")


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("options", [{}, {"layer": ("xpos", "lemma"), "line_sentences": True}])
def test_many_texts_are_tagged_as_each_alone(n_jobs, options):
    texts = TEXTS * 300  # several batches
    docs = list(fasttag.tag_texts(iter(texts), n_jobs=n_jobs, **options))
    expected = [fasttag.tag_text(text, **options) for text in TEXTS]
    assert docs == expected * 300
    assert list(map(everything, docs[-len(TEXTS) :])) == list(map(everything, expected))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_texts_are_read_lazily(n_jobs):
    docs = fasttag.tag_texts(itertools.repeat("Dogs bark."), n_jobs=n_jobs)
    assert next(docs).text == "Dogs bark."


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("bad", [None, 3, b"Dogs", ["Dogs"]])
def test_an_item_that_is_no_text_is_named_after_those_before_it(n_jobs, bad):
    docs = fasttag.tag_texts(["One.", "Two.", bad], n_jobs=n_jobs)
    assert [next(docs).text, next(docs).text] == ["One.", "Two."]
    with pytest.raises(TypeError, match="text 2"):
        next(docs)


def test_a_bare_string_is_refused_at_once():
    with pytest.raises(TypeError, match=r"tag_text\(\)"):
        fasttag.tag_texts("Dogs bark.")


def test_a_kept_doc_holds_none_of_its_batch():
    other = " ".join(f"word{i}" for i in range(9000))
    list(fasttag.tag_texts([other], layer="lemma"))  # so that the caches are not counted
    references = sys.getrefcount(other)
    tracemalloc.start()
    kept = next(fasttag.tag_texts(["Dogs bark.", other], layer="lemma"))
    gc.collect()
    n_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept.column("lemma")[0] == "dog"
    assert sys.getrefcount(other) == references and n_bytes < 20_000


def test_joined_sentences_keep_all_their_spans():
    doc = fasttag.tag_text("Ada Byron lives in Paris. Charles Babbage lives in London.")
    names, phrases = doc.entities, doc.noun_phrases
    doc[0].extend(doc.pop(1))
    assert len(names) == 4 and doc.entities == doc[0].entities == names
    assert doc.noun_phrases == phrases and doc[0].text == doc.text


@pytest.mark.parametrize("layer", ["tag", "text", "start"])
def test_a_layer_may_have_the_name_of_a_field(layer):
    tagger = fasttag.load_bundled().fit_layer(layer, [["Dogs", "bark"]] * 9, [["a", "b"]] * 9)
    fields = tagger.tag_text("Dogs bark")[0][0].to_dict()
    assert [fields[key] for key in ("text", "tag", "start")] == ["Dogs", "NOUN", 0]
    assert fields[f"{layer}_layer"] == "a"


def test_a_kept_result_does_not_keep_the_caches_of_a_replaced_model():
    def count_workspaces():
        gc.collect()
        return sum(type(item) is Workspace for item in gc.get_objects())

    tagger, kept, before = fasttag.load_bundled(), [], count_workspaces()
    for i in range(6):
        kept.append(tagger.add_exceptions(words=[f"a-{i}"]).tag_text(TEXT).noun_phrases[0])
    assert count_workspaces() <= before + 1
    assert [span.tokens[0].layer("ner") for span in kept] == ["B-PER"] * 6
    assert count_workspaces() <= before + 3


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_texts_before_a_failure_of_their_source_are_all_given(n_jobs):
    def texts():
        yield from map(str, range(1000))
        raise OSError("the disk has gone")

    docs = []
    with pytest.raises(OSError, match="the disk has gone"):
        for doc in fasttag.tag_texts(texts(), n_jobs=n_jobs):
            docs.append(doc.text)
    assert docs == list(map(str, range(1000)))


@pytest.mark.parametrize("library", ["builtins", "pandas", "polars", "pyarrow"])
def test_a_table_is_not_taken_for_texts(library):
    kind = {"builtins": "dict", "pyarrow": "table"}.get(library, "DataFrame")
    table = getattr(pytest.importorskip(library), kind)({"text": ["Dogs bark."]})
    with pytest.raises(TypeError, match="column"):
        list(fasttag.tag_texts(table))
