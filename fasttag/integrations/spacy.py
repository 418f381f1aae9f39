"""A whole spaCy pipeline, and the component `fasttag` for other pipelines.

spaCy imports this module for every pipeline that it builds, so the taggers are imported only when
one is needed. Annotations are not postponed here: early spaCy 3.8 validates a factory by them.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from traceback import walk_stack
from typing import TYPE_CHECKING, Any, cast

import spacy
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.scorer import Scorer
from spacy.tokens import Doc, Span, Token
from spacy.util import get_lang_class, minibatch
from spacy.vocab import Vocab

from fasttag.integrations._spacy_batches import as_docs, as_docs_with_contexts, as_text, batches

if TYPE_CHECKING:
    from spacy.training import Example
    from typing_extensions import Self

    from fasttag._formats.atomic import StrPath
    from fasttag._taggers.interface import AnyTagger
    from fasttag.integrations._spacy_docs import Annotator

__all__ = ["Tagger", "Tokenizer", "load"]

_MODEL_FILE = "tagger.model"
_MAX_LENGTH = 100_000_000  # characters; spaCy's own limit is for the memory of its parser


def load(
    lang: str | None = None,
    *,
    model: Any = None,
    disable: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
) -> Language:
    """Open a spaCy pipeline that sets tokens, sentences, tags, lemmas, noun chunks and entities.

    Parameters
    ----------
    lang : str, optional
        A bundled or installed language. The default is English.
    model : tagger, str or path, optional
        A trained tagger that can split raw text, or the path of a saved one, in place of `lang`.
    disable : str or iterable of str, default=()
        Components to switch off until ``nlp.enable_pipe``. With ``"ner"``, no names are looked
        for. The names of components that this pipeline lacks, such as ``"parser"``, are ignored.
    exclude : str or iterable of str, default=()
        Components to leave out altogether, named as for `disable`.

    Returns
    -------
    spacy.language.Language
        The pipeline. ``nlp.to_disk`` saves it with its model.

    Examples
    --------
    >>> from fasttag.integrations.spacy import load
    >>> doc = load("en", disable=["ner"])("We fed the grey geese.")
    >>> [(chunk.text, chunk.root.lemma_) for chunk in doc.noun_chunks]
    [('We', 'we'), ('the grey geese', 'goose')]
    """
    from fasttag._languages.models import load_language
    from fasttag._taggers.interface import pipeline_of
    from fasttag.integrations._models import as_tagger

    tagger = load_language(lang or "en") if model is None else as_tagger(model, lang)
    disable, exclude = ({x} if isinstance(x, str) else set(x) for x in (disable, exclude))
    config = {"nlp": {"tokenizer": {"@tokenizers": "fasttag.Tokenizer.v1"}}}
    nlp = spacy.blank(_spacy_language(tagger), config=config)
    cast(Tokenizer, nlp.tokenizer).tagger = tagger
    if "fasttag_tagger" not in exclude:
        nlp.add_pipe("fasttag_tagger")
    if "ner" not in exclude and pipeline_of(tagger).name_layer:
        nlp.add_pipe("fasttag_ner", "ner")
    nlp.select_pipes(disable=disable.intersection(nlp.pipe_names))
    return nlp


def _spacy_language(tagger: "AnyTagger") -> str:
    """Return spaCy's code for the model's language, or "xx", which stands for any language."""
    from fasttag._languages.catalogue import matching

    try:
        code = matching((tagger.info()["card"] or {}).get("language", ""))[0].language
        return code if get_lang_class(code).lang == code else "xx"
    except (ValueError, ImportError):
        return "xx"


@spacy.registry.tokenizers("fasttag.Tokenizer.v1")
def _make_tokenizer() -> "Callable[[Language], Tokenizer]":
    def make(nlp: Language) -> Tokenizer:
        # A saved pipeline opens as spaCy's own class, so these can only be set on the object.
        vars(nlp).update(pipe=partial(_pipe, nlp), create_pipe=partial(_create_pipe, nlp))
        nlp.max_length = _MAX_LENGTH
        return Tokenizer(nlp.vocab)

    return make


# Pickles name the private functions and classes from here on, so they stay in this module.
def _pipe(nlp: Language, texts: Iterable[Any], **options: Any) -> Iterator[Any]:
    """Run `nlp.pipe`, making the texts into documents a batch at a time."""
    is_ours = type(nlp.tokenizer) is Tokenizer and "make_doc" not in vars(nlp)
    if is_ours and options.get("n_process", 1) == 1:
        convert = as_docs_with_contexts if options.get("as_tuples") else as_docs
        texts = convert(nlp, texts, options.get("batch_size") or nlp.batch_size)
    return type(nlp).pipe(nlp, texts, **options)


def _create_pipe(nlp: Language, factory_name: str, *arguments: Any, **options: Any) -> Any:
    """Run `nlp.create_pipe`. spaCy's `merge_noun_chunks` would do nothing without a parse."""
    component = type(nlp).create_pipe(nlp, factory_name, *arguments, **options)
    return _merge_noun_chunks if factory_name == "merge_noun_chunks" else component


