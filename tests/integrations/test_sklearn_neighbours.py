import pickle

import pytest

pytest.importorskip("sklearn")

from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

import fasttag
from fasttag.integrations.sklearn import CRF, LemmaAnalyzer

X = [[{"w": "the"}, {"w": "dog"}, {"w": "barks"}], [{"w": "dogs"}, {"w": "bark"}]]
y = [["D", "N", "V"], ["N", "V"]]


def test_a_vectoriser_counts_lemmas_and_pickles():
    texts = ["The geese were eating.", "A goose ate two leeks.", ""]
    vectoriser = clone(TfidfVectorizer(analyzer=LemmaAnalyzer(["NOUN", "VERB"]))).fit(texts)
    assert sorted(vectoriser.vocabulary_) == ["eat", "goose", "leek"]
    copy = pickle.loads(pickle.dumps(vectoriser))
    assert (copy.transform(texts) != vectoriser.transform(texts)).nnz == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The room wasn't clean.", "room not clean"),
        ("There is no pool, nor a bar.", "no pool nor bar"),
        ("Nothing ever works without power.", "nothing ever work without power"),
    ],
)
def test_the_analyser_keeps_negations(text, expected):
    assert LemmaAnalyzer()(text) == expected.split()


def test_given_tags_are_all_that_the_analyser_keeps():
    assert LemmaAnalyzer(["ADJ", "NOUN"])("The room wasn't clean.") == ["room", "clean"]


@pytest.mark.parametrize("imports", ["fasttag, sklearn.exceptions", "sklearn.exceptions, fasttag"])
def test_its_exceptions_are_scikit_learns_whichever_is_imported_first(run_python, imports):
    first, second = imports.split(", ")
    program = f"""
        import pickle, warnings
        import {first}
        getattr({first}, "NotFittedError")
        import {second}
        theirs = sklearn.exceptions
        warnings.simplefilter("error", theirs.ConvergenceWarning)
        tagger = fasttag.CRFTagger(max_iter=1)
        for call in (lambda: tagger.tag(["a"]), lambda: tagger.fit([["a", "b"]], [["A", "B"]])):
            try:
                call()
            except (theirs.NotFittedError, theirs.ConvergenceWarning) as error:
                copy, name = pickle.loads(pickle.dumps(error)), type(error).__name__
                assert type(copy) is type(error) and isinstance(copy, getattr(fasttag, name))
                print(name)
    """
    assert run_python(program).split() == ["NotFittedError", "ConvergenceWarning"]


def test_a_crf_stops_early_in_silence_and_hides_no_later_warning(recwarn):
    CRF(max_iterations=1).fit(X, y)
    assert not [warning for warning in recwarn if "converged" in str(warning.message)]
    with pytest.warns(fasttag.ConvergenceWarning):
        fasttag.CRFTagger(max_iter=1).fit(X, y)


def test_the_crfs_tagger_answers_as_crfsuites_does():
    original = pytest.importorskip("sklearn_crfsuite").CRF
    options = {"c2": 0.1, "all_possible_transitions": True}
    ours, theirs = (kind(**options).fit(X, y).tagger_ for kind in (CRF, original))
    assert ours.tag(X[0]) == theirs.tag(X[0]) == y[0]
    assert ours.marginal("N", 1) == pytest.approx(theirs.marginal("N", 1), abs=0.01)
    assert ours.probability(y[0]) == pytest.approx(theirs.probability(y[0]), abs=0.01)


def test_eli5_shows_the_weights():
    eli5 = pytest.importorskip("eli5")
    assert "w:dog" in eli5.format_as_text(eli5.explain_weights(CRF().fit(X, y)))
