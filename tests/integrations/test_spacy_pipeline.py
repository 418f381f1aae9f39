import pickle
import warnings
from itertools import count, repeat

import pytest

import fasttag

spacy = pytest.importorskip("spacy")

from spacy.matcher import Matcher  # noqa: E402
from spacy.tokens import Doc, DocBin, Span  # noqa: E402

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
    nlp = load("en", exclude="ner")  # a component reads ahead, to fill its batch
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


STORY = "The grey geese ate my leeks. We liked the town's oldest inn, and its garden.\n\nIt rained."


def chunks(doclike):
    return [(chunk.text, chunk.root.text) for chunk in doclike.noun_chunks]


def test_a_chunks_root_is_its_head_noun(nlp):
    roots = [root for _, root in chunks(nlp(STORY))]
    assert roots == ["geese", "leeks", "We", "inn", "garden", "It"]


@pytest.mark.parametrize("with_data", [False, True])
def test_parts_and_copies_of_a_document_have_the_right_chunks(nlp, with_data):
    doc = nlp(STORY)
    expected, sentences = chunks(doc), list(doc.sents)
    assert [chunk for sentence in sentences for chunk in chunks(sentence)] == expected
    parts = [sentence.as_doc(copy_user_data=with_data) for sentence in sentences]
    assert list(map(chunks, parts)) == list(map(chunks, sentences))
    packed = DocBin(docs=[doc], store_user_data=with_data).to_bytes()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        joined = Doc.from_docs([parts[1], nlp("The end"), parts[0]])
        copies = [Doc(nlp.vocab).from_bytes(doc.to_bytes()), doc.copy()]
    assert chunks(joined) == [*chunks(parts[1]), ("The end", "end"), *chunks(parts[0])]
    copies += DocBin(store_user_data=with_data).from_bytes(packed).get_docs(nlp.vocab)
    assert list(map(chunks, copies)) == [expected] * 3


def test_a_pickled_document_has_its_chunks_and_not_the_model():
    doc = load("en")(STORY)
    data = pickle.dumps(doc)
    assert chunks(pickle.loads(data)) == chunks(doc) and b"manifest.json" not in data
    with pytest.raises(ValueError, match="no model"):
        chunks(pickle.loads(data)[7:].as_doc(copy_user_data=True))


def test_a_document_that_an_earlier_release_pickled_keeps_its_chunks(nlp):
    doc = pickle.loads(pickle.dumps(nlp("Old geese left.")))
    doc.user_data = {"fasttag_noun_chunks": [(0, 9)]}
    assert chunks(doc) == [("Old geese", "geese")]


def test_the_sentences_list_the_documents_chunks_once(nlp):
    doc, calls = nlp(STORY), []
    list_chunks = doc.noun_chunks_iterator
    doc.noun_chunks_iterator = lambda doc: calls.append(doc) or list_chunks(doc)
    assert [len(chunks(sentence)) for sentence in doc.sents] == [2, 3, 1] and len(calls) == 1


def test_given_tokens_are_tagged(nlp):
    words = ["The", "geese", "left", ".", "We", "like", "New York", "."]
    for doc in (nlp(Doc(nlp.vocab, words)), *nlp.pipe([Doc(nlp.vocab, words)])):
        assert [token.text for token in doc] == words
        assert (doc[1].pos_, doc[1].lemma_, str(doc[1].morph)) == ("NOUN", "goose", "Number=Plur")
        assert [sentence.start for sentence in doc.sents] == [0, 4]
        assert [chunk.text for chunk in doc.noun_chunks] == ["The geese", "We", "New York"]
    doc = nlp(Doc(nlp.vocab, words, sent_starts=[i in (0, 6) for i in range(8)]))
    assert [sentence.start for sentence in doc.sents] == [0, 6]
    assert len(nlp(Doc(nlp.vocab))) == 0


def test_merge_noun_chunks_merges(tmp_path):
    nlp = load("en")
    nlp.add_pipe("merge_noun_chunks")
    nlp.to_disk(tmp_path)
    for merging in (nlp, spacy.load(tmp_path)):
        doc = merging("The grey geese ate my leeks. They left.")
        found = [(token.text, token.pos_) for token in doc[:3]]
        assert found == [("The grey geese", "NOUN"), ("ate", "VERB"), ("my leeks", "NOUN")]
        assert [len(chunk) for s in doc.sents for chunk in s.noun_chunks] == [1, 1, 1]


def test_norms_are_spacys(nlp):
    text = "I can't, won’t and I'm gonna say it's Jan. 5; we'd've let's ca"
    theirs = {(token.idx, token.text): token.norm_ for token in spacy.blank("en")(text)}
    ours = {(token.idx, token.text): token.norm_ for token in nlp(text)}
    assert ours[2, "ca"] == "can" and len(both := ours.keys() & theirs.keys()) > 15
    assert {key: ours[key] for key in both} == {key: theirs[key] for key in both}


