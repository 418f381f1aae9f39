"""What a trained tagger can be asked. `trainable.py` adds training and saving."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise, repeat
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fasttag._batches.batch import Batch, TokenBatch, all_tag_lists, as_list
from fasttag._batches.column import Column, Layer, layer_names
from fasttag._batches.sentences import Sentences, as_lists, as_sentences, in_step, paired
from fasttag._batches.texts import text_lists
from fasttag._estimator import Estimator, check_integer, count_threads
from fasttag._formats.sentence import LEMMA, NO_TAG
from fasttag._linear_chain.labels.constraints import Constraints, read_constraints, token_masks
from fasttag._linear_chain.labels.label_reader import LabelReader, as_label
from fasttag._linear_chain.predict.decoder import Decoder
from fasttag._linear_chain.predict.predictor import MAX_NBEST_CANDIDATES
from fasttag._pipeline.pipeline import Pipeline
from fasttag._segmenter.segmented import Segmented
from fasttag._stages.tagger_stage import TaggerStage
from fasttag._taggers.pairs import pair_up
from fasttag._threads import first_use, ordered_map
from fasttag.doc import Doc, split_docs, tag_one

if TYPE_CHECKING:
    from fasttag._linear_chain.predict.inspection import Explanation
    from fasttag._sparse.active_features import ActiveFeatures

Result = TypeVar("Result")
Allowed = Iterable[Any] | None

# What a thread takes at a time, where the work for a token is large or its result is.
_CHUNK_TOKENS = 8192


@dataclass(frozen=True)
class ScoredTags:
    """One of a sentence's n best taggings."""

    tags: list[Any]
    score: float


