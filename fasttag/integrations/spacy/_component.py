"""The component `fasttag`, which tags the tokens of any spaCy pipeline."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.pipeline import Pipe
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.util import minibatch
from spacy.vocab import Vocab

from fasttag.integrations.spacy._tokenizer import ModelHolder

if TYPE_CHECKING:
    from spacy.training import Example

    from fasttag._core.atomic import StrPath
    from fasttag._models.trainable import TrainableTagger
    from fasttag.integrations.spacy._annotator import DocWriter

_MODEL_FILE = "tagger.model"


class Tagger(ModelHolder, Pipe):
    """The component ``"fasttag"``, which sets `tag_`, `pos_` and `morph` on spaCy's own tokens.

    Add it with ``nlp.add_pipe("fasttag", config=...)``. The config takes the keyword arguments.
    A wrong path, or a model that lacks a wanted layer, is an error there.

    Parameters
    ----------
    vocab : spacy.vocab.Vocab
        The pipeline's vocabulary.
    name : str, default="fasttag"
        The component's name in the pipeline.
    model : str or path, optional
        A saved tagger. The default is the model of `lang`.
    lang : str, optional
        A bundled or installed language, in place of `model`. The default is English.
    functions : mapping of str to callable, optional
        The functions that the model was trained with, as for `fasttag.load`.
    lemmas : bool, default=False
        Whether to set `lemma_`.
    features : bool, default=False
        Whether to set `morph` when the model predicts features in a later stage.

    Examples
    --------
    >>> import spacy
    >>> nlp = spacy.blank("en")
    >>> _ = nlp.add_pipe("fasttag", config={"lemmas": True})
    >>> [(token.pos_, token.lemma_) for token in nlp("She saw mice")]
    [('PRON', 'she'), ('VERB', 'see'), ('NOUN', 'mouse')]
    """

    __module__ = "fasttag.integrations.spacy"

    def __init__(
        self,
        vocab: Vocab,
        name: str = "fasttag",
        *,
        model: StrPath | None = None,
        lang: str | None = None,
        functions: Any = None,
        lemmas: bool = False,
        features: bool = False,
    ) -> None:
        if model is not None and lang is not None:
            raise ValueError("give a model or a lang, not both")
        self.vocab = vocab
        self.name = name
        self._path, self._lang = model, lang
        wanted = {"lemma": lemmas, "feats": features}
        self._derived = [layer for layer in wanted if wanted[layer]]
        self._functions = functions
        self._annotator: DocWriter | None = None

    @property
    def tagger(self) -> TrainableTagger:
        """The model in use. Assign a trained tagger to replace it."""
        return self._loaded().tagger

    @tagger.setter
    def tagger(self, tagger: TrainableTagger) -> None:
        from fasttag._models.loading import open_tagger
        from fasttag.integrations.spacy._annotator import DocWriter

        annotator = DocWriter(open_tagger(tagger), self.vocab, self._derived)
        annotator.pipeline.require_layers(self._derived or None)
        self._annotator = annotator

    @property
    def labels(self) -> tuple[str, ...]:
        """The values of `tag_`."""
        try:
            return self._loaded().tags
        except (OSError, ValueError):
            return ()  # `spacy.load` asks before `from_disk`, and the path may be long gone

    def initialize(self, get_examples: Any = None, *, nlp: Any = None) -> None:
        """Open the model now, and not at the first document.

        Parameters
        ----------
        get_examples, nlp : optional
            Ignored; spaCy passes them.
        """
        self._loaded()

    def __call__(self, doc: Doc) -> Doc:
        self._loaded().annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Tag documents in place, working in batches.

        Parameters
        ----------
        stream : iterable of spacy.tokens.Doc
            The documents.
        batch_size : int, default=128
            The number of documents in a batch.

        Yields
        ------
        spacy.tokens.Doc
            The same documents, in order.
        """
        for docs in minibatch(stream, batch_size):
            try:
                self._loaded().annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        """Measure the accuracy of each attribute that this component sets.

        Parameters
        ----------
        examples : iterable of spacy.training.Example
            Tagged documents, each with its reference.
        **options
            Ignored; spaCy passes them.

        Returns
        -------
        dict of str to float
            The accuracies, under spaCy's names, such as ``"tag_acc"``.
        """
        examples = list(examples)

        def key(token: Any, attribute: str) -> int:
            return token.morph.key if attribute == "morph" else getattr(token, attribute)

        scores: dict[str, Any] = {}
        for attribute in self._loaded().attributes:
            scores |= Scorer.score_token_attr(examples, attribute, getter=key)
        return scores

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        """Save the model.

        Parameters
        ----------
        path : str or path
            The folder to write it in.
        exclude : iterable of str, default=()
            Ignored; spaCy passes it.
        """
        Path(path).mkdir(parents=True, exist_ok=True)
        self.tagger.save(Path(path, _MODEL_FILE))

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> Tagger:
        """Replace the model with a saved one.

        Parameters
        ----------
        path : str or path
            The folder that `to_disk` wrote.
        exclude : iterable of str, default=()
            Ignored; spaCy passes it.

        Returns
        -------
        self
            This component.
        """
        self._open(Path(path, _MODEL_FILE))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        extras = {"derived": self._derived, "error_handler": vars(self).get("error_handler")}
        return type(self), (self.vocab, self.name), (self.tagger, self._functions, extras)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        tagger, self._functions = state[:2]
        extras = state[2] if len(state) > 2 else {}
        self._derived = extras.get("derived", [])
        self.tagger = tagger
        if extras.get("error_handler"):
            self.set_error_handler(extras["error_handler"])

    def _loaded(self) -> DocWriter:
        # Not in `__init__`: a saved pipeline holds a copy of the model, and the path may be gone.
        if self._annotator is None:
            self._open(self._path)
        assert self._annotator is not None
        return self._annotator

    def _open(self, path: StrPath | None) -> None:
        from fasttag._models.loading import language_path
        from fasttag._models.loading import load as load_model

        self.tagger = load_model(path or language_path(self._lang or "en"), self._functions)
