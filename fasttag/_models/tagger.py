"""What a trained tagger can be asked. `trainable.py` adds training and saving."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise, repeat
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fasttag._chain.constraints import Constraints, read_constraints, token_masks
from fasttag._chain.decoder import Decoder
from fasttag._chain.labels import LabelReader, as_label
from fasttag._chain.predictor import MAX_NBEST_CANDIDATES
from fasttag._core.checks import check_integer, count_threads
from fasttag._core.docstrings import documented_like
from fasttag._core.threads import first_use, ordered_map
from fasttag._models.estimator import Estimator
from fasttag._pipeline.pipeline import Pipeline, PipelineOwner
from fasttag._pipeline.stages import ScoredStage, TaggerStage
from fasttag._text.batch import (
    Batch,
    Column,
    Layer,
    TokenBatch,
    all_tag_lists,
    as_list,
    layer_names,
    pair_up,
)
from fasttag._text.inputs import Sentences, as_lists, as_sentences, in_step, paired, text_lists
from fasttag._text.layers import LEMMA, NO_TAG
from fasttag._text.segmenter.segmented import Segmented
from fasttag.doc import Doc, split_docs, tag_one

if TYPE_CHECKING:
    from fasttag._chain.inspection import Explanation, Inspector
    from fasttag._core.active_features import ActiveFeatures

Result = TypeVar("Result")
Allowed = Iterable[Any] | None

# The size of a batch for constraints and probabilities, which take much memory for each token.
_CHUNK_TOKENS = 8192


@dataclass(frozen=True)
class ScoredTags:
    """One of a sentence's best taggings: a label for each token, and their score."""

    tags: list[Any]
    score: float