def _merge_noun_chunks(doc: Doc) -> Doc:
    with doc.retokenize() as retokenizer:
        for chunk in doc.noun_chunks:
            root = chunk.root
            retokenizer.merge(chunk, {"tag": root.tag, "pos": root.pos, "morph": str(root.morph)})
    return doc


def _noun_chunks(doclike: Doc | Span, tagger: "AnyTagger | None" = None) -> Iterator[Any]:
    from fasttag._taggers.interface import pipeline_of
    from fasttag.integrations._spacy_spans import noun_chunks

    doclike.doc.user_span_hooks.setdefault("root", _root)
    return noun_chunks(doclike.doc, None if tagger is None else pipeline_of(tagger))


def _root(span: Span) -> Token:
    """Return a chunk's last noun or pronoun, or else the token that spaCy would."""
    nouns = [t for t in span if t.pos_ in ("NOUN", "PROPN", "PRON") and span.label_ == "NP"]
    return nouns[-1] if nouns else min(span, key=lambda token: len(list(token.ancestors)))


class _NounChunksWithModel(partial):
    """A vocabulary's `get_noun_chunks`. It leaves the model out of each pickled document."""

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (_noun_chunks,)


class _ModelHolder:
    """Saves and opens the `tagger` of the tokenizer or the component."""

    tagger: Any
    _functions: Any = None

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialize the model.

        Parameters
        ----------
        exclude : iterable of str, default=()
            Ignored; spaCy passes it.

        Returns
        -------
        bytes
            The contents of the model's file.
        """
        from fasttag._taggers.interface import model_bytes

        return model_bytes(self.tagger)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Self":
        """Replace the model with a serialized one.

        Parameters
        ----------
        data : bytes
            The result of `to_bytes`.
        exclude : iterable of str, default=()
            Ignored; spaCy passes it.

        Returns
        -------
        self
            This object.
        """
        from fasttag._formats.model_file import ModelFile
        from fasttag._loading import rebuild

        self.tagger = rebuild(ModelFile(data, "the spaCy pipeline's model"), self._functions)
        return self


class Tokenizer(_ModelHolder):
    """The tokenizer of `load`'s pipeline, which also sets sentences, tags, lemmas and chunks.

    Parameters
    ----------
    vocab : spacy.vocab.Vocab
        The vocabulary of the documents.
    tagger : tagger, optional
        A trained tagger that can split raw text. The default is the bundled English model.
    """

    def __init__(self, vocab: Vocab, tagger: "AnyTagger | None" = None) -> None:
        self.vocab = vocab
        self._annotator: Annotator | None = None
        if tagger is not None:
            self.tagger = tagger

    @property
    def tagger(self) -> "AnyTagger":
        """The model in use, to which exceptions can be added."""
        return self._loaded().tagger

    @tagger.setter
    def tagger(self, tagger: "AnyTagger") -> None:
        from fasttag.integrations._spacy_docs import Annotator

        annotator = Annotator(tagger, self.vocab, derived=("feats", "lemma"))
        annotator.pipeline.require_segmenter()
        self._annotator = annotator
        self.vocab.get_noun_chunks = _NounChunksWithModel(_noun_chunks, tagger=tagger)

    def __call__(self, text: str) -> Doc:
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Doc]:
        """Make a document of each text, working in batches.

        Parameters
        ----------
        texts : iterable of str
            The texts.
        batch_size : int, default=1000
            The most texts in a batch.

        Yields
        ------
        spacy.tokens.Doc
            The documents, in order.
        """
        from fasttag.integrations._spacy_tokenizer import make_docs

        for batch in batches(map(as_text, texts), batch_size):
            yield from make_docs(self._loaded(), self.vocab, batch)

    def to_disk(self, path: "StrPath", *, exclude: Iterable[str] = ()) -> None:
        """Save the model.

        Parameters
        ----------
        path : str or path
            The file to write.
        exclude : iterable of str, default=()
            Ignored; spaCy passes it.
        """
        self.tagger.save(path)

    def from_disk(self, path: "StrPath", *, exclude: Iterable[str] = ()) -> "Tokenizer":
        """Replace the model with a saved one.

        Parameters
        ----------
        path : str or path
            The file that `to_disk` wrote.
        exclude : iterable of str, default=()
            Ignored; spaCy passes it.

        Returns
        -------
        self
            This tokenizer.
        """
        return self.from_bytes(Path(path).read_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self.vocab, self.tagger)

    def _tag_given_tokens(self, doc: Doc) -> Doc:
        """Annotate a document that was made elsewhere, unless it is annotated already."""
        from fasttag.integrations._spacy_spans import TaggedDoc

        if type(doc) is not TaggedDoc and not all(map(doc.has_annotation, ("TAG", "LEMMA"))):
            self._loaded().annotate([doc], set_sentences=True)
        return doc

    def _loaded(self) -> "Annotator":
        if self._annotator is None:
            from fasttag._languages.models import load_bundled

            self.tagger = load_bundled()
        assert self._annotator is not None
        return self._annotator


@Language.factory("fasttag_tagger", assigns=["token.tag", "token.pos", "token.lemma"])
def _make_token_tagger(nlp: Language, name: str) -> Callable[[Doc], Doc]:
    return _our_tokenizer(nlp, name)._tag_given_tokens  # noqa: SLF001


@Language.factory("fasttag_ner", assigns=["doc.ents", "token.ent_iob", "token.ent_type"])
class _EntityRecognizer:
    """The component `ner` of `load`'s pipeline, which shares the tokenizer's model."""

    def __init__(self, nlp: Language, name: str) -> None:
        self.tokenizer = _our_tokenizer(nlp, name)

    @property
    def labels(self) -> tuple[str, ...]:
        from fasttag.integrations._spacy_spans import entity_labels

        annotator = self.tokenizer._annotator  # noqa: SLF001  # `spacy.load` asks before it is read
        return tuple(sorted(entity_labels(annotator.pipeline).values())) if annotator else ()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        from fasttag._taggers.interface import pipeline_of
        from fasttag.integrations._spacy_spans import set_entities

        for docs in batches(stream, batch_size):
            set_entities(docs, pipeline_of(self.tokenizer.tagger))
            yield from docs


def _our_tokenizer(nlp: Language, name: str) -> Tokenizer:
    if not isinstance(nlp.tokenizer, Tokenizer):
        raise ValueError(f"the component {name!r} needs fasttag's tokenizer, which holds its model")
    return nlp.tokenizer


@Language.factory(
    "fasttag",
    assigns=["token.tag", "token.pos", "token.morph"],
    default_config={
        **dict.fromkeys(("model", "lang", "functions")),
        **dict.fromkeys(("lemmas", "features"), False),
    },
    default_score_weights={"tag_acc": 1.0, **dict.fromkeys(("pos_acc", "morph_acc", "lemma_acc"))},
)
def _make_tagger(
    nlp: Language,
    name: str,
    model: str | None,
    lang: str | None,
    functions: Any,
    lemmas: bool,
    features: bool,
) -> "Tagger":
    options = {"lang": lang, "functions": functions, "lemmas": lemmas, "features": features}
    component = Tagger(nlp.vocab, name, model=model, **options)
    # Open the model now, to report a wrong path. But a saved pipeline has its own copy, and the
    # path may be gone. Only the caller tells the two apart: spaCy gives a factory no sign.
    callers = (frame.f_code.co_name for frame, _ in walk_stack(None))
    if (model or lang) and Language.from_config.__name__ not in callers:
        component._loaded()  # noqa: SLF001
    return component


class Tagger(_ModelHolder, Pipe):
    """The component ``"fasttag"``, which sets `tag_`, `pos_` and `morph` on spaCy's own tokens.

    Add it with ``nlp.add_pipe("fasttag", config=...)``. The config takes the keyword arguments.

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

    def __init__(
        self,
        vocab: Vocab,
        name: str = "fasttag",
        *,
        model: "StrPath | None" = None,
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
        self._derived = [x for x, is_asked in (("lemma", lemmas), ("feats", features)) if is_asked]
        self._functions = functions
        self._annotator: Annotator | None = None

    @property
    def tagger(self) -> "AnyTagger":
        """The model in use. Assign a trained tagger to replace it."""
        return self._loaded().tagger

    @tagger.setter
    def tagger(self, tagger: "AnyTagger") -> None:
        from fasttag.integrations._models import as_tagger
        from fasttag.integrations._spacy_docs import Annotator

        annotator = Annotator(as_tagger(tagger), self.vocab, self._derived)
        annotator.pipeline.require_layers(self._derived or None)
        self._annotator = annotator

    @property
    def labels(self) -> tuple[str, ...]:
        """The values of `tag_`."""
        try:
            return self._loaded().tags
        except (OSError, ValueError):
            return ()  # `spacy.load` asks before `from_disk`, and the path may be long gone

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

    def score(self, examples: "Iterable[Example]", **options: Any) -> dict[str, Any]:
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

    def to_disk(self, path: "StrPath", *, exclude: Iterable[str] = ()) -> None:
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

    def from_disk(self, path: "StrPath", *, exclude: Iterable[str] = ()) -> "Tagger":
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
        more = {"derived": self._derived, "error_handler": vars(self).get("error_handler")}
        return Tagger, (self.vocab, self.name), (self.tagger, self._functions, more)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        tagger, self._functions = state[:2]
        more = state[2] if len(state) > 2 else {}
        self._derived = more.get("derived", [])
        self.tagger = tagger
        if more.get("error_handler"):
            self.set_error_handler(more["error_handler"])

    def _loaded(self) -> "Annotator":
        if self._annotator is None:
            self._open(self._path)
        assert self._annotator is not None
        return self._annotator

    def _open(self, path: "StrPath | None") -> None:
        from fasttag._languages.models import language_path
        from fasttag._loading import load as load_model

        self.tagger = load_model(path or language_path(self._lang or "en"), self._functions)
