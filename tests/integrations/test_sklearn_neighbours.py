import pickle

import pytest

pytest.importorskip("sklearn")

from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

from fasttag.integrations.sklearn import CRF, LemmaAnalyzer

X = [[{"w": "the"}, {"w": "dog"}, {"w": "barks"}], [{"w": "dogs"}, {"w": "bark"}]]
y = [["D", "N", "V"], ["N", "V"]]


def test_a_vectoriser_counts_lemmas_and_pickles():
    texts = ["The geese were eating.", "A goose ate two leeks.", ""]
    vectoriser = clone(TfidfVectorizer(analyzer=LemmaAnalyzer(["NOUN", "VERB"]))).fit(texts)
    assert sorted(vectoriser.vocabulary_) == ["eat", "goose", "leek"]
    copy = pickle.loads(pickle.dumps(vectoriser))
    assert (copy.transform(texts) != vectoriser.transform(texts)).nnz == 0


@pytest.mark.parametrize("imports", ["fasttag, sklearn.exceptions", "sklearn.exceptions, fasttag"])
def test_its_exceptions_are_scikit_learns_whichever_is_imported_first(run_python, imports):
    first, second = imports.split(", ")
    program = f"""
        import {first}
        getattr({first}, "NotFittedError")
        import {second}
        try:
            fasttag.PerceptronTagger().tag(["a"])
        except sklearn.exceptions.NotFittedError:
            print(issubclass(fasttag.ConvergenceWarning, sklearn.exceptions.ConvergenceWarning))
    """
    assert run_python(program) == "True"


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