def test_a_text_over_spacys_limit_is_taken(nlp):
    text = "Dogs bark." + " " * 1_000_000 + "Cats nap."
    assert len(nlp(text)) == len(next(nlp.pipe([text]))) == 7


NAMED = "Ada Byron left Paris.  We met Ada Byron."


@pytest.fixture(scope="module")
def with_names():
    X = [["Ada", "Byron", "left", "Paris", "."], ["We", "met", "Ada", "Byron", "."]] * 5
    y = [["B-PER", "I-PER", "O", "B-LOC", "O"], ["O", "O", "B-PER", "I-PER", "O"]] * 5
    return fasttag.load_bundled("en").fit_layer("ner", X, y)


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def test_a_users_own_layer_gives_entities_with_its_own_labels(with_names, tmp_path):
    nlp = load(model=with_names)
    expected = [("Ada Byron", "PER"), ("Paris", "LOC"), ("Ada Byron", "PER")]
    nlp.to_disk(tmp_path)
    docs = [nlp(NAMED), spacy.load(tmp_path)(NAMED), pickle.loads(pickle.dumps(nlp))(NAMED)]
    docs.append(nlp(Doc(nlp.vocab, NAMED.replace(".", " .").split())))
    assert list(map(entities, docs)) == [expected] * 4
    assert "".join(token.ent_iob_ for token in docs[0]) == "BIOBOOOOBIO"
    assert nlp.get_pipe("ner").labels == ("DATE", "LOC", "MONEY", "PER", "PERCENT", "TIME")
    streamed = nlp.pipe(["", NAMED, " ", NAMED])
    assert list(map(entities, streamed)) == [[], expected, [], expected]


def test_the_bundled_names_have_spacys_labels():
    assert entities(load()(NAMED))[:2] == [
        ("Ada Byron", "PERSON"),
        ("Paris", "GPE"),
    ]


def test_entities_are_of_every_layer():
    tagger = fasttag.load_language("en").add_terms({"LOC": ["tea room"]})
    nlp = load(model=tagger)
    expected = [("Ada Byron", "PERSON"), ("$5", "MONEY"), ("tea room", "LOC"), ("Monday", "DATE")]
    assert entities(nlp("Ada Byron spent $5 in a tea room on Monday.")) == expected
    assert {"PERSON", "GPE", "LOC", "PERCENT"} < set(nlp.get_pipe("ner").labels)


def test_blocked_tokens_stay_outside_every_entity():
    nlp = load()
    doc = nlp.make_doc("Ada Byron left Paris for Rome.")
    doc.set_ents([Span(doc, 5, 6, "CITY")], blocked=[doc[1:2]], default="unmodified")
    doc = nlp(doc)
    assert entities(doc) == [("Paris", "GPE"), ("Rome", "CITY")]
    assert "".join(token.ent_iob_ for token in doc) == "OBOBOBO"


def test_evaluate_scores_the_entities():
    nlp, gold = load(), {"entities": [(0, 9, "PERSON"), (15, 20, "ORG")]}
    example = spacy.training.Example.from_dict(nlp.make_doc("Ada Byron left Paris."), gold)
    assert nlp.evaluate([example])["ents_f"] == pytest.approx(0.5)


def test_the_names_work_after_spacys_own_tokenizer(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("fasttag_ner")
    nlp.to_disk(tmp_path)
    for twin in (nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        found = entities(twin("Tariq Mesa won. Mesa is hot."))
        assert found == [("Tariq Mesa", "PERSON"), ("Mesa", "PERSON")]
        assert "DATE" in twin.get_pipe("fasttag_ner").labels


def test_names_can_be_switched_off_as_in_spacy(with_names):
    assert entities(load(model=with_names, exclude="ner")(NAMED)) == []
    nlp = load(model=with_names, disable=["parser", "ner"])
    assert entities(nlp(NAMED)) == []
    nlp.enable_pipe("ner")
    assert len(nlp(NAMED).ents) == 3
    assert entities(next(nlp.pipe([NAMED], disable=["ner"]))) == []


def test_a_ruler_before_the_names_has_the_last_word(with_names):
    nlp = load(model=with_names)
    nlp.add_pipe("entity_ruler", before="ner").add_patterns([{"label": "POET", "pattern": "Byron"}])
    assert entities(nlp(NAMED)) == [("Byron", "POET"), ("Paris", "LOC"), ("Byron", "POET")]


def test_names_are_found_without_cutting_the_text_again(nlp, tmp_path, monkeypatch):
    nlp.to_disk(tmp_path)
    copies = [nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))]
    expected = entities(nlp(nlp.make_doc(NAMED)))
    monkeypatch.setattr("fasttag.integrations.spacy._spans._find_in_docs", lambda *_: iter(()))
    for copy in copies:
        assert isinstance(copy, spacy.lang.en.English) and "pipe" not in vars(copy)
        assert [entities(doc) for doc in (copy(NAMED), *copy.pipe([NAMED]))] == [expected] * 2
