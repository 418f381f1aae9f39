"""What a trained tagger can be asked. `trainable.py` adds training and saving."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise, repeat
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fasttag._estimator import Estimator, check_integer, count_threads
from fasttag._taggers.pairs import pair_up
from fasttag._tagging.features.template_features import TemplateFeatures
from fasttag._tagging.labels.constraints import forbidden_mask, token_masks
from fasttag._tagging.labels.label_set import LabelSet, Layer
from fasttag._tagging.model.chain_model import ChainModel
from fasttag._tagging.predict.decoder import Decoder
from fasttag._tagging.predict.predictor import MAX_NBEST_CANDIDATES, Predictor, confidences
from fasttag._text.batch import TokenBatch, as_list
from fasttag._text.sentences import as_label, as_lists, as_sentences, in_step, paired
from fasttag._text.spelling import normalise
from fasttag._threads import ordered_map

if TYPE_CHECKING:
    from fasttag import ActiveFeatures, Token
    from fasttag._segmenter.segmenter import Segmenter
    from fasttag._tagging.predict.inspection import Explanation, Inspector

Result = TypeVar("Result")
Sentences = Iterable[Iterable[Any]]
Allowed = Iterable[Any] | None

CHUNK_SENTENCES = 512


@dataclass(frozen=True)
class ScoredTags:
    """One of a sentence's n best taggings."""

    tags: list[Any]
    score: float


