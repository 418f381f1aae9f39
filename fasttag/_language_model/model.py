"""The language model's public face."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fasttag._estimator import (
    Estimator,
    Functions,
    check_integer,
    check_number,
    count_threads,
    reads_model,
    trains_model,
    warn_unconverged,
)
from fasttag._formats.model_file import Sections, get_array
from fasttag._language_model import histories
from fasttag._language_model.documents import (
    Document,
    Sentence,
    read_documents,
    read_sentence,
    read_sentences,
)
from fasttag._language_model.next_word import NextWord
from fasttag._language_model.tags import check_tagger
from fasttag._language_model.templates import check_templates
from fasttag._language_model.training import TrainingText

if TYPE_CHECKING:
    from typing_extensions import Self

_TARGETS_IN_A_BATCH = 200_000


class LogLinearLanguageModel(Estimator):
    """p(next word | the words so far), from overlapping features of those words.

    Parameters
    ----------
    templates
        Some of "unigram", "bigram", "trigram", "skip_bigram", "tag", "suffix", "repeat" and
        "trigger". None is all of them, but "tag" only with a tagger.
    context
        How far back "repeat" and "trigger" look. With "sentence", `X` is a list of sentences, each
        a list of words. With "document", it is a list of documents, each a list of sentences.
    tagger
        Gives the previous word's tag: a mapping of word to tag, a trained tagger, or a function
        from the sentence's words so far to the tag of the last.
    min_count
        Words seen less often in training are the unknown word.
    n_triggers
        The most trigger pairs to select.
    l2
        λ, the strength of the penalty on the weights.
    max_iter, tol
        Training stops after so many iterations, or when one gains under this share of the
        objective.
    n_jobs
        Threads for training; -1 is one for each core. The model does not depend on it.
    """

    END = histories.END
    """The word that ends a sentence."""
    UNKNOWN = histories.UNKNOWN
    """Stands for every word outside the vocabulary."""

    __module__ = "fasttag"
    _kind = "language-model"
    _sections = frozenset({"options", "training", "vocabulary", "features"})

    def __init__(
        self,
        *,
        templates: Collection[str] | None = None,
        context: str = "sentence",
        tagger: Any = None,
        min_count: int = 2,
        n_triggers: int = 500,
        l2: float = 1.0,
        max_iter: int = 300,
        tol: float = 1e-5,
        n_jobs: int | None = 1,
    ) -> None:
        self.templates = templates
        self.context = context
        self.tagger = tagger
        self.min_count = min_count
        self.n_triggers = n_triggers
        self.l2 = l2
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs

    @trains_model
    def fit(self, X: Iterable[Any], y: None = None) -> Self:
        """Learn from sentences, or from documents if that is the context. `y` is ignored."""
        options = self._checked_options()
        n_threads = count_threads(self.n_jobs)
        tagger = check_tagger(self.tagger) if "tag" in options["templates"] else None
        documents = list(read_documents(X, self.context))
        if not any(map(any, documents)):
            raise ValueError("there is nothing to learn from: X has no words")

        encoder = histories.Encoder.for_text(documents, options["min_count"], tagger)
        text = encoder.encode(documents, learn_tags=True)
        problem = TrainingText(
            options["templates"], text, len(encoder.words), options["n_triggers"]
        )
        optimum = problem.solve(
            options["l2"], max_iter=options["max_iter"], tol=options["tol"], n_threads=n_threads
        )
        predictor = NextWord(encoder, problem.tables, optimum.weights)
        self._adopt(predictor, options, optimum.history, optimum.converged, len(text.targets))
        if not optimum.converged:
            warn_unconverged(
                f"training stopped after {self.n_iter_} iterations without converging: "
                "raise max_iter, tol or l2"
            )
        return self

    @reads_model
    def next_word_distribution(
        self, words: Iterable[str], *, previous_sentences: Iterable[Iterable[str]] = ()
    ) -> dict[str, float]:
        """The probability of each word, `END` and `UNKNOWN` too, after a sentence's first words.

        `previous_sentences` is the document so far, for a model whose context is the document.
        """
        probabilities = self._distribution(words, previous_sentences)
        return dict(zip(self.vocabulary_, probabilities.tolist(), strict=True))

    @reads_model
    def top_k(
        self, words: Iterable[str], k: int = 10, *, previous_sentences: Iterable[Iterable[str]] = ()
    ) -> list[tuple[str, float]]:
        """The k likeliest next words with their probabilities, the likeliest first."""
        k = check_integer("k", k, 0)
        probabilities = self._distribution(words, previous_sentences)
        best = np.argsort(-probabilities, kind="stable")[:k]
        return [(self.vocabulary_[index], float(probabilities[index])) for index in best]

    @reads_model
    def log_probability(
        self, sentence: Iterable[str], *, previous_sentences: Iterable[Iterable[str]] = ()
    ) -> float:
        """The natural logarithm of the probability of these words and then the end."""
        earlier = self._earlier_words(previous_sentences)
        document = [earlier, read_sentence(sentence, "sentence")]
        return self._predictor.log_likelihood([document], skip=len(earlier) + 1)

    @reads_model
    def score(self, X: Iterable[Any], y: None = None) -> float:
        """The mean log-probability of a word of `X`, counting each end of a sentence as a word."""
        self._require_fitted()
        total, n_targets = 0.0, 0
        for batch, size in _batches(read_documents(X, self._options["context"])):
            total += self._predictor.log_likelihood(batch)
            n_targets += size
        if not n_targets:
            raise ValueError("there is nothing to score: X has no sentences")
        return total / n_targets

    def perplexity(self, X: Iterable[Any]) -> float:
        """exp(−score): lower is better, among models with the same vocabulary."""
        return float(np.exp(-self.score(X)))

    @reads_model
    def sample(
        self,
        n_sentences: int = 1,
        *,
        max_words: int = 100,
        random_state: int | np.random.Generator | None = None,
    ) -> list[list[str]]:
        """Draw sentences, each cut off at `max_words`: one document, if that is the context."""
        self._require_fitted()
        n_sentences = check_integer("n_sentences", n_sentences, 0)
        max_words = check_integer("max_words", max_words, 1)
        random = np.random.default_rng(random_state)
        earlier: dict[str, None] = {}
        sentences = []
        for _ in range(n_sentences):
            words: Sentence = []
            while len(words) < max_words:
                probabilities = self._predictor.distribution(words, earlier)
                word = self.vocabulary_[random.choice(len(probabilities), p=probabilities)]
                if word == self.END:
                    break
                words.append(word)
            sentences.append(words)
            if self._options["context"] == "document":
                earlier |= dict.fromkeys(words)
        return sentences

    def __sklearn_clone__(self) -> Self:
        # scikit-learn's own clone would replace a trained tagger with an untrained one.
        return type(self)(**self.get_params())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def _checked_options(self) -> dict[str, Any]:
        if self.context not in ("sentence", "document"):
            raise ValueError(f"context must be 'sentence' or 'document', not {self.context!r}")
        return {
            "templates": check_templates(self.templates, self.tagger is not None),
            "context": self.context,
            "min_count": check_integer("min_count", self.min_count, 1),
            "n_triggers": check_integer("n_triggers", self.n_triggers, 0),
            "l2": check_number("l2", self.l2, 0),
            "max_iter": check_integer("max_iter", self.max_iter, 1),
            "tol": check_number("tol", self.tol, 0),
        }

    def _adopt(
        self,
        predictor: NextWord,
        options: dict[str, Any],
        history: list[float],
        converged: bool,
        n_targets: int,
    ) -> None:
        self._predictor, self._options, self._n_targets = predictor, options, n_targets
        self.vocabulary_ = tuple(predictor.encoder.words)
        self.templates_ = options["templates"]
        self.n_features_ = len(predictor.weights)
        self.history_, self.n_iter_, self.converged_ = history, len(history), converged

    def _distribution(self, words: Any, previous_sentences: Any) -> NDArray[np.float64]:
        earlier = self._earlier_words(previous_sentences)
        return self._predictor.distribution(read_sentence(words, "words"), earlier)

    def _earlier_words(self, previous_sentences: Any) -> list[str]:
        self._require_fitted()
        sentences = list(read_sentences(previous_sentences, "previous_sentences"))
        if sentences and self._options["context"] != "document":
            raise ValueError("previous_sentences needs a model trained with context='document'")
        return list(dict.fromkeys(word for sentence in sentences for word in sentence))

    def _to_sections(self) -> Sections:
        training = {
            "n_targets": self._n_targets,
            "history": np.array(self.history_, np.float64),
            "converged": self.converged_,
        }
        return {"options": self._options, "training": training, **self._predictor.to_sections()}

    def _functions(self) -> Functions:
        tagger = self._predictor.encoder.tagger
        return {} if isinstance(tagger, dict | None) else {"tagger": tagger}

    def _restore(self, sections: Sections, functions: Functions) -> None:
        predictor = NextWord.from_sections(sections, functions)
        self._restore_options({**sections["options"], "tagger": predictor.encoder.tagger})
        training = sections["training"]
        history = get_array(training, "history", np.float64).tolist()
        converged, n_targets = bool(training["converged"]), int(training["n_targets"])
        self._adopt(predictor, self._checked_options(), history, converged, n_targets)


def _batches(documents: Iterable[Document]) -> Iterator[tuple[list[Document], int]]:
    """Whole documents and their number of targets, so that a stream takes flat memory."""
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += sum(map(len, document)) + len(document)
        if size >= _TARGETS_IN_A_BATCH:
            yield batch, size
            batch, size = [], 0
    if size:
        yield batch, size
