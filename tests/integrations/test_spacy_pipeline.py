import pickle
from itertools import count, repeat

import pytest

import fasttag

spacy = pytest.importorskip("spacy")

from spacy.matcher import Matcher  # noqa: E402
from spacy.tokens import Doc, DocBin  # noqa: E402

from fasttag.integrations.spacy import load  # noqa: E402

TEXT = "The grey geese weren't eating my leeks.  They\nleft."


@pytest.fixture(scope="module")
def nlp():
    return load("en")


def facts(doc):
    tokens = [(t.text, t.idx, t.pos_, t.tag_, str(t.morph), t.lemma_) for t in doc]
    return tokens, [s.text for s in doc.sents], [chunk.text for chunk in doc.noun_chunks]


def test_a_document_has_what_tag_text_gives(nlp, texts):
    for text in [TEXT, *texts]:
        doc, sentences = nlp(text), fasttag.tag_text(text)
        tokens, own_sentences, chunks = facts(doc)
        assert doc.text == text
        assert [own for own in tokens if not own[0].isspace()] == [
            (t.text, t.start, t.upos, t.xpos, t.feats.strip("_"), t.lemma)
            for sentence in sentences
            for t in sentence
        ]
        assert list(filter(None, map(str.strip, own_sentences))) == [s.text for s in sentences]
        assert chunks == [phrase.text for s in sentences for phrase in s.noun_phrases]


@pytest.mark.parametrize("batch_size", [None, 1, 3])
def test_a_stream_gives_what_single_calls_do(nlp, texts, batch_size):
    texts = ["", " \n", TEXT, "", "  A dog", "the cat ", *texts, "\t", ""]
    expected = [facts(nlp(text)) for text in texts]
    assert list(map(facts, nlp.pipe(texts, batch_size=batch_size))) == expected
    pairs = nlp.pipe(zip(texts, count()), as_tuples=True, batch_size=batch_size)
    assert [(i, facts(doc)) for doc, i in pairs] == list(enumerate(expected))


def test_a_stream_keeps_spacys_rules():
    nlp = load("en")
    nlp.max_length, made = 20, nlp("Cats nap.")
    docs = nlp.pipe(["Dogs bark.", made, "Mice run.", "long " * 5])
    assert [next(docs).text, next(docs), next(docs).text] == ["Dogs bark.", made, "Mice run."]
    with pytest.raises(ValueError, match="E088"):
        next(docs)
    assert next(nlp.pipe(repeat("Endless."))).text == "Endless."
    nlp.tokenizer = lambda text: Doc(nlp.vocab, [text])
    assert len(next(nlp.pipe(["Dogs bark."]))) == 1


def test_matcher_docbin_and_processes(nlp):
    doc, matcher = nlp(TEXT), Matcher(nlp.vocab)
    matcher.add("bird", [[{"POS": "ADJ"}, {"LEMMA": "goose", "MORPH": "Number=Plur"}]])
    assert [span.text for span in matcher(doc, as_spans=True)] == ["grey geese"]
    packed = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (unpacked,) = DocBin(store_user_data=True).from_bytes(packed).get_docs(nlp.vocab)
    copies = [unpacked, pickle.loads(pickle.dumps(nlp))(TEXT), *nlp.pipe([TEXT] * 3, n_process=2)]
    assert list(map(facts, copies)) == [facts(doc)] * 5


def test_a_saved_pipeline_loads_in_a_new_process(nlp, tmp_path, run_python):
    nlp.to_disk(tmp_path)
    program = """
        import sys, spacy
        doc = spacy.load(sys.argv[1])("The geese left.")
        print(doc[1].lemma_, *doc.noun_chunks)
    """
    assert run_python(program, tmp_path) == "goose The geese"


def test_the_component_sets_lemmas_only_if_asked_and_can_be_sourced():
    plain, full, borrower = (spacy.blank("en") for _ in range(3))
    plain.add_pipe("fasttag")
    full.add_pipe("fasttag", config={"lemmas": True, "features": True})
    borrower.add_pipe("fasttag", source=full)
    found = [
        (t.pos_, t.lemma_, str(t.morph)) for t in (p(TEXT)[2] for p in (plain, full, borrower))
    ]
    assert found == [("NOUN", "", ""), *[("NOUN", "goose", "Number=Plur")] * 2]


def test_a_pickled_component_keeps_its_error_handler():
    component = spacy.blank("en").add_pipe("fasttag")
    component.set_error_handler(spacy.util.ignore_error)
    assert pickle.loads(pickle.dumps(component)).get_error_handler() is spacy.util.ignore_error
