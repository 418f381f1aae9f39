"""The saved models in format-1/: how to open them, and what each one is asked."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from pytest import approx

import fasttag

FOLDER = Path(__file__).parent / "format-1"

SENTENCES = [
    ["The", "ducks", "bark", "."],
    ["A", "well-fed", "cafe\u0301", "guard", "does", "n’t", "paint", "42", "ZEBRAS", "!"],
    ["Ada"],
    [],
]
TEXT = "The ducks bark. Ada doesn't paint du train!\n\n“A well-fed guard\nwatches 4.5 ZEBRAS”"
PHRASES = ["old ducks", "green train", "a new café"]
KINDS = ["animal", "thing"]


def has_double_letter(word):
    return any(letter * 2 in word for letter in word)


def token_features(words):
    return [{"word": w.lower(), "length": len(w) / 4, "ends": [w[-1:], w[-2:]]} for w in words]


def phrase_features(phrase, kind):
    return {(word, kind): 1 for word in phrase.split()} | {kind: len(phrase) / 10, 7: 1}


def kinds_of(phrase):
    return KINDS


FUNCTIONS = {"doubled": has_double_letter, "features": phrase_features, "candidates": kinds_of}


def load(path):
    return fasttag.load(path, FUNCTIONS)


def answers(model):
    """What a model says, and its public attributes, as JSON values."""
    if isinstance(model, fasttag.LogLinearLanguageModel):
        said = _language_model_answers(model)
    elif isinstance(model, fasttag.LogLinearModel | fasttag.StructuredPerceptron):
        said = _general_answers(model)
    else:
        said = _tagger_answers(model)
    learned = [name for name in dir(model) if name[0] != "_" == name[-1] and name != "weights_"]
    return plain({"class": type(model).__name__} | said | {n: getattr(model, n) for n in learned})


def sentences_for(tagger):
    return SENTENCES if tagger.info()["templates"] else list(map(token_features, SENTENCES))


def _tagger_answers(tagger):
    X, info = sentences_for(tagger), tagger.info()
    labels = tagger.predict(X)
    explanation = asdict(tagger.explain(X[1], 3))
    explanation["contributions"].sort(key=lambda contribution: contribution["feature"])
    z = tagger.active_features(X[2], labels[2])
    said = {
        "info": {key: value for key, value in info.items() if key != "vector_path"},
        "predict": labels,
        "constrained": tagger.predict(X[:1], [{1: tagger.classes_[0]}]),
        "marginals": tagger.predict_marginals(X[2:], layer=tagger.layers_[0]),
        "confidence": tagger.predict_confidence(X),
        "nbest": [asdict(option) for option in tagger.nbest(X[1], 2)],
        "explain": explanation,
        "active_features": dict(zip(z.names, tagger.weights_[z.indices] * z.values, strict=True)),
        "decision_score": tagger.decision_score(X[1], labels[1]),
    }
    if info["has_segmenter"]:
        sentences = tagger.tag_text(TEXT)
        said["tag_text"] = [[(t.text, t.tag, t.start, t.end) for t in s] for s in sentences]
    said |= {f"layer {name}": tagger.predict(X, layer=name) for name in tagger.derived_layers_}
    if isinstance(tagger, fasttag.LogLinearTagger):
        said["tag_probabilities"] = tagger.tag_probabilities(X[0], labels[0][:2])
    return said


def _general_answers(model):
    said = {
        "predict": model.predict(PHRASES),
        "weights": dict(model.weights_.items()),
        "decision_score": model.decision_score(PHRASES[0], KINDS[0]),
    }
    if isinstance(model, fasttag.LogLinearModel):
        said["distribution"] = model.predict_distribution(PHRASES)
    return said


def _language_model_answers(model):
    return {
        "distribution": model.next_word_distribution(["The", "old"]),
        "log_probability": model.log_probability(SENTENCES[0], previous_sentences=SENTENCES[1:]),
        "perplexity": model.perplexity([SENTENCES]),
    }


def plain(value):
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(plain, value))
    return value.item() if isinstance(value, np.generic) else value


def assert_holds(found, expected, place):
    """A later release may add keys, and may round or prune a probability differently."""
    if isinstance(expected, dict):
        assert found.keys() >= expected.keys(), place
        for key, item in expected.items():
            assert_holds(found[key], item, f"{place}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for index, item in enumerate(expected):
            assert_holds(found[index], item, f"{place}/{index}")
    elif isinstance(expected, float):
        assert found == approx(expected, rel=1e-5, abs=1e-6), place
    else:
        assert found == expected, place
