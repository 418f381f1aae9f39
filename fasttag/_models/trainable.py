"""Training and saving, as all three taggers do them. Each supplies its learner."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar

from fasttag._chain.attributes import Lexicon, Lexicons, WordFunctions
from fasttag._chain.constraints import forbidden_mask
from fasttag._chain.features import TemplateFeatures
from fasttag._chain.model import ChainModel, TrainingLog
from fasttag._chain.templates import AMBIGUITY, Template
from fasttag._core.checks import check_flag, check_integer, count_threads
from fasttag._core.model_file import Sections, require
from fasttag._core.platform import active_path
from fasttag._core.threads import first_use
from fasttag._models.estimator import Functions
from fasttag._models.tagger import Tagger
from fasttag._pipeline.pipeline import Pipeline
from fasttag._pipeline.stages import TaggerStage
from fasttag._text.batch import Layer
from fasttag._text.inputs import Example, Sentences, paired

if TYPE_CHECKING:
    from typing_extensions import Self

    from fasttag._chain.train.fit import Learner, Progress
    from fasttag._io.corpora.corpus import Corpus
    from fasttag._text.corpus_sentence import CorpusSentence
    from fasttag._training.plan import TrainingOptions

# Options that the file holds as part of the model, or that belong to the machine.
_UNSAVED_OPTIONS = ("templates", "lexicons", "functions", "n_jobs")


@dataclass(kw_only=True, eq=False, repr=False)
class TrainableTagger(Tagger):
    """The options, training and saving that the three taggers share.

    Parameters
    ----------
    order : {1, 2}, default=2
        How many earlier tags a tag depends on. Of the tag two back, only the first layer counts.
    templates : iterable of Template, optional
        The feature templates. The default is `default_templates()`.
    lexicons : dict of str to mapping, optional
        Your own attributes of words, by name. Each maps words to classes, and is saved in the
        model. One that no template names is used at offsets -2 to 2.
    functions : dict of str to callable, optional
        Like `lexicons`, but each is a function from a word to a class or None. A model file holds
        only their names, so give them to `load` again.
    layers : str or tuple of str, optional
        The names of a label's layers. With several, a label is a tuple of a tag for each. The
        default is one layer, "tag".
    ambiguity_classes : bool, default=True
        False drops the templates that use `ambiguity`, the tags that a word often has in training.
    max_features : int, optional
        Keep only so many weights, the largest, in one byte each. `partial_fit` ignores it.
    pruning : bool, default=True
        Search only the labels whose word scores are near the best, which is faster but not exact.
        It can be changed on a trained tagger.
    forbidden_transitions : "bio" or pairs of tags, optional
        Pairs (tag before, tag) that may not occur, where None is the start of a sentence. "bio"
        lets I-X follow only B-X or I-X. It can be changed on a trained tagger.

    Attributes
    ----------
    classes_ : list
        The labels: tags, or with several layers tuples of tags.
    layers_, derived_layers_ : tuple of str
        The layers of the first stage, and those of the later stages.
    weights_ : ndarray
        The weights, which `active_features` indexes.

    Notes
    -----
    A trained tagger can be pickled and copied. Many threads can tag with it at once: each call sees
    one whole model, even while another thread trains it or changes its options.
    """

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
        return self._fit(paired(X, y), _dev_examples(X_dev, y_dev))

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
        from fasttag._training.stages import TrainingRun, train_first_stage, with_layers_continued

        state = self._snapshot()
        config, learner, stage_learner = state._training_options()
        run = TrainingRun(paired(X, y), _dev_examples(X_dev, y_dev), learner)
        if state.__sklearn_is_fitted__():
            return self._adopt(with_layers_continued(state._current(), layer, run, stage_learner))
        config = replace(config, layers=layer or config.layers)
        return self._adopt(Pipeline(train_first_stage(config, run)))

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
        from fasttag._training.stages import with_segmenter

        sentences = _sentences_of(corpus, "fit_segmenter")
        return self._adopt(with_segmenter(self._current(), sentences, self.random_state))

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
        from fasttag._training.lemmas import lemma_examples, with_lemmatiser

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
        from fasttag._training.config import TaggerConfig
        from fasttag._training.stages import TrainingRun, with_layer

        config = TaggerConfig(
            layers=name,
            templates=templates,
            lexicons=lexicons,
            order=order,
            max_features=max_features,
        )
        dev, learner = _dev_examples(X_dev, y_dev), self._training_options().stage_learner
        return self._adopt(
            with_layer(self._current(), config, TrainingRun(paired(X, y), dev, learner))
        )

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
                from fasttag._training.lemmas import with_lemma_exceptions

                pipeline = with_lemma_exceptions(pipeline, lemmas)
            return self._adopt(pipeline)

    def add_terms(self, terms: Mapping[str, Iterable[str]], *, ignore_case: bool = False) -> Self:
        """Find your own terms, in the layer `term`. They are saved with the model.

        The longest match wins, and then the leftmost. In `entities`, a term overrules any name or
        value that it overlaps.

        Parameters
        ----------
        terms : dict of str to iterable of str
            The terms under each label. They are cut into words as text is. A model holds up to a
            million, of up to 500 characters each.
        ignore_case : bool, default=False
            Match these terms however they are capitalised.

        Returns
        -------
        self
            The tagger, with these terms beside any that it had.

        Warns
        -----
        UserWarning
            If a term is listed under two labels. It gets the later one.

        Examples
        --------
        >>> import fasttag
        >>> tagger = fasttag.load_language("en").add_terms({"DRUG": ["folic acid"]})
        >>> tagger.tag_text("Take folic acid.").entities
        [Span(text='folic acid', start=5, end=15, label='DRUG')]
        """
        from fasttag._training.terms import TermList, with_terms

        listed, ignore_case = TermList.of(terms), check_flag("ignore_case", ignore_case)
        with first_use:  # or two threads would each add to the same old pipeline
            return self._adopt(with_terms(self._current(), listed, ignore_case))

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

    def _training_options(self) -> TrainingOptions:
        """Check the options, and return them as training takes them."""
        from fasttag._chain.train.perceptron import PerceptronLearner
        from fasttag._training.config import TaggerConfig
        from fasttag._training.plan import TrainingOptions

        state = self._snapshot()
        state._check_options()
        learner, stage_learner = (
            state._learner(),
            PerceptronLearner(random_state=state.random_state),
        )
        if isinstance(learner, PerceptronLearner):
            stage_learner = replace(learner, pruning=True)
        return TrainingOptions(
            TaggerConfig(**state._options_of(TaggerConfig)), learner, stage_learner
        )

    def _options_of(self, kind: Any) -> dict[str, Any]:
        """Return those of the tagger's options that are fields of a dataclass."""
        params = self.get_params()
        return {field.name: params[field.name] for field in fields(kind) if field.name in params}

    def _check_options(self) -> None:
        check_integer("order", self.order, 1, 2)
        count_threads(self.n_jobs)
        for name, default in self._defaults().items():
            if isinstance(default, bool):
                check_flag(name, getattr(self, name))
        if self.max_features is not None:
            check_integer("max_features", self.max_features, 1)

    def _fit(
        self,
        examples: Iterable[Example],
        dev: Iterable[Example] | None,
        on_progress: Progress | None = None,
    ) -> Self:
        from fasttag._training.stages import TrainingRun, train_first_stage

        config, learner, _ = self._training_options()
        run = TrainingRun(examples, dev, learner, on_progress)
        return self._adopt(Pipeline(train_first_stage(config, run)))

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
            attributes = model.features.attributes
            names = [name for name in attributes.classes if name != AMBIGUITY]
            self.templates = list(model.features.templates)
            self.lexicons = {name: Lexicon(attributes, name) for name in names} or None
            self.functions = attributes.functions or None
        self._current().first.predictor  # noqa: B018 (compiling is the last check)

    def _functions(self) -> Functions:
        features = self._pipeline.first.model.features
        return features.attributes.functions if isinstance(features, TemplateFeatures) else {}

    def _pickled_options(self) -> dict[str, Any]:
        options = super()._pickled_options()
        if self.__sklearn_is_fitted__() and isinstance(self.lexicons, Mapping) and self.lexicons:
            features = self._pipeline.first.model.features
            if isinstance(features, TemplateFeatures) and all(
                isinstance(lexicon, Lexicon) and lexicon.is_view_of(features.attributes, name)
                for name, lexicon in self.lexicons.items()
            ):
                del options["lexicons"]  # the model's bytes have them
        return options


def _dev_examples(X_dev: Sentences | None, y_dev: Sentences | None) -> Iterable[Example] | None:
    if (X_dev is None) != (y_dev is None):
        raise TypeError("X_dev and y_dev must be given together")
    return None if X_dev is None else paired(X_dev, y_dev, "y_dev")


def _sentences_of(corpus: object, method: str) -> list[CorpusSentence]:
    from fasttag._io.corpora.corpus import Corpus

    if not isinstance(corpus, Corpus):
        raise TypeError(
            f"{method} needs what fasttag.read_corpus() gives for a CoNLL-U file, "
            f"not a {type(corpus).__name__}"
        )
    return corpus._sentences
