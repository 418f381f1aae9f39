import difflib
import pickle

import pytest

import fasttag

TEXT = 'Dr. Lee didn\'t buy the "well-known" book (for $3.50).\nShe cannot read it!'


def test_sentences_are_slices_and_words_follow_nltk():
    assert fasttag.sent_tokenize(TEXT) == TEXT.split("\n")
    words = "Dr. Lee did n't buy the `` well-known '' book ( for $ 3.50 ) . She can not read it !"
    assert fasttag.word_tokenize(TEXT) == words.split()
    assert fasttag.word_tokenize("Go. Now.", preserve_line=True) == ["Go.", "Now", "."]
    assert fasttag.word_tokenize(" ") == fasttag.sent_tokenize("") == []


@pytest.mark.parametrize(
    "text",
    ['He said "go home."', "He said ''go.''", 'She wrote ("yes.")', "\"'Hi,' he said.\"", '"Go!"'],
)
def test_quotes_open_and_close_as_in_nltk(text):
    pytest.importorskip("nltk", minversion="3.10")  # 3.9.1 leaves an opening quote on its word
    tokenize = pytest.importorskip("nltk.tokenize").NLTKWordTokenizer().tokenize
    assert fasttag.word_tokenize(text) == tokenize(text)


def test_words_agree_with_nltks_on_a_treebank(shared):
    tokenize = pytest.importorskip("nltk.tokenize").NLTKWordTokenizer().tokenize
    corpus = fasttag.read_corpus(shared("treebanks/UD_English-EWT/en_ewt-ud-dev.conllu"))
    n_same = n_words = 0
    for sentence in corpus._sentences:
        ours, theirs = fasttag.word_tokenize(sentence.text), tokenize(sentence.text)
        blocks = difflib.SequenceMatcher(None, ours, theirs, False).get_matching_blocks()
        n_same, n_words = n_same + sum(block.size for block in blocks), n_words + len(theirs)
    assert n_same / n_words > 0.99


def test_the_lemmatiser_follows_the_part_of_speech():
    lemmatize = pickle.loads(pickle.dumps(fasttag.WordNetLemmatizer())).lemmatize
    assert [lemmatize("geese"), lemmatize("leaves"), lemmatize("leaves", "v")] == [
        *("goose", "leaf", "leave")
    ]
    assert [lemmatize("meeting"), lemmatize("meeting", pos="v")] == ["meeting", "meet"]
    assert lemmatize("better", "a") == "good"
    with pytest.raises(ValueError, match="pos must be"):
        lemmatize("dogs", "NNS")


def test_penn_escapes_are_brackets():
    assert [tag for _, tag in fasttag.pos_tag(["-LRB-", "so", "-RRB-"])][::2] == ["(", ")"]
