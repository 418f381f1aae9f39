"""`fasttag.integrations.sklearn` against the `sklearn_crfsuite` package."""

import copy
import inspect
import pickle
import random
from types import SimpleNamespace

import pytest
from pytest import approx

theirs = pytest.importorskip("sklearn_crfsuite")

import scipy.stats  # noqa: E402
import sklearn_crfsuite.metrics  # noqa: E402
import sklearn_crfsuite.scorers  # noqa: E402, F401
from sklearn.exceptions import NotFittedError  # noqa: E402
from sklearn.metrics import make_scorer  # noqa: E402
from sklearn.model_selection import RandomizedSearchCV  # noqa: E402

import fasttag.integrations.sklearn as ours  # noqa: E402

NAMES = ["Ada", "Paris", "Jordan", "York", "Chen", "Lima", "Bruno", "Oslo"]
PATTERNS = ["PER met PER in LOC", "we flew to LOC", "PER said so", "ask about LOC", "ask about PER"]


def sentence(rng):
    rows = []
    for word in rng.choice(PATTERNS).split():
        if word.islower():
            rows.append((word, "O"))
        else:
            rows += [(rng.choice(NAMES), f"{p}-{word}") for p in "BI"[: rng.choice([1, 1, 2])]]
    return rows


def word_features(words, i):
    word = words[i]
    features = {"bias": 1.0, "lower": word.lower(), "end": word[-2:], "title": word.istitle()}
    features |= {"-1:lower": words[i - 1].lower()} if i else {"BOS": True}
    features |= {"+1:lower": words[i + 1].lower()} if i + 1 < len(words) else {"EOS": True}
    return features


def corpus(seed, size):
    rng = random.Random(seed)
    words, tags = zip(*(zip(*sentence(rng), strict=True) for _ in range(size)), strict=True)
    return [[word_features(w, i) for i in range(len(w))] for w in words], [*map(list, tags)]


X, Y = corpus(0, 120)
X_TEST, Y_TEST = corpus(1, 40)


def named_entity_script(sklearn_crfsuite):
    """The usual recipe: train, report, search for the penalties, and look at the weights."""
    metrics = sklearn_crfsuite.metrics
    crf = sklearn_crfsuite.CRF(
        algorithm="lbfgs", c1=0.1, c2=0.1, max_iterations=100, all_possible_transitions=True
    )
    crf.fit(X, Y)
    labels = list(crf.classes_)
    labels.remove("O")
    predicted = crf.predict(X_TEST)
    f1 = metrics.flat_f1_score(Y_TEST, predicted, average="weighted", labels=labels)
    report = metrics.flat_classification_report(Y_TEST, predicted, labels=sorted(labels), digits=3)
    search = RandomizedSearchCV(
        crf,
        {"c1": scipy.stats.expon(scale=0.5), "c2": scipy.stats.expon(scale=0.05)},
        cv=2,
        n_iter=3,
        scoring=make_scorer(metrics.flat_f1_score, average="weighted", labels=labels),
        random_state=0,
        error_score="raise",
    ).fit(X, Y)
    return SimpleNamespace(crf=crf, predicted=predicted, f1=f1, report=report, search=search)


def assert_same_weights(mine, other, tolerance=0.02):
    for name in ("state_features_", "transition_features_"):
        a, b = getattr(mine, name), getattr(other, name)
        keys = sorted(a.keys() | b.keys())
        assert keys and [a.get(k, 0) for k in keys] == approx(
            [b.get(k, 0) for k in keys], abs=tolerance
        )


def test_one_script_runs_with_either_package():
    mine, other = named_entity_script(ours), named_entity_script(theirs)
    assert mine.predicted.dtype == other.predicted.dtype
    assert mine.predicted.tolist() == other.predicted.tolist()
    assert 0.7 < mine.f1 == other.f1 < 1 and mine.report == other.report
    assert mine.crf.score(X_TEST, Y_TEST) == approx(other.crf.score(X_TEST, Y_TEST))
    assert mine.crf.classes_ == sorted(other.crf.classes_)
    scores = [run.search.cv_results_["mean_test_score"] for run in (mine, other)]
    assert scores[0] == approx(scores[1], abs=0.01)
    assert mine.search.best_estimator_.size_ > 0
    assert_same_weights(mine.crf, other.crf, 0.2)  # CRFsuite stops short of the optimum


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"c1": 0.5, "c2": 0.3},
        {"all_possible_states": True},
        {"all_possible_transitions": True, "delta": 1e-7, "period": 5},
    ],
    ids=str,
)
def test_options_give_the_same_model(options):
    mine, other = ours.CRF(**options).fit(X, Y), theirs.CRF(**options).fit(X, Y)
    assert_same_weights(mine, other)
    assert set(mine.attributes_) == {attribute for attribute, _ in mine.state_features_}
    assert mine.num_attributes_ == len(mine.attributes_) == approx(other.num_attributes_, abs=2)
    for a, b in zip(mine.predict_marginals(X_TEST), other.predict_marginals(X_TEST), strict=True):
        assert a == [approx(row, abs=0.01) for row in b]
    assert mine.predict_single(X[0]) == other.predict_single(X[0])
    assert mine.predict_marginals_single(X[0]) == mine.predict_marginals(X)[0]


def test_min_freq_gives_the_same_model_where_every_value_is_1():
    ones = [[{name: v for name, v in token.items() if v} for token in tokens] for tokens in X]
    mine, other = (package.CRF(min_freq=8).fit(ones, Y) for package in (ours, theirs))
    assert_same_weights(mine, other)
    assert len(mine.state_features_) < len(ours.CRF().fit(ones, Y).state_features_)