class Tagger(Estimator):
    pruning: bool
    forbidden_transitions: Any
    n_jobs: int | None

    _pipeline: Pipeline
    # The last three things that `_current` read, and the pipeline that it made of them.
    _searching: tuple[Pipeline, Any, Any, Pipeline] | None = None

    def predict(
        self, X: Sentences, allowed: Allowed = None, *, layer: Layer = None
    ) -> list[list[Any]]:
        """The tags of each sentence.

        `allowed` has an entry for each sentence: None, a list with an item for each token, or a
        dict from position to item. An item is None, a tag, or a set of tags.
        """
        pipeline = self._current()
        first = pipeline.first
        if layer is not None and layer not in first.layers:
            layer = layer if isinstance(layer, str) else layer_names(layer)
        elif allowed is None and self.n_jobs == 1:  # the commonest call, kept short
            return pipeline.predict(as_sentences(X), first.model.labels.tags(layer))

        if allowed is not None:
            stage = pipeline.tagger_of(layer, "allowed")
            tags = stage.model.labels.tags(layer)
            return self._decode_batches(
                pipeline, stage, X, allowed, layer, lambda d, b: b.tag_lists(d.label_ids(), tags)
            )

        def column_of(numbered: tuple[int, Batch]) -> list[tuple[Batch, Column]]:
            first_index, batch = numbered
            pipeline.annotate(batch, first.layers, first_index)
            return [(batch.outline(), pipeline.column(batch, layer))]

        pipeline.require_layers(layer)
        return all_tag_lists(self._in_threads(column_of, pipeline.batches(X)))

    def tag(self, tokens: Iterable[Any], *, layer: Layer = None) -> list[tuple[Any, Any]]:
        """One sentence as (token, tag) pairs, in the first layer unless another is named."""
        return self.tag_sents([tokens], layer=layer)[0]

    def tag_sents(
        self, sentences: Sentences, *, layer: Layer = None
    ) -> list[list[tuple[Any, Any]]]:
        """`tag` for each sentence."""
        lists = as_lists(sentences)
        return pair_up(lists, self.predict(lists, layer=layer or self._current().first.layers[0]))

    def tag_text(self, text: str, *, layer: Layer = None, line_sentences: bool = False) -> Doc:
        """Split raw text into sentences of tokens, and tag them.

        Parameters
        ----------
        text : str
            The text.
        layer : str or tuple of str, optional
            The layer of each token's `tag`; by default, the model's first.
        line_sentences : bool, default False
            Take each line that is not blank as exactly one sentence.

        Returns
        -------
        Doc
        """
        pipeline = self._current()
        return tag_one(pipeline.runner, text, layer or pipeline.first.layers[0], line_sentences)

    def tag_texts(
        self,
        texts: Iterable[str],
        *,
        layer: Layer = None,
        line_sentences: bool = False,
        n_jobs: int | None = None,
    ) -> Iterator[Doc]:
        """Tag many texts, in order, reading only a little ahead of the results.

        Parameters
        ----------
        texts : iterable of str
            The texts.
        layer : str or tuple of str, optional
            The layer of each token's `tag`; by default, the model's first.
        line_sentences : bool, default False
            Take each line that is not blank as exactly one sentence.
        n_jobs : int, optional
            The number of threads, or -1 for one for each core; by default, the tagger's own.

        Returns
        -------
        iterator of Doc
        """
        pipeline = self._current()
        pipeline.require_segmenter()
        layer = layer or pipeline.layers[0]
        names = pipeline.require_layers(layer)

        def tag(some: list[str]) -> tuple[Segmented, list[str]]:
            words = pipeline.segment(TokenBatch([some]), line_sentences=line_sentences)
            pipeline.annotate(words.batch, names)
            return words, some

        n_threads = count_threads(self.n_jobs if n_jobs is None else n_jobs)
        tagged = ordered_map(tag, text_lists(texts), n_threads)
        runner, lang = pipeline.runner, pipeline.lang
        return (doc for pair in tagged for doc in split_docs(runner, *pair, layer, lang))

    def score(self, X: Sentences, y: Sentences, *, layer: Layer = None) -> float:
        """The share of tokens whose tags are right in every layer, or in those named."""
        pipeline = self._current()
        names = pipeline.require_layers(layer)
        labels, batch = LabelReader(len(names)), pipeline.new_batch()
        for index, (tokens, tags) in enumerate(paired(X, y)):
            labels.add(tags, index)
            batch.read([tokens], index)
        if not batch.n_tokens:
            raise ValueError("the sentences to score have no tokens")
        gold, is_right = labels.column(), np.ones(batch.n_tokens, bool)
        for i, name in enumerate(names):
            own = Column(gold.ids, [label[i] for label in gold.tags])
            is_open = np.array([name == LEMMA and tag == NO_TAG for tag in own.tags])[own.ids]
            is_right &= own.equals(pipeline.column(batch, name).compacted()) | is_open
        return float(is_right.mean())

    def predict_marginals(
        self, X: Sentences, allowed: Allowed = None, *, layer: Layer = None
    ) -> list[list[dict[Any, float]]]:
        """For each token, the probability of each tag."""
        pipeline = self._current()
        stage = pipeline.tagger_of(layer, "a probability")
        tags, groups = stage.groups_with_probabilities(layer)

        def marginals(decoder: Decoder, batch: Batch) -> list[list[dict[Any, float]]]:
            rows = decoder.marginals(groups, len(tags)).tolist()
            return _by_sentence(list(map(dict, map(zip, repeat(tags), rows))), batch)

        return self._decode_batches(pipeline, stage, X, allowed, layer, marginals)

    def predict_confidence(
        self, X: Sentences, allowed: Allowed = None, *, layer: Layer = None
    ) -> list[NDArray[np.float64]]:
        """For each sentence, the probability of each tag that `predict` gives."""
        pipeline = self._current()
        stage = pipeline.tagger_of(layer, "confidence")
        _, groups = stage.groups_with_probabilities(layer)

        def confidences(decoder: Decoder, batch: Batch) -> list[NDArray[np.float64]]:
            return _by_sentence(decoder.confidences(groups)[1], batch)

        return self._decode_batches(pipeline, stage, X, allowed, layer, confidences)

    def nbest(self, tokens: Iterable[Any], n: int = 5, *, allowed: Any = None) -> list[ScoredTags]:
        """The n best taggings of a sentence, the best first. `allowed` is this sentence's entry."""
        n = check_integer("n", n, 1, 2**31)
        pipeline = self._current()
        model = pipeline.first.model
        labels = model.labels.tags(None)

        def best(decoder: Decoder, batch: Batch) -> list[ScoredTags]:
            paths = decoder.best_paths(n, MAX_NBEST_CANDIDATES[model.history.order])
            return [ScoredTags([labels[y] for y in path], s * model.scale) for s, path in paths]

        return self._decode_batches(pipeline, pipeline.first, [tokens], [allowed], None, best)

    def explain(self, tokens: Iterable[Any], position: int, *, layer: Layer = None) -> Explanation:
        """The features behind one token's tag and its runner-up. Print it for a table."""
        pipeline, tokens = self._current(), as_list(tokens, 0)
        stage = pipeline.tagger_of(layer, "explain")
        if not tokens:
            raise ValueError("the sentence is empty, so it has no token to explain")
        position = check_integer("position", position, -len(tokens), len(tokens) - 1) % len(tokens)
        batch = pipeline.new_batch().read([tokens])
        with pipeline.decoding(stage, batch) as annotator:
            path = annotator.decoder.label_ids().tolist()
        tags = stage.model.labels.tags(layer or stage.layers[0])
        return stage.inspect(batch).explain(path, position, tokens[position], tags)

    def active_features(self, x: Iterable[Any], y: Iterable[Any]) -> ActiveFeatures:
        """Z(x, y) of a sentence and its labels. A name is a pair: (feature, part of a label)."""
        pipeline, ((tokens, labels),) = self._current(), paired([x], [y])
        inspector = pipeline.first.inspect(pipeline.new_batch().read([tokens]))
        path = path_of(pipeline.first, labels)
        return inspector.active_features(path, pipeline.first.predictor.transitions)

    def decision_score(self, x: Iterable[Any], y: Iterable[Any]) -> float:
        """The dot product of the weights with the features of a sentence and its labels."""
        pipeline, ((tokens, labels),) = self._current(), paired([x], [y])
        inspector = pipeline.first.inspect(pipeline.new_batch().read([tokens]))
        path = path_of(pipeline.first, labels)
        return inspector.decision_score(path, pipeline.first.predictor.transitions)

    @property
    def weights_(self) -> NDArray[np.float64]:
        """The weights, by the indices that `active_features` gives."""
        model = self._current().first.model
        return model.weights.values * model.scale

    @property
    def classes_(self) -> list[Any]:
        return list(self._current().first.model.labels.tags(None))

    @property
    def layers_(self) -> tuple[str, ...]:
        """The layers of a label."""
        return self._current().layers

    @property
    def derived_layers_(self) -> tuple[str, ...]:
        """The layers of later stages, each of which is worked out only when it is asked for."""
        return self._current().derived_layers

    def __sklearn_is_fitted__(self) -> bool:
        return "_pipeline" in vars(self)

    def _options_changed(self, names: Container[str]) -> None:
        if "forbidden_transitions" in names:  # which may be the same list, with other items
            self._searching = None

    def _current(self) -> Pipeline:
        """The pipeline, searching as the options say. A call asks for it once."""
        last = self._searching
        if (
            last is not None
            and last[0] is self._pipeline
            and last[1] is self.pruning
            and last[2] is self.forbidden_transitions
        ):
            return last[3]
        self._require_fitted()
        with first_use:
            now = vars(self).copy()
            pipeline, pruning, rule = now["_pipeline"], now["pruning"], now["forbidden_transitions"]
            first = replace(pipeline.first, pruning=bool(pruning), forbidden_transitions=rule)
            self._searching = last = pipeline, pruning, rule, replace(pipeline, first=first)
        return last[3]

    def _decode_batches(
        self,
        pipeline: Pipeline,
        stage: TaggerStage,
        X: Sentences,
        allowed: Allowed,
        layer: Layer,
        question: Callable[[Decoder, Batch], list[Result]],
    ) -> list[Result]:
        """Put a question to one of the stage's decoders, for each batch of the sentences."""
        waiting: deque[Constraints] = deque()

        def sentences() -> Iterator[list[Any]]:
            for index, tokens, items in in_step(X, allowed, "allowed"):
                waiting.append(read_constraints(items, len(tokens), index))
                yield tokens

        def answer(work: tuple[int, Batch, list[Constraints]]) -> list[Result]:
            first_index, batch, constraints = work
            with pipeline.decoding(stage, batch, first_index) as annotator:
                decoder = annotator.decoder
                if any(constraints):
                    labels, offsets = stage.model.labels, batch.sentence_offsets()
                    decoder.constrain(
                        *token_masks(labels, layer, constraints, offsets, first_index)
                    )
                return question(decoder, batch)

        batches = pipeline.batches(X if allowed is None else sentences(), _CHUNK_TOKENS)
        work = ((*b, [waiting.popleft() for _ in range(len(waiting))]) for b in batches)
        return self._in_threads(answer, work)

    def _in_threads(
        self, function: Callable[[Any], list[Result]], items: Iterable[Any]
    ) -> list[Result]:
        return list(chain.from_iterable(ordered_map(function, items, count_threads(self.n_jobs))))


def path_of(stage: TaggerStage, labels: Iterable[Any]) -> list[int]:
    """The numbers of a user's labels."""
    known = stage.model.labels
    path = []
    for position, given in enumerate(labels):
        if (label := as_label(given, len(known.layers))) not in known.index:
            raise ValueError(f"token {position}: the model has no label {given!r}")
        path.append(known.index[label])
    return path


def _by_sentence(values: Any, batch: Batch) -> list[Any]:
    return [values[start:stop] for start, stop in pairwise(batch.sentence_offsets().tolist())]
