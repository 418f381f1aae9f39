"""Training and saving, as all three taggers do them. Each supplies its learner."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from fasttag._batches.batch import Layer
from fasttag._batches.sentences import Example, Sentences, paired
from fasttag._chain.features.template_features import TemplateFeatures
from fasttag._chain.features.templates import AMBIGUITY, Template
from fasttag._chain.features.vocabulary import Lexicon, Lexicons, WordFunctions
from fasttag._chain.labels.constraints import forbidden_mask
from fasttag._chain.model.chain_model import ChainModel
from fasttag._chain.model.training_log import TrainingLog
from fasttag._estimator import Functions, check_flag, check_integer, count_threads
from fasttag._formats.layers import LEMMA
from fasttag._formats.model_file import Sections, require
from fasttag._pipeline.pipeline import Pipeline
from fasttag._segmenter.segmenter import Segmenter
from fasttag._sparse.vector import active_path
from fasttag._stages.tagger_stage import TaggerStage
from fasttag._taggers.tagger import Tagger
from fasttag._threads import first_use

if TYPE_CHECKING:
    from typing_extensions import Self

    from fasttag._chain.train.fit import Learner, Progress
    from fasttag._formats.corpus import Corpus
    from fasttag._formats.sentence import Sentence

# Options that the file holds as part of the model, or that belong to the machine.
_UNSAVED_OPTIONS = ("templates", "lexicons", "functions", "n_jobs")


@dataclass(kw_only=True, eq=False, repr=False)
class TrainableTagger(Tagger):
    """The options, training and saving that the three taggers share."""

    _sections = frozenset(
        {"labels", "templates", "features", "history", "weights", "decoding"}
        | {"options", "training", "segmenter", "stages", "card", "english", "ready"}
    )
    _is_local: ClassVar[bool] = False
    """True if the model normalises each tag's probability, and not the whole sentence's."""
    _results: ClassVar[tuple[str, ...]]
    """The names of the fitted attributes that the learner reports."""

    order: int = 2
    templates: Iterable[Template] | None = None
    lexicons: Lexicons | None = None
    functions: WordFunctions | None = None
    layers: Layer = None
    ambiguity_classes: bool = True
    max_features: int | None = None
    pruning: bool = True
    forbidden_transitions: Any = None

    def fit(
        self,
        X: Sentences,
        y: Sentences,
        X_dev: Sentences | None = None,
        y_dev: Sentences | None = None,
    ) -> Self:
        """Train a new model on sentences and their tags.

        Parameters
        ----------
        X : iterable of sentences
            Each is an iterable of tokens. A token is a word, or its features as a dict, a list of
            names or a NumPy vector. X is read once.
        y : iterable of lists of tags
            A tag is a string or an integer, or a tuple of them with one for each of `layers`.
        X_dev, y_dev : as X and y, optional
            Held-out sentences. They stop the perceptron early and calibrate its probabilities.

        Returns
        -------
        self
            The tagger. It has lost any segmenter and later layers that it had.

        Examples
        --------
        >>> import fasttag
        >>> X, y = [["dogs", "bark"], ["cats", "purr"]], [["NOUN", "VERB"]] * 2
        >>> fasttag.PerceptronTagger().fit(X, y).predict([["cats", "bark"]])
        [['NOUN', 'VERB']]
        """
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
        """Train the model further, with any new words and tags. On a new tagger this is `fit`.

        Parameters
        ----------
        X, y : as for `fit`
            The new sentences and their tags. If they have only some of the first stage's layers,
            the model supplies its best tags for the others.
        X_dev, y_dev : as X and y, optional
            Held-out sentences, on which the perceptron stops early and is calibrated again.
            Without them it keeps the calibration that it has.
        layer : str or tuple of str, optional
            The layers that `y` has: some of the first stage's, or one later tagger's. By default
            tuples are whole labels, and bare tags are of the first layer.

        Returns
        -------
        self
            The tagger, with its segmenter and its other stages as they were.

        Examples
        --------
        >>> import fasttag
        >>> X, y = [["We", "grep", "logs"]], [["PRON", "VERB", "NOUN"]]
        >>> fasttag.load_language("en").partial_fit(X, y, layer="upos").predict(X, layer="upos")
        [['PRON', 'VERB', 'NOUN']]
        """
        resume = self.__sklearn_is_fitted__()
        return self._train(paired(X, y), _dev_examples(X_dev, y_dev), resume=resume, layer=layer)

    def fit_segmenter(self, corpus: Corpus) -> Self:
        """Learn to split raw text into sentences and words, for `tag_text`. Call it after `fit`.

        Parameters
        ----------
        corpus : Corpus
            What `read_corpus` gives for a CoNLL-U file.

        Returns
        -------
        self
            The tagger, with a new segmenter that keeps the exceptions of the old one.
        """
        return self._train_segmenter(_sentences_of(corpus, "fit_segmenter"))

    def fit_lemmas(self, corpus: Corpus) -> Self:
        """Learn the layer `lemma`, from a corpus's lemmas and this tagger's own tags.

        Parameters
        ----------
        corpus : Corpus
            What `read_corpus` gives for a CoNLL-U file. A lemma of `_` teaches nothing.

        Returns
        -------
        self
            The tagger, with the layer `lemma`.
        """
        from fasttag._stage_training.lemmas import lemma_examples, with_lemmatiser

        examples = lemma_examples(_sentences_of(corpus, "fit_lemmas"))
        return self._adopt(with_lemmatiser(self._current(), examples))

    def fit_layer(
        self,
        name: str,
        X: Sentences,
        y: Sentences,
        X_dev: Sentences | None = None,
        y_dev: Sentences | None = None,
        *,
        templates: Iterable[Template] | None = None,
        lexicons: Lexicons | None = None,
        order: int | None = None,
        max_features: int | None = None,
    ) -> Self:
        """Learn one more layer, as a perceptron that may read the layers before it.

        Parameters
        ----------
        name : str
            The layer's name. A later layer of that name, such as `ner`, is replaced.
        X : iterable of sentences
            Each is an iterable of words.
        y : iterable of lists of tags
            BIO, IOB1 and BIOES tags give spans.
        X_dev, y_dev : as X and y, optional
            Held-out sentences, which stop training early and calibrate the probabilities.
        templates : iterable of Template, optional
            They may name an earlier layer as an attribute. The default reads words, earlier tags
            and the model's lexicons.
        lexicons : dict of str to mapping, optional
            Your own classes of words, by the name that templates know them by.
        order : {1, 2}, optional
            How many earlier tags a tag depends on. The default is 2, or 1 for `np` and `xpos` with
            the default templates.
        max_features : int, optional
            Keep only so many weights, the largest, in one byte each.

        Returns
        -------
        self
            The tagger, with the layer among `derived_layers_`.

        Examples
        --------
        >>> import fasttag
        >>> X, y = [["Add", "sea", "salt", "."]] * 5, [["O", "B-FOOD", "I-FOOD", "O"]] * 5
        >>> tagger = fasttag.load_language("en").fit_layer("food", X, y, order=1)
        >>> [span.text for span in tagger.tag_text("Add sea salt.")[0].spans("food")]
        ['sea salt']
        """
        dev = _dev_examples(X_dev, y_dev)
        features: dict[str, Any] = {"templates": templates, "lexicons": lexicons, "order": order}
        return self._train_layer(name, paired(X, y), dev, max_features=max_features, **features)

    def add_exceptions(
        self,
        *,
        words: Iterable[str] | Mapping[str, Sequence[str]] | None = None,
        abbreviations: Iterable[str] | None = None,
        lemmas: Mapping[Any, str] | None = None,
    ) -> Self:
        """Overrule the model's tokenisation and lemmas. The exceptions are saved with it.

        Parameters
        ----------
        words : iterable of str, or dict of str to list of str, optional
            Strings to keep whole, or a dict from a string to the words to cut it into.
        abbreviations : iterable of str, optional
            Words that keep their stop, and after which no sentence ends.
        lemmas : dict, optional
            From a word, or a pair of a word and its part of speech, to its lemma.

        Returns
        -------
        self
            The tagger, with these exceptions beside any that it had.

        Examples
        --------
        >>> import fasttag
        >>> tagger = fasttag.load_language("en").add_exceptions(words=["check-in"])
        >>> [token.text for token in tagger.tag_text("The check-in was slow")[0]]
        ['The', 'check-in', 'was', 'slow']
        """
        with first_use:  # or two threads would each add to the same old pipeline
            pipeline = self._current()
            if words is not None or abbreviations is not None:
                segmenter = pipeline.require_segmenter().with_exceptions(words, abbreviations)
                pipeline = replace(pipeline, segmenter=segmenter)
            if lemmas is not None:
                from fasttag._stage_training.lemmas import with_lemma_exceptions

                pipeline = with_lemma_exceptions(pipeline, lemmas)
            return self._adopt(pipeline)

    def info(self) -> dict[str, Any]:
        """Describe the model and what it was trained on.

        Returns
        -------
        dict
            JSON values under `algorithm`, `layers`, `derived_layers`, `n_labels`, `n_features`,
            `options`, `templates`, `training`, `calibrated`, `has_segmenter`, `vector_path` and
            `card`. The counts, options and templates are those of the first stage.
        """
        pipeline = self._current()
        model, training_log = pipeline.first.model, pipeline.first.training_log
        templates = model.features.templates if isinstance(model.features, TemplateFeatures) else []
        return {
            "algorithm": self._kind.removesuffix("-tagger"),
            "layers": {layer: len(pipeline.first.tag_set(layer)) for layer in pipeline.layers},
            "derived_layers": list(pipeline.derived_layers),
            "n_labels": len(model.labels),
            "n_features": len(model.weights),
            "options": self._saved_options(),
            "templates": [str(template) for template in templates],
            "training": training_log.size,
            "calibrated": training_log.is_calibrated,
            "has_segmenter": pipeline.segmenter is not None,
            "vector_path": active_path(),
            "card": None if pipeline.card is None else dict(pipeline.card),
        }

    def _learner(self) -> Learner:
        raise NotImplementedError

    def _stage_learner(self, max_iter: int | None) -> Learner:
        """Return the learner of a later stage, which is always a pruned perceptron."""
        from fasttag._chain.train.perceptron_learner import PerceptronLearner

        return PerceptronLearner(max_iter=max_iter, random_state=self.random_state)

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
        dev: Iterable[Example] | None,
        *,
        resume: bool = False,
        layer: Layer = None,
        stage_max_iter: int | None = None,
        on_progress: Progress | None = None,
    ) -> Self:
        from fasttag._stage_training import first_stage

        options = self._snapshot()
        options._check_options()
        run = first_stage.TrainingRun(examples, dev, options._learner(), on_progress)
        if resume and not set(options._current().require_layers(layer)) <= set(options.layers_):
            from fasttag._stage_training.later_stage import with_layer_continued

            run = replace(run, learner=options._stage_learner(stage_max_iter))
            return self._adopt(with_layer_continued(options._current(), layer, run))
        if resume:
            return self._adopt(
                first_stage.with_first_stage_continued(options._current(), layer, run)
            )
        config = first_stage.TaggerConfig(
            layers=layer or options.layers,
            order=options.order,
            templates=options.templates,
            lexicons=options.lexicons,
            functions=options.functions,
            ambiguity_classes=options.ambiguity_classes,
            max_features=options.max_features,
            forbidden_transitions=options.forbidden_transitions,
        )
        return self._adopt(Pipeline(first_stage.train_first_stage(config, run)))

    def _train_segmenter(self, sentences: Iterable[Sentence]) -> Self:
        pipeline, seed = self._current(), self.random_state
        segmenter = Segmenter.train(sentences, random_state=seed, like=pipeline.segmenter)
        return self._adopt(replace(pipeline, segmenter=segmenter))

    def _train_layer(
        self,
        name: str,
        examples: Iterable[Example],
        dev: Iterable[Example] | None,
        *,
        max_iter: int | None = None,
        on_progress: Progress | None = None,
        **config_options: Any,
    ) -> Self:
        """Train a later stage. `config_options` are those of `TaggerConfig`."""
        from fasttag._stage_training.first_stage import TaggerConfig, TrainingRun
        from fasttag._stage_training.later_stage import with_layer
        from fasttag._stage_training.lemmas import with_lemmatiser

        options = self._snapshot()
        options._check_options()
        config = TaggerConfig(layers=name, **config_options)
        if config.order is not None:
            check_integer("order", config.order, 1, 2)
        if config.max_features is not None:
            check_integer("max_features", config.max_features, 1)
        if name == LEMMA:
            return self._adopt(with_lemmatiser(options._current(), examples))
        run = TrainingRun(examples, dev, options._stage_learner(max_iter), on_progress)
        return self._adopt(with_layer(options._current(), config, run))

    def _adopt(self, pipeline: Pipeline) -> Self:
        """Switch to a pipeline in one step, so that no thread sees part of each model."""
        results = {name: pipeline.first.training_log.results[name] for name in self._results}
        vars(self).update(results, _pipeline=pipeline, _current_cache=None)
        return self

    def _saved_options(self) -> dict[str, Any]:
        options = {k: v for k, v in self.get_params().items() if k not in _UNSAVED_OPTIONS}
        if not isinstance(self.forbidden_transitions, str | None):
            pairs = map(list, self.forbidden_transitions)
            options["forbidden_transitions"] = sorted(pairs, key=str)
        return options

    def _to_sections(self) -> Sections:
        # Options may have been set since `fit`, and a file with a bad one would never open.
        self._check_options()
        forbidden_mask(self._pipeline.first.model.labels, self.forbidden_transitions)
        return self._pipeline.to_sections() | {"options": self._saved_options()}

    def _restore(self, sections: Sections, functions: Functions) -> None:
        require(not set(sections["options"]) & set(_UNSAVED_OPTIONS), "an option is out of place")
        self._restore_options(sections["options"])
        self._check_options()
        if isinstance(self.layers, list):
            self.layers = tuple(self.layers)
        model = ChainModel.from_sections(sections, functions, is_local=self._is_local)
        log = TrainingLog.from_section(sections["training"])
        self._adopt(Pipeline.from_sections(TaggerStage(model, log, model.labels.layers), sections))
        if isinstance(model.features, TemplateFeatures):
            vocabulary = model.features.vocabulary
            names = [name for name in vocabulary.classes if name != AMBIGUITY]
            self.templates = list(model.features.templates)
            self.lexicons = {name: Lexicon(vocabulary, name) for name in names} or None
            self.functions = vocabulary.functions or None
        self._current().first.predictor  # noqa: B018 (compiling is the last check)

    def _functions(self) -> Functions:
        features = self._pipeline.first.model.features
        return features.vocabulary.functions if isinstance(features, TemplateFeatures) else {}

    def _pickled_options(self) -> dict[str, Any]:
        options = super()._pickled_options()
        if self.__sklearn_is_fitted__() and isinstance(self.lexicons, Mapping) and self.lexicons:
            features = self._pipeline.first.model.features
            if isinstance(features, TemplateFeatures) and all(
                isinstance(lexicon, Lexicon) and lexicon.is_view_of(features.vocabulary, name)
                for name, lexicon in self.lexicons.items()
            ):
                del options["lexicons"]  # the model's bytes have them
        return options


def _dev_examples(X_dev: Sentences | None, y_dev: Sentences | None) -> Iterable[Example] | None:
    if (X_dev is None) != (y_dev is None):
        raise TypeError("X_dev and y_dev must be given together")
    return None if X_dev is None else paired(X_dev, y_dev, "y_dev")


def _sentences_of(corpus: object, method: str) -> list[Sentence]:
    from fasttag._formats.corpus import Corpus

    if not isinstance(corpus, Corpus):
        raise TypeError(
            f"{method} needs what fasttag.read_corpus() gives for a CoNLL-U file, "
            f"not a {type(corpus).__name__}"
        )
    return corpus._sentences
