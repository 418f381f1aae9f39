"""Extractive summaries: y is a subset of a document's sentences, within a budget of words.

The documents are the long docstrings of Python's standard library, without their first lines.
That line is the author's summary; the right answer is the subset that has most of its words.
Usage: python examples/summaries.py
"""

import ast
import re
import sysconfig
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fasttag import ConvergenceWarning, StructuredPerceptron

BUDGET = 30
CUES = {"this", "class", "module", "provid", "return", "if", "see", "note", "exampl"}
STOP_WORDS = {"a", "an", "and", "as", "be", "for", "in", "is", "it", "of", "or", "the", "to"}
SKIPPED_FOLDERS = {"config", "dist-packages", "idlelib", "site-packages", "test"}


@dataclass(frozen=True)
class Sentence:
    text: str
    position: int
    length: int
    words: frozenset[str]
    recalled: tuple[bool, ...]
    """Which of the first line's words it has. Only the loss and the scoring may look."""


@dataclass
class Document:
    name_words: frozenset[str]
    sentences: list[Sentence]
    word_counts: Counter[str]


def features(document, summary):
    covered = frozenset().union(*(sentence.words for sentence in summary))
    phi = Counter()
    for sentence in summary:
        for word in sentence.words & CUES:
            phi["cue", word] += 0.3
        phi["position", min(sentence.position, 3)] += 1
        phi["length"] += sentence.length / BUDGET
    phi["distinct words"] = len(covered) / 10
    phi["coverage of the name"] = len(covered & document.name_words)
    phi["coverage of the text"] = sum(document.word_counts[word] > 1 for word in covered) / 5
    phi["redundancy"] = (sum(len(sentence.words) for sentence in summary) - len(covered)) / 5
    return phi


def fits(summary):
    return sum(sentence.length for sentence in summary) <= BUDGET


def candidates(document):
    """Every subset within the budget that has no room for another sentence."""
    subsets = [()]
    for sentence in document.sentences:
        subsets += [(*subset, sentence) for subset in subsets if fits((*subset, sentence))]
    return [
        subset
        for subset in subsets
        if not any(fits((*subset, other)) for other in document.sentences if other not in subset)
    ]


def recall(summary):
    """The share of the first line's words that are in the summary."""
    found = list(map(any, zip(*(sentence.recalled for sentence in summary), strict=True)))
    return sum(found) / len(found)


def loss(best, summary):
    """In percent: a margin helps only if it is larger than the change that one update makes."""
    return 100 * (recall(best) - recall(summary))


def leading_sentences(document):
    summary = ()
    for sentence in document.sentences:
        if fits((*summary, sentence)):
            summary += (sentence,)
    return summary


def content_words(text):
    """Cut to six letters, as a rough stemmer."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)  # also splits identifiers
    return frozenset(word.lower()[:6] for word in words if word.lower() not in STOP_WORDS)


def to_document(name, docstring):
    first_line, _, body = docstring.partition("\n\n")
    texts = [" ".join(text.split()) for text in re.split(r"(?<=[.?!:])\s+|\n\s*\n", body)]
    texts = [text for text in texts if 4 <= len(text.split()) <= BUDGET and text[0].isalpha()][:12]
    reference = content_words(first_line)
    if "\n" in first_line or len(reference) < 2 or len(texts) < 5:
        return None
    sentences = [
        Sentence(text, i, len(text.split()), words, tuple(word in words for word in reference))
        for i, (text, words) in enumerate(zip(texts, map(content_words, texts), strict=True))
    ]
    counts = Counter(word for sentence in sentences for word in sentence.words)
    return Document(content_words(name), sentences, counts)


def read_modules(n_modules):
    """The documents of each module that has any."""
    root = Path(sysconfig.get_path("stdlib"))
    paths = [path for path in root.glob("*/*.py") if path.parent.name not in SKIPPED_FOLDERS]
    for path in (sorted(root.glob("*.py")) + sorted(paths))[:n_modules]:
        documents = [
            to_document(getattr(node, "name", path.stem), ast.get_docstring(node) or "")
            for node in ast.walk(ast.parse(path.read_bytes()))
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        ]
        if any(documents):
            yield list(filter(None, documents))


def with_answers(modules):
    X = [document for documents in modules for document in documents]
    return X, [max(candidates(document), key=recall) for document in X]


def main(n_modules=None):
    modules = list(read_modules(n_modules))
    X, y = with_answers(modules[0::5] + modules[1::5] + modules[2::5])
    X_test, y_test = with_answers(modules[3::5] + modules[4::5])
    print(f"{len(X)} training and {len(X_test)} test documents")

    model = StructuredPerceptron(
        features, candidates=candidates, loss=loss, average=True, shuffle=True, max_iter=20
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # real text is not separable
        model.fit(X, y)

    summaries = {
        "the leading sentences": map(leading_sentences, X_test),
        "perceptron": model.predict(X_test),
        "the best possible": y_test,
    }
    recalls = {name: np.array(list(map(recall, chosen))) for name, chosen in summaries.items()}
    for name, values in recalls.items():
        print(f"{name:24} recall {values.mean():.3f}")
    gains = recalls["perceptron"] - recalls["the leading sentences"]
    print(f"difference {gains.mean():+.3f}, standard error {gains.std() / len(gains) ** 0.5:.3f}")
    return {name: values.mean() for name, values in recalls.items()}


if __name__ == "__main__":
    main()
