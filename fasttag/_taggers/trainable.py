"""Training and saving, as all three taggers do them. Each supplies `_learn`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar

from fasttag._estimator import Functions, check_flag, check_integer, count_threads
from fasttag._formats.model_file import Sections, require
from fasttag._sparse.name_index import NameIndex
from fasttag._sparse.vector import active_path
from fasttag._taggers.tagger import Sentences, Tagger
from fasttag._tagging.features.own_features import OwnFeatures
from fasttag._tagging.features.readers import FEATURE_TYPES
from fasttag._tagging.features.template_features import TemplateFeatures
from fasttag._tagging.features.templates import (
    AMBIGUITY,
    Template,
    attributes_of,
    resolve_templates,
)
from fasttag._tagging.features.vocabulary import Lexicon, Vocabulary, WordFunctions
from fasttag._tagging.labels.constraints import forbidden_mask
from fasttag._tagging.labels.label_set import Layer
from fasttag._tagging.model.chain_model import ChainModel, Features
from fasttag._text.sentences import Example, paired

if TYPE_CHECKING:
    from typing_extensions import Self

    from fasttag import Corpus
    from fasttag._tagging.train.dev_set import DevSet
    from fasttag._tagging.train.training_data import TrainingData

Progress = Callable[[int, int, float | None], None]
Lexicons = Mapping[str, Mapping[str, Any]]

# Options that the file holds as part of the model, or that belong to the machine.
_UNSAVED_OPTIONS = ("templates", "lexicons", "functions", "n_jobs")


class TrainableTagger(Tagger):
    _sections = frozenset(
        {"labels", "templates", "features", "history", "weights", "decoding"}
        | {"options", "training", "segmenter", "card"}
    )
    _is_local: ClassVar[bool] = False
    _results: ClassVar[tuple[str, ...]]
    """The attributes, ending in an underscore, that `_learn` sets."""

    order: int
    templates: Iterable[Template] | None
    lexicons: Lexicons | None
    functions: WordFunctions | None
    layers: Layer
    ambiguity_classes: bool
    max_features: int | None

    _card: dict[str, Any] | None = None
    _size: dict[str, int]

    def fit(
        self,
        X: Sentences,
        y: Sentences,
        X_dev: Sentences | None = None,
        y_dev: Sentences | None = None,
    ) -> Self:
        """Train on sentences and their tags, which are each read once."""
        return self._train(paired(X, y), _dev_examples(X_dev, y_dev))

    def partial_fit(
        self,
        X: Sentences,
        y: Sentences,
        X_dev: Sentences | None = None,
        y_dev: Sentences | None = None,
        *,
        layer: Layer = None,
    ) -> Self:
        """Continue training, with any new words and tags. `layer` names the layers that y has."""
        resume = self.__sklearn_is_fitted__()
        return self._train(paired(X, y), _dev_examples(X_dev, y_dev), resume=resume, layer=layer)

    def fit_segmenter(self, corpus: Corpus) -> Self:
        """Learn to split raw text as a CoNLL-U corpus from `read_corpus` does, for `tag_text`."""
        from fasttag._segmenter.segmenter import Segmenter

        self._require_fitted()
        self._segmenter = Segmenter.train(corpus._sentences)
        return self

    def info(self) -> dict[str, Any]:
        """What the model is and what it was trained on, as JSON values."""
        labels, features = self._labels, self._model.features
        templates = features.templates if isinstance(features, TemplateFeatures) else []
        return {
            "algorithm": self._kind.removesuffix("-tagger"),
            "layers": {layer: len(labels.groups(layer)[0]) for layer in labels.layers},
            "n_labels": len(labels),
            "n_features": len(self._model.weights),
            "options": self._options(),
            "templates": [str(template) for template in templates],
            "training": dict(self._size),
            "calibrated": self._is_calibrated,
            "has_segmenter": self._segmenter is not None,
            "vector_path": active_path(),
            "card": self._card,
        }

    def __getstate__(self) -> dict[str, Any]:
        sections = self._to_sections() if self.__sklearn_is_fitted__() else None
        return {"params": self.get_params(), "sections": sections}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state["params"])
        if state["sections"] is not None:
            self._restore(state["sections"], self.functions or {})

    def _learn(
        self,
        data: TrainingData,
        dev: DevSet | None,
        max_features: int | None,
        on_progress: Progress,
    ) -> ChainModel:
        raise NotImplementedError

    def _check_options(self) -> None:
        check_integer("order", self.order, 1, 2)
        count_threads(self.n_jobs)
        for name, default in self._defaults().items():
            if isinstance(default, bool):
                check_flag(name, getattr(self, name))
        if self.max_features is not None:
            check_integer("max_features", self.max_features, 1)

    def _train(
        self,
        examples: Iterable[Example],
        dev_examples: Iterable[Example] | None,
        *,
        resume: bool = False,
        layer: Layer = None,
        on_progress: Progress | None = None,
    ) -> Self:
        from fasttag._tagging.train.adaptation import given_layers, with_all_layers
        from fasttag._tagging.train.dev_set import DevSet
        from fasttag._tagging.train.training_data import read_training_data

        self._check_options()
        first, examples = _peek(examples)
        if resume:
            base, layers = self._model, self.layers_
            layer = given_layers(base.labels, layer, first[1])
            if layer != layers:
                examples = with_all_layers(examples, self._predictor, layer)
            data = read_training_data(examples, base.features, layers, base.history.order, base)
        else:
            layer = layers = _layer_names(layer or self.layers)
            data = read_training_data(
                examples, self._no_features(first[0]), layers, self.order, None
            )
        forbidden_mask(data.history.labels, self.forbidden_transitions)  # fail before the work
        dev = None if dev_examples is None else DevSet(dev_examples, data.history.labels, layer)

        # What a little new data teaches is small beside old weights, and would be the first to go.
        max_features = None if resume else self.max_features
        model = self._learn(data, dev, max_features, on_progress or (lambda *_: None))
        if max_features is not None:
            model = dataclasses.replace(model, features=model.features.without_unused_values())
        size = {"sentences": len(data.sentence_starts) - 1, "tokens": len(data.gold)}
        if resume:
            self._size = {name: self._size[name] + count for name, count in size.items()}
            self._card = self._card and self._card | {"adapted": "trained further since this card"}
        else:
            self._size, self._segmenter, self._card = size, None, None
        self._model = model
        return self

    def _no_features(self, tokens: list[Any]) -> Features:
        """Where training starts, given a sample of its tokens."""
        if tokens and isinstance(tokens[0], FEATURE_TYPES):
            if self.templates is not None or self.lexicons or self.functions:
                raise ValueError(
                    "templates, lexicons and functions apply to words, not to features"
                )
            return OwnFeatures(NameIndex())
        lexicons, functions = self.lexicons or {}, self.functions or {}
        templates = resolve_templates(
            self.templates, [*lexicons, *functions], self.ambiguity_classes
        )
        vocabulary = Vocabulary.start(attributes_of(templates), lexicons, functions)
        return TemplateFeatures(templates, vocabulary)

    def _options(self) -> dict[str, Any]:
        options = {k: v for k, v in self.get_params().items() if k not in _UNSAVED_OPTIONS}
        if not isinstance(self.forbidden_transitions, str | None):
            options["forbidden_transitions"] = sorted(
                map(list, self.forbidden_transitions), key=str
            )
        return options

    def _to_sections(self) -> Sections:
        # Options may have been set since `fit`, and a file with a bad one would never open.
        self._check_options()
        forbidden_mask(self._labels, self.forbidden_transitions)
        results = {name: getattr(self, name) for name in self._results}
        training = {"size": self._size, "is_calibrated": self._is_calibrated, "results": results}
        sections = self._model.to_sections() | {"options": self._options(), "training": training}
        if self._segmenter is not None:
            sections["segmenter"] = self._segmenter.to_section()
        if self._card is not None:
            sections["card"] = self._card
        return sections

    @classmethod
    def _from_sections(cls, sections: Sections, functions: Functions) -> Self:
        options = sections["options"]
        require(not set(options) & set(_UNSAVED_OPTIONS), "an option is out of place")
        tagger = cls(**options)
        tagger._check_options()
        tagger._restore(sections, functions)
        if isinstance(tagger.layers, list):
            tagger.layers = tuple(tagger.layers)
        if isinstance(features := tagger._model.features, TemplateFeatures):
            vocabulary = features.vocabulary
            names = [name for name in vocabulary.classes if name != AMBIGUITY]
            tagger.templates = list(features.templates)
            tagger.lexicons = {name: Lexicon(vocabulary, name) for name in names} or None
            tagger.functions = vocabulary.functions or None
        tagger._predictor  # noqa: B018 (compiling is the last check, and belongs to loading)
        return tagger

    def _restore(self, sections: Sections, functions: Functions) -> None:
        self._model = ChainModel.from_sections(sections, functions, is_local=self._is_local)
        training = sections["training"]
        self._size = {name: int(training["size"][name]) for name in ("sentences", "tokens")}
        self._is_calibrated = bool(training["is_calibrated"])
        vars(self).update({name: training["results"][name] for name in self._results})
        self._card = dict(sections["card"]) if "card" in sections else None
        if "segmenter" in sections:
            from fasttag._segmenter.segmenter import Segmenter

            self._segmenter = Segmenter.from_section(sections["segmenter"])


def _dev_examples(X_dev: Sentences | None, y_dev: Sentences | None) -> Iterable[Example] | None:
    if (X_dev is None) != (y_dev is None):
        raise TypeError("X_dev and y_dev must be given together")
    return None if X_dev is None else paired(X_dev, y_dev, "y_dev")


def _peek(examples: Iterable[Example]) -> tuple[Example, Iterable[Example]]:
    """The first example that has tokens, and all the examples."""
    iterator = iter(examples)
    seen: list[Example] = [([], [])]
    for example in iterator:
        seen.append(example)
        if example[0]:
            break
    return seen[-1], chain(seen[1:], iterator)


def _layer_names(layers: Layer) -> tuple[str, ...]:
    names: Sequence[str] = (
        ("tag",) if layers is None else (layers,) if isinstance(layers, str) else layers
    )
    if not names or len(set(names)) < len(names) or not all(isinstance(n, str) for n in names):
        raise ValueError(f"layers must be distinct names, such as ('upos', 'xpos'), not {layers!r}")
    return tuple(names)