class Tagger(Estimator, PipelineOwner):
    """The methods that use a trained tagger."""

    pruning: bool
    forbidden_transitions: Any
    random_state: int | None
    n_jobs: int | None

    _pipeline: Pipeline
    # The cache of `_current`: `_pipeline`, `pruning`, `forbidden_transitions`, and its result.
    _current_cache: tuple[Pipeline, Any, Any, Pipeline] | None = None

    def predict(
        self, X: Sentences, allowed: Allowed = None, *, layer: Layer = None
    ) -> list[list[Any]]:
        """Return the best tags for each sentence.

        Parameters
        ----------
        X : iterable of sentences
            Each is an iterable of tokens: words, or features if the tagger was trained on features.
        allowed : iterable, optional
            Constraints, with an entry for each sentence: None, a list with an item for each
            token, or a dict from position to item. An item is None, a tag or a set of tags.
            Constraints that leave no tagging are a `ValueError`.
        layer : str or tuple of str, optional
            The layer to give, or several as tuples. The default is whole labels, as `fit` took
            them. With `allowed`, the layers must be those of one tagging stage.

        Returns
        -------
        list of list
            For each sentence, a tag for each token.

        Examples
        --------
        >>> import fasttag
        >>> tagger = fasttag.load_language("en")
        >>> tagger.predict([["We", "swam"]], layer="upos")
        [['PRON', 'VERB']]
        >>> tagger.predict([["We", "swam"]], allowed=[{1: "NOUN"}], layer="upos")
        [['PRON', 'NOUN']]
        """
        pipeline = self._current()
        first = pipeline.first
        if layer is not None and layer not in first.layers:
            layer = layer if isinstance(layer, str) else layer_names(layer)
        elif allowed is None and self.n_jobs == 1:  # the commonest call, kept short
            return pipeline.predict(as_sentences(X), first.model.labels.tags(layer))

        if allowed is not None:
            stage = pipeline.require_tagger(layer, "allowed")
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
        """Tag one sentence.

        Parameters
        ----------
        tokens : iterable
            The words of one sentence, or their features if the tagger was trained on features.
        layer : str or tuple of str, optional
            The layer to give, or several as tuples. The default is the model's first layer.

        Returns
        -------
        list of tuple
            A pair (token, tag) for each token.

        Examples
        --------
        >>> import fasttag
        >>> fasttag.load_language("en").tag(["We", "swam"], layer="lemma")
        [('We', 'we'), ('swam', 'swim')]
        """
        return self.tag_sents([tokens], layer=layer)[0]

    @documented_like(tag)
    def tag_sents(
        self, sentences: Sentences, *, layer: Layer = None
    ) -> list[list[tuple[Any, Any]]]:
        """Tag many sentences.

        Parameters
        ----------
        sentences : iterable of sentences
            Each is an iterable of tokens: words, or features if the tagger was trained on features.

        Returns
        -------
        list of list of tuple
            For each sentence, a pair (token, tag) for each token.
        """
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
            A list of sentences, each a list of tokens.

        Raises
        ------
        ValueError
            If the model has no segmenter. `fit_segmenter` trains one.

        Examples
        --------
        >>> import fasttag
        >>> fasttag.load_language("en").tag_text("We swam.").column("upos")
        ['PRON', 'VERB', 'PUNCT']
        """
        return tag_one(self._current().runner, text, layer, line_sentences)

    @documented_like(tag_text)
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
        n_jobs : int, optional
            The number of threads, or -1 for one for each core; by default, the tagger's own.

        Returns
        -------
        iterator of Doc
            A document for each text.
        """
        pipeline = self._current()
        pipeline.require_segmenter()
        layer = layer or pipeline.layers[0]
        names = pipeline.require_layers(layer)

        def tag(chunk: list[str]) -> tuple[Segmented, list[str]]:
            words = pipeline.segment(TokenBatch([chunk]), line_sentences=line_sentences)
            pipeline.annotate(words.batch, names)
            return words, chunk

        n_threads = count_threads(self.n_jobs if n_jobs is None else n_jobs)
        tagged = ordered_map(tag, text_lists(texts), n_threads)
        runner, lang = pipeline.runner, pipeline.lang
        return (doc for pair in tagged for doc in split_docs(runner, *pair, layer, lang))

    def score(self, X: Sentences, y: Sentences, *, layer: Layer = None) -> float:
        """Return the accuracy on tagged sentences.

        Parameters
        ----------
        X : iterable of sentences
            Each is an iterable of tokens: words, or features if the tagger was trained on features.
        y : iterable of lists of tags
            The right tags. A lemma of `_` accepts any answer.
        layer : str or tuple of str, optional
            The layers that `y` has. The default is whole labels, as `fit` took them.

        Returns
        -------
        float
            The share of tokens whose tags are right in all of those layers.

        Examples
        --------
        >>> import fasttag
        >>> tagger = fasttag.load_language("en")
        >>> tagger.score([["We", "swam"]], [["PRON", "NOUN"]], layer="upos")
        0.5
        """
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
            tags = [label[i] for label in gold.tags]
            accepts_any = np.array([name == LEMMA and tag == NO_TAG for tag in tags])[gold.ids]
            predicted = pipeline.column(batch, name).compacted()
            is_right &= Column(gold.ids, tags).equals(predicted) | accepts_any
        return float(is_right.mean())

    @documented_like(predict)
    def predict_marginals(
        self, X: Sentences, allowed: Allowed = None, *, layer: Layer = None
    ) -> list[list[dict[Any, float]]]:
        """Return the probability of every tag at every token.

        Parameters
        ----------
        layer : str or tuple of str, optional
            One or more layers of one stage. The default is whole labels, as `fit` took them.

        Returns
        -------
        list of list of dict
            For each token of each sentence, a dict from tag to probability.

        Warns
        -----
        UserWarning
            If the probabilities are not calibrated: a perceptron needs a dev set for that.

        Examples
        --------
        >>> import fasttag
        >>> tagger = fasttag.load_language("en")
        >>> we, swam = tagger.predict_marginals([["We", "swam"]], layer="upos")[0]
        >>> max(swam, key=swam.get)
        'VERB'
        """
        pipeline = self._current()
        stage = pipeline.require_tagger(layer, "a probability")
        tags, groups = stage.groups_with_probabilities(layer)

        def marginals(decoder: Decoder, batch: Batch) -> list[list[dict[Any, float]]]:
            rows = decoder.marginals(groups, len(tags)).tolist()
            return _by_sentence(list(map(dict, map(zip, repeat(tags), rows))), batch)

        return self._decode_batches(pipeline, stage, X, allowed, layer, marginals)

    @documented_like(predict)
    def predict_confidence(
        self, X: Sentences, allowed: Allowed = None, *, layer: Layer = None
    ) -> list[NDArray[np.float64]]:
        """Return the probability of each tag that `predict` gives.

        Parameters
        ----------
        layer : str or tuple of str, optional
            One or more layers of one stage. The default is whole labels, as `fit` took them.

        Returns
        -------
        list of ndarray
            For each sentence, a probability for each token.

        Warns
        -----
        UserWarning
            If the probabilities are not calibrated: a perceptron needs a dev set for that.
        """
        pipeline = self._current()
        stage = pipeline.require_tagger(layer, "confidence")
        _, groups = stage.groups_with_probabilities(layer)

        def confidences(decoder: Decoder, batch: Batch) -> list[NDArray[np.float64]]:
            return _by_sentence(decoder.confidences(groups)[1], batch)

        return self._decode_batches(pipeline, stage, X, allowed, layer, confidences)

    def nbest(self, tokens: Iterable[Any], n: int = 5, *, allowed: Any = None) -> list[ScoredTags]:
        """Return the best taggings of one sentence, the best first.

        The search is exact up to 128 labels at order 2, and 2,048 at order 1. With more, it takes
        that many labels of each token, the best by word score.

        Parameters
        ----------
        tokens : iterable
            The words of one sentence, or their features if the tagger was trained on features.
        n : int, default=5
            The most taggings to return.
        allowed : list or dict, optional
            This sentence's constraints: an item for each token, or a dict from position to item.
            An item is None, a tag or a set of tags.

        Returns
        -------
        list of ScoredTags
            Each has `tags`, a list of whole labels, and `score`. The score is the dot product of
            weights and features, or for `LogLinearTagger` the log-probability.

        Examples
        --------
        >>> import fasttag
        >>> tagger = fasttag.CRFTagger().fit([["dogs", "bark"]], [["NOUN", "VERB"]])
        >>> best, second = tagger.nbest(["dogs", "bark"], n=2)
        >>> best.tags, best.score > second.score
        (['NOUN', 'VERB'], True)
        """
        n = check_integer("n", n, 1, 2**31)
        pipeline = self._current()
        model = pipeline.first.model
        labels = model.labels.tags(None)

        def best(decoder: Decoder, batch: Batch) -> list[ScoredTags]:
            paths = decoder.best_paths(n, MAX_NBEST_CANDIDATES[model.history.order])
            return [ScoredTags([labels[y] for y in path], s * model.scale) for s, path in paths]

        return self._decode_batches(pipeline, pipeline.first, [tokens], [allowed], None, best)

    def explain(self, tokens: Iterable[Any], position: int, *, layer: Layer = None) -> Explanation:
        """Return the features behind one token's tag and its runner-up.

        These are all the terms of the sentence's score that depend on that token's tag, with the
        other tags held fixed.

        Parameters
        ----------
        tokens : iterable
            The words of one sentence, or their features if the tagger was trained on features.
        position : int
            The token's index. A negative one counts from the end.
        layer : str or tuple of str, optional
            One or more layers of one stage. The default is the model's first layer.

        Returns
        -------
        Explanation
            It prints as a table. It has `token`, `tag`, `runner_up`, `score`, `runner_up_score`
            and `contributions`, each of which has `feature`, `weight` and `runner_up_weight`.

        Examples
        --------
        >>> import fasttag
        >>> explanation = fasttag.load_language("en").explain(["We", "swam"], 1)
        >>> explanation.token, explanation.tag
        ('swam', 'VERB')
        """
        pipeline, tokens = self._current(), as_list(tokens, 0)
        stage = pipeline.require_tagger(layer, "explain")
        if not tokens:
            raise ValueError("the sentence is empty, so it has no token to explain")
        position = check_integer("position", position, -len(tokens), len(tokens) - 1) % len(tokens)
        batch = pipeline.new_batch().read([tokens])
        with pipeline.borrow_decoder(stage, batch) as annotator:
            path = annotator.decoder.label_ids().tolist()
        tags = stage.model.labels.tags(layer or stage.layers[0])
        return stage.inspect(batch).explain(path, position, tokens[position], tags)

    def active_features(self, x: Iterable[Any], y: Iterable[Any]) -> ActiveFeatures:
        """Return Z(x, y), the features that fire for a sentence and its labels.

        Parameters
        ----------
        x : iterable
            The tokens of one sentence.
        y : iterable
            A whole label for each token, as `fit` took them.

        Returns
        -------
        ActiveFeatures
            Its `indices` point into `weights_`, its `values` are summed over the sentence, and
            each of its `names` is a pair of a feature and a part of a label.
        """
        inspector, path, transitions = self._inspect_path(x, y)
        return inspector.active_features(path, transitions)

    @documented_like(active_features)
    def decision_score(self, x: Iterable[Any], y: Iterable[Any]) -> float:
        """Return the score of a sentence with these labels.

        Returns
        -------
        float
            The dot product of `weights_` with `active_features(x, y)`.
        """
        inspector, path, transitions = self._inspect_path(x, y)
        return inspector.decision_score(path, transitions)

    @property
    def weights_(self) -> NDArray[np.float64]:
        """The first stage's weights, at the indices that `active_features` gives."""
        model = self._current().first.model
        return model.weights.values * model.scale

    @property
    def classes_(self) -> list[Any]:
        """The first stage's labels: tags, or with several layers tuples of tags."""
        return list(self._current().first.model.labels.tags(None))

    @property
    def layers_(self) -> tuple[str, ...]:
        """The names of the first stage's layers, which together make a label."""
        return self._current().layers

    @property
    def derived_layers_(self) -> tuple[str, ...]:
        """The names of the later stages' layers. Each is computed only when it is asked for."""
        return self._current().derived_layers

    def __sklearn_is_fitted__(self) -> bool:
        return "_pipeline" in vars(self)

    def _options_changed(self, names: Container[str]) -> None:
        if "forbidden_transitions" in names:  # which may be the same list, with other items
            self._current_cache = None

    def _current(self) -> Pipeline:
        """Return the pipeline with the present `pruning` and `forbidden_transitions`.

        A method calls this once, so that it sees one model even while another thread trains.
        """
        cached = self._current_cache
        if (
            cached is not None
            and cached[0] is self._pipeline
            and cached[1] is self.pruning
            and cached[2] is self.forbidden_transitions
        ):
            return cached[3]
        self._require_fitted()
        with first_use:
            state = self._snapshot()
            pipeline, pruning, rule = state._pipeline, state.pruning, state.forbidden_transitions
            first = replace(pipeline.first, pruning=bool(pruning), forbidden_transitions=rule)
            self._current_cache = cached = pipeline, pruning, rule, replace(pipeline, first=first)
        return cached[3]

    def _inspect_path(self, x: Iterable[Any], y: Iterable[Any]) -> tuple[Inspector, list[int], Any]:
        pipeline, ((tokens, labels),) = self._current(), paired([x], [y])
        first, batch = pipeline.first, pipeline.new_batch().read([tokens])
        return first.inspect(batch), label_ids_of(first, labels), first.predictor.transitions

    def _decode_batches(
        self,
        pipeline: Pipeline,
        stage: ScoredStage,
        X: Sentences,
        allowed: Allowed,
        layer: Layer,
        decode: Callable[[Decoder, Batch], list[Result]],
    ) -> list[Result]:
        """Call `decode` on each batch of sentences, with a constrained decoder; join the lists."""
        pending: deque[Constraints] = deque()

        def sentences() -> Iterator[list[Any]]:
            for index, tokens, items in in_step(X, allowed, "allowed"):
                pending.append(read_constraints(items, len(tokens), index))
                yield tokens

        def decode_batch(work: tuple[int, Batch, list[Constraints]]) -> list[Result]:
            first_index, batch, constraints = work
            with pipeline.borrow_decoder(stage, batch, first_index) as annotator:
                decoder = annotator.decoder
                if any(constraints):
                    labels, offsets = stage.model.labels, batch.sentence_offsets()
                    decoder.constrain(
                        *token_masks(labels, layer, constraints, offsets, first_index)
                    )
                return decode(decoder, batch)

        batches = pipeline.batches(X if allowed is None else sentences(), _CHUNK_TOKENS)
        work = ((*b, [pending.popleft() for _ in range(len(pending))]) for b in batches)
        return self._in_threads(decode_batch, work)

    def _in_threads(
        self, function: Callable[[Any], list[Result]], items: Iterable[Any]
    ) -> list[Result]:
        return list(chain.from_iterable(ordered_map(function, items, count_threads(self.n_jobs))))


def label_ids_of(stage: TaggerStage, labels: Iterable[Any]) -> list[int]:
    """Return the ids of a user's labels. A label that the model lacks is an error."""
    known = stage.model.labels
    path = []
    for position, given in enumerate(labels):
        if (label := as_label(given, len(known.layers))) not in known.index:
            raise ValueError(f"token {position}: the model has no label {given!r}")
        path.append(known.index[label])
    return path


def _by_sentence(values: Any, batch: Batch) -> list[Any]:
    return [values[start:stop] for start, stop in pairwise(batch.sentence_offsets().tolist())]
