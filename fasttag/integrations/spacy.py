"""A whole spaCy pipeline, and the component `fasttag` for other pipelines.

spaCy imports this module for every pipeline that it builds, so the taggers are imported only when
one is needed. Annotations are not postponed here: early spaCy 3.8 validates a factory by them.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import spacy
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.util import get_lang_class, minibatch
from spacy.vocab import Vocab

from fasttag.integrations._spacy_batches import as_docs, as_docs_with_contexts, batches

if TYPE_CHECKING:
    from spacy.training import Example

    from fasttag._formats.atomic import StrPath
    from fasttag._taggers.interface import AnyTagger
    from fasttag.integrations._spacy_docs import Annotator
    from fasttag.integrations._spacy_tokenizer import DocMaker

__all__ = ["Tagger", "Tokenizer", "load"]

_MODEL_FILE = "tagger.model"


def load(lang: str | None = None, *, model: Any = None) -> Language:
    """A pipeline whose documents have fasttag's tokens, sentences, tags, lemmas and noun chunks.

    `lang` is a bundled or installed language, by default English; or `model` is a tagger or path.
    """
    from fasttag._languages.models import load_language
    from fasttag.integrations._models import as_tagger

    tagger = load_language(lang or "en") if model is None else as_tagger(model, lang)
    config = {"nlp": {"tokenizer": {"@tokenizers": "fasttag.Tokenizer.v1"}}}
    nlp = spacy.blank(_spacy_language(tagger), config=config)
    cast(Tokenizer, nlp.tokenizer).tagger = tagger
    return nlp


def _spacy_language(tagger: "AnyTagger") -> str:
    """For its stop words and the like. "xx" is spaCy's for any language."""
    from fasttag._languages.catalogue import matching

    try:
        code = matching((tagger.info()["card"] or {}).get("language", ""))[0].language
        return code if get_lang_class(code).lang == code else "xx"
    except (ValueError, ImportError):
        return "xx"


@spacy.registry.tokenizers("fasttag.Tokenizer.v1")
def _make_tokenizer() -> "Callable[[Language], Tokenizer]":
    def make(nlp: Language) -> Tokenizer:
        vars(nlp)["pipe"] = partial(_pipe, nlp)
        return Tokenizer(nlp.vocab)

    return make


# Pickles name these two functions, so they stay here.
def _pipe(nlp: Language, texts: Iterable[Any], **options: Any) -> Iterator[Any]:
    """`nlp.pipe`, with the texts made into documents a batch at a time."""
    is_ours = type(nlp.tokenizer) is Tokenizer and "make_doc" not in vars(nlp)
    if is_ours and options.get("n_process", 1) == 1:
        convert = as_docs_with_contexts if options.get("as_tuples") else as_docs
        texts = convert(nlp, texts, options.get("batch_size") or nlp.batch_size)
    return type(nlp).pipe(nlp, texts, **options)


def _noun_chunks(doclike: Any) -> Iterator[tuple[int, int, Any]]:
    from fasttag.integrations._spacy_tokenizer import noun_chunks

    return noun_chunks(doclike)


class Tokenizer:
    """The tokenizer of `load`'s pipeline. It sets every attribute, in one pass over the text."""

    def __init__(self, vocab: Vocab, tagger: "AnyTagger | None" = None) -> None:
        self.vocab = vocab
        self._maker: DocMaker | None = None
        vocab.get_noun_chunks = _noun_chunks  # type: ignore[assignment]  # spaCy's stub is wrong
        if tagger is not None:
            self.tagger = tagger

    @property
    def tagger(self) -> "AnyTagger":
        """The model in use, to which exceptions can be added."""
        return self._loaded().annotator.tagger

    @tagger.setter
    def tagger(self, tagger: "AnyTagger") -> None:
        from fasttag._taggers.interface import pipeline_of
        from fasttag.integrations._spacy_tokenizer import DocMaker

        pipeline_of(tagger).require_segmenter()
        self._maker = DocMaker(tagger, self.vocab)

    def __call__(self, text: str) -> Doc:
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in batches(texts, batch_size):
            yield from self._loaded().make(batch)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        from fasttag._taggers.interface import model_bytes

        return model_bytes(self.tagger)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Tokenizer":
        from fasttag._formats.model_file import ModelFile
        from fasttag._loading import rebuild

        self.tagger = rebuild(ModelFile(data, "the pipeline's tokenizer"))
        return self

    def to_disk(self, path: "StrPath", *, exclude: Iterable[str] = ()) -> None:
        self.tagger.save(path)

    def from_disk(self, path: "StrPath", *, exclude: Iterable[str] = ()) -> "Tokenizer":
        return self.from_bytes(Path(path).read_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self.vocab, self.tagger)

    def _loaded(self) -> "DocMaker":
        if self._maker is None:
            from fasttag._languages.models import load_bundled

            self.tagger = load_bundled()
        assert self._maker is not None
        return self._maker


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
    return Tagger(nlp.vocab, name, model=model, **options)


class Tagger(Pipe):
    """Sets `tag_`, `pos_` and `morph`, as far as the model's first stage gives them.

    `lemmas` and `features` run those later stages too. `model` is the path of a saved tagger, or
    `lang` names a language; `functions` is as for `fasttag.load`. The model is opened on first
    use, as a saved pipeline has its own copy.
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
        self._derived = ["lemma"] * lemmas + ["feats"] * features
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
        for docs in minibatch(stream, batch_size):
            try:
                self._loaded().annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def score(self, examples: "Iterable[Example]", **options: Any) -> dict[str, Any]:
        examples = list(examples)

        def key(token: Any, attribute: str) -> int:
            return token.morph.key if attribute == "morph" else getattr(token, attribute)

        scores: dict[str, Any] = {}
        for attribute in self._loaded().attributes:
            scores |= Scorer.score_token_attr(examples, attribute, getter=key)
        return scores

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        from fasttag._taggers.interface import model_bytes

        return model_bytes(self.tagger)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Tagger":
        from fasttag._formats.model_file import ModelFile
        from fasttag._loading import rebuild

        self.tagger = rebuild(ModelFile(data, f"the component {self.name!r}"), self._functions)
        return self

    def to_disk(self, path: "StrPath", *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        self.tagger.save(Path(path, _MODEL_FILE))

    def from_disk(self, path: "StrPath", *, exclude: Iterable[str] = ()) -> "Tagger":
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