@pytest.mark.parametrize(
    "token",
    [
        {"a": "x", "b": True, "c": 2, "d": 0.5},
        {"a": {"b": "c", "d": 2}},
        {"a": ["x", "y"], "b": {"z"}},
        ["x", "y"],
        {"é": "ü"},
    ],
    ids=ascii,
)
def test_features_are_read_alike(token):
    data = [[token, {"other": 1}]], [["A", "B"]]
    mine, other = ours.CRF().fit(*data), theirs.CRF().fit(*data)
    assert mine.state_features_ == approx(other.state_features_, abs=0.01)


@pytest.mark.parametrize("rows", [[], [[]], X[:1], [X[0], X[0]], [X[0], []]], ids=len)
def test_results_have_the_same_shape(rows):
    mine, other = ours.CRF().fit(X[:9], Y[:9]), theirs.CRF().fit(X[:9], Y[:9])
    assert mine.predict(rows).shape == other.predict(rows).shape
    assert mine.predict_marginals(rows).shape == other.predict_marginals(rows).shape


def test_the_averaged_perceptron_is_as_accurate():
    mine, other = (p.CRF("ap", max_iterations=20).fit(X, Y) for p in (ours, theirs))
    assert mine.score(X_TEST, Y_TEST) == approx(other.score(X_TEST, Y_TEST), abs=0.04)
    assert mine.transition_features_["B-PER", "I-PER"] > 0


def test_verbose_reports_progress(capsys):
    ours.CRF(max_iterations=3).fit(X, Y)
    assert capsys.readouterr().out == ""
    crf = ours.CRF(max_iterations=3, verbose=True).fit(X, Y, X_dev=X_TEST, y_dev=Y_TEST)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "Iteration 1"
    assert lines[-1] == f"Iteration 3  dev score {crf.tagger_.dev_scores_[-1]:.4f}"


def test_the_arguments_are_the_same():
    def defaults(package):
        return [(p.name, p.default) for p in inspect.signature(package.CRF).parameters.values()]

    assert defaults(ours) == defaults(theirs)


IMPLEMENTED = {
    "lbfgs": "min_freq all_possible_states all_possible_transitions c1 c2 period delta",
    "ap": "",
}


@pytest.mark.parametrize("algorithm", IMPLEMENTED)
def test_no_argument_is_silently_ignored(algorithm):
    used = {"algorithm", "max_iterations", "verbose", *IMPLEMENTED[algorithm].split()}
    for name in ours.CRF().get_params().keys() - used:
        with pytest.raises(ValueError, match=f"{name}=2 is not implemented for '{algorithm}': ."):
            ours.CRF(algorithm, **{name: 2}).fit(X, Y)


@pytest.mark.parametrize("algorithm", ["l2sgd", "pa", "arow", "newton"])
def test_another_algorithm_says_what_to_use(algorithm):
    with pytest.raises(ValueError, match=r"not implemented: use '(lbfgs|ap)'"):
        ours.CRF(algorithm).fit(X, Y)


@pytest.mark.parametrize(
    ("options", "data", "error", "message"),
    [
        ({}, ([], []), ValueError, "no "),
        ({}, (X[:3], Y[:2]), ValueError, "sentence 2"),
        ({}, (X[:2], [Y[0], Y[1][1:]]), ValueError, "sentence 1"),
        ({}, ([[{"a": float("nan")}]], [["O"]]), ValueError, "sentence 0, token 0"),
        ({}, ([[{}, {"a": None}]], [["O", "O"]]), TypeError, "sentence 0, token 1"),
        ({}, (X, Y, X), ValueError, "y_dev"),
        ({"c1": -1}, (X, Y), ValueError, "c1"),
    ],
)
def test_bad_input_is_named(options, data, error, message):
    with pytest.raises(error, match=message):
        ours.CRF(**options).fit(*data)


def test_before_training():
    crf = ours.CRF()
    assert crf.classes_ is crf.state_features_ is crf.attributes_ is crf.size_ is None
    with pytest.raises(NotFittedError, match="fit"):
        crf.predict(X)


def test_copies_and_training_again():
    crf = ours.CRF().fit(iter(X), iter(Y))
    weights = crf.state_features_
    for other in (copy.deepcopy(crf), pickle.loads(pickle.dumps(crf))):
        assert other.predict(X_TEST).tolist() == crf.predict(X_TEST).tolist()
        assert other.state_features_ == weights
    crf.fit([[["a"], ["b"]]], [["A", "B"]])
    assert set(crf.state_features_) == {("a", "A"), ("b", "B")}


@pytest.mark.parametrize("name", ours.metrics.__all__)
def test_metrics_agree(name):
    predicted = [[tags[0], *tags[:-1]] if i % 3 else tags for i, tags in enumerate(Y)]
    is_averaged = "accuracy" not in name and "report" not in name
    options = {"average": "macro", "labels": ["B-PER", "O"]} if is_averaged else {}
    options |= {"beta": 2} if "fbeta" in name else {}
    mine, other = getattr(ours.metrics, name), getattr(theirs.metrics, name)
    assert mine(Y, predicted, **options) == other(Y, predicted, **options)


@pytest.mark.parametrize("name", ours.scorers.__all__)
def test_scorers_agree(name):
    crf = ours.CRF().fit(X, Y)
    mine, other = getattr(ours.scorers, name), getattr(theirs.scorers, name)
    assert mine(crf, X_TEST, Y_TEST) == other(crf, X_TEST, Y_TEST) < 1