class Tagger(Estimator):
    pruning: bool
    forbidden_transitions: Any
    n_jobs: int | None

    _model: ChainModel
    _segmenter: Segmenter | None = None
    _is_calibrated = True

    def predict(
        self, X: Sentences, allowed: Allowed = None, *, layer: Layer = None
    ) -> list[list[Any]]:
        """The tags of each sentence.

        `allowed` has an entry for each sentence: None, a list with an item for each token, or a
        dict from position to item. An item is None, a tag, or a set of tags.
        """
        predictor = self._predictor
        tags = self._model.labels.tags(layer)
        if allowed is None and self.n_jobs == 1:
            return predictor.predict(as_sentences(X), tags)
        return self._answer(X, allowed, layer, lambda decoder: decoder.tag_lists(tags))

    def tag(self, tokens: Iterable[Any], *, layer: Layer = None) -> list[tuple[Any, Any]]:
        """One sentence as (token, tag) pairs, in the first layer unless another is named."""
        predictor, labels = self._predictor, self._model.labels
        lists = [tokens if type(tokens) is list else as_list(tokens, 0)]
        return pair_up(lists, predictor.predict(lists, labels.tags(layer or labels.layers[0])))[0]

    def tag_sents(
        self, sentences: Sentences, *, layer: Layer = None
    ) -> list[list[tuple[Any, Any]]]:
        """`tag` for each sentence."""
        lists = as_lists(sentences)
        return pair_up(lists, self.predict(lists, layer=layer or self.layers_[0]))

    def tag_text(
        self, text: str, *, layer: Layer = None, line_sentences: bool = False
    ) -> list[list[Token]]:
        """Split raw text into sentences of tokens, and tag them."""
        tags = self._tags(layer or self.layers_[0])
        segmented = self._require_segmenter().segment(text, line_sentences=line_sentences)
        return segmented.tokens(self._label_ids(segmented.batch), tags)

    def score(self, X: Sentences, y: Sentences, *, layer: Layer = None) -> float:
        """The share of tokens whose tags are right in every layer, or in those named."""
        from fasttag._tagging.train.dev_set import DevSet

        return DevSet(paired(X, y), self._labels, layer).accuracy(self._predictor)

    def predict_marginals(
        self, X: Sentences, allowed: Allowed = None, *, layer: Layer = None
    ) -> list[list[dict[Any, float]]]:
        """For each token, the probability of each tag."""
        tags, groups = self._groups_with_probabilities(layer)

        def marginals(decoder: Decoder) -> list[list[dict[Any, float]]]:
            rows = np.minimum(decoder.marginals(groups, len(tags)), 1.0).tolist()
            return _by_sentence(list(map(dict, map(zip, repeat(tags), rows))), decoder)

        return self._answer(X, allowed, layer, marginals)

    def predict_confidence(
        self, X: Sentences, allowed: Allowed = None, *, layer: Layer = None
    ) -> list[NDArray[np.float64]]:
        """For each sentence, the probability of each tag that `predict` gives."""
        _, groups = self._groups_with_probabilities(layer)
        return self._answer(
            X,
            allowed,
            layer,
            lambda decoder: _by_sentence(confidences(decoder, groups)[1], decoder),
        )

    def nbest(self, tokens: Iterable[Any], n: int = 5, *, allowed: Any = None) -> list[ScoredTags]:
        """The n best taggings of a sentence, the best first. `allowed` is this sentence's entry."""
        n = check_integer("n", n, 1, 2**31)
        labels, model = self._tags(None), self._model

        def best(decoder: Decoder) -> list[ScoredTags]:
            paths = decoder.best_paths(n, MAX_NBEST_CANDIDATES[model.history.order])
            return [ScoredTags([labels[y] for y in path], s * model.scale) for s, path in paths]

        return self._answer([tokens], [allowed], None, best)

    def explain(self, tokens: Iterable[Any], position: int, *, layer: Layer = None) -> Explanation:
        """The features behind one token's tag and its runner-up. Print it for a table."""
        inspector = self._inspect(tokens)
        length = len(inspector.tokens)
        position = check_integer("position", position, -length, length - 1) % length
        path = self._predictor.label_ids([inspector.tokens]).tolist()
        return inspector.explain(path, position, self._tags(layer or self.layers_[0]))

    def active_features(self, x: Iterable[Any], y: Iterable[Any]) -> ActiveFeatures:
        """Z(x, y) of a sentence and its labels. A name is a pair: (feature, part of a label)."""
        ((tokens, labels),) = paired([x], [y])
        return self._inspect(tokens).active_features(self._path(labels))

    def decision_score(self, x: Iterable[Any], y: Iterable[Any]) -> float:
        """The dot product of the weights with the features of a sentence and its labels."""
        z = self.active_features(x, y)
        return float(self._model.weights.values[z.indices] @ z.values) * self._model.scale

    @property
    def weights_(self) -> NDArray[np.float64]:
        """The weights, by the indices that `active_features` gives."""
        self._require_fitted()
        return self._model.weights.values * self._model.scale

    @property
    def classes_(self) -> list[Any]:
        return list(self._tags(None))

    @property
    def layers_(self) -> tuple[str, ...]:
        return self._labels.layers

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("_model", "pruning", "forbidden_transitions"):
            vars(self).pop("_predictor", None)
        super().__setattr__(name, value)

    @cached_property
    def _predictor(self) -> Predictor:
        forbidden = forbidden_mask(self._labels, self.forbidden_transitions)
        return Predictor(self._model, pruning=bool(self.pruning), forbidden=forbidden)

    @property
    def _labels(self) -> LabelSet:
        self._require_fitted()
        return self._model.labels

    def _tags(self, layer: Layer) -> list[Any]:
        return self._labels.tags(layer)

    def _label_ids(self, batch: TokenBatch) -> NDArray[np.int32]:
        return self._predictor.label_ids(batch)

    def _label_confidences(
        self, batch: TokenBatch, layer: Layer
    ) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        _, groups = self._groups_with_probabilities(layer)
        with self._predictor.reading(batch) as decoder:
            return confidences(decoder, groups)

    def _knows(self, word: str) -> bool:
        features = self._model.features
        if not isinstance(features, TemplateFeatures):
            return False
        return features.vocabulary.tables["word"].get(normalise(word)) >= 0

    def _require_segmenter(self) -> Segmenter:
        self._require_fitted()
        if self._segmenter is None:
            raise ValueError(
                "this model was trained on tokens alone and cannot split raw text: give it lists "
                "of tokens, or teach it from a treebank with fit_segmenter()"
            )
        return self._segmenter

    def _groups_with_probabilities(self, layer: Layer) -> tuple[list[Any], NDArray[np.int32]]:
        groups = self._labels.groups(layer)
        if not self._is_calibrated:
            message = (
                "these probabilities are not calibrated: the tagger was trained with no dev set"
            )
            warnings.warn(message, stacklevel=3)
        return groups

    def _inspect(self, tokens: Iterable[Any]) -> Inspector:
        from fasttag._tagging.predict.inspection import Inspector

        self._require_fitted()
        return Inspector(self._model, as_list(tokens, 0))

    def _path(self, labels: Iterable[Any]) -> list[int]:
        index = self._labels.index
        path = []
        for position, given in enumerate(labels):
            if (label := as_label(given, len(self.layers_))) not in index:
                raise ValueError(f"token {position}: the model has no label {given!r}")
            path.append(index[label])
        return path

    def _answer(
        self,
        X: Sentences,
        allowed: Allowed,
        layer: Layer,
        question: Callable[[Decoder], list[Result]],
    ) -> list[Result]:
        """Put a question to a decoder for each chunk of sentences, on `n_jobs` threads."""
        predictor = self._predictor

        def answer(numbered: tuple[int, list[Any]]) -> list[Result]:
            number, chunk = numbered
            sentences = chunk if allowed is None else [tokens for _, tokens, _ in chunk]
            with predictor.reading(sentences, number * CHUNK_SENTENCES) as decoder:
                if allowed is not None:
                    decoder.constrain(*token_masks(self._labels, layer, chunk))
                return question(decoder)

        items = iter(as_sentences(X) if allowed is None else in_step(X, allowed, "allowed"))
        chunks: Iterator[list[Any]] = iter(lambda: list(islice(items, CHUNK_SENTENCES)), [])
        answers = ordered_map(answer, enumerate(chunks), count_threads(self.n_jobs))
        return list(chain.from_iterable(answers))


def _by_sentence(values: Any, decoder: Decoder) -> list[Any]:
    return [values[start:stop] for start, stop in pairwise(decoder.sentence_offsets())]
