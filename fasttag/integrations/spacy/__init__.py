"""A whole spaCy pipeline, and the component `fasttag` for other pipelines.

spaCy imports this module for every pipeline that it builds, so the taggers are imported only when
one is needed. Annotations are not postponed here: early spaCy 3.8 validates a factory by them.
"""

from collections.abc import Callable, Iterable
from traceback import walk_stack
from typing import TYPE_CHECKING, Any, cast

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import get_lang_class

from fasttag.integrations.spacy._component import Tagger
from fasttag.integrations.spacy._entities import _EntityRecognizer, _StoredRecognizer
from fasttag.integrations.spacy._language import _empty_language, _merge_noun_chunks, language_class  # noqa: F401
from fasttag.integrations.spacy._tokenizer import Tokenizer, _noun_chunks, _root, batches  # noqa: F401

if TYPE_CHECKING:
    from fasttag._models.trainable import TrainableTagger

__all__ = ["Tagger", "Tokenizer", "load"]

_MAX_LENGTH = 100_000_000  # characters; spaCy's own limit is for the memory of its parser

# Stored pickles name this, as they do the private functions that are imported above.
_pipe = Language.pipe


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
    from fasttag._models.loading import load_language, open_tagger
    from fasttag._pipeline.pipeline import pipeline_of

    tagger = load_language(lang or "en") if model is None else open_tagger(model, lang)
    disable, exclude = ({x} if isinstance(x, str) else set(x) for x in (disable, exclude))
    config = {
        "tokenizer": {"@tokenizers": "fasttag.Tokenizer.v1"},
        "after_creation": {"@callbacks": "fasttag.Language.v1"},
    }
    nlp = spacy.blank(_spacy_language(tagger), config={"nlp": config})
    cast(Tokenizer, nlp.tokenizer).tagger = tagger
    if "fasttag_tagger" not in exclude:
        nlp.add_pipe("fasttag_tagger")
    if "ner" not in exclude and pipeline_of(tagger).entity_layers:
        nlp.add_pipe("fasttag_ner", "ner")
    nlp.select_pipes(disable=disable.intersection(nlp.pipe_names))
    return nlp


def _spacy_language(tagger: "TrainableTagger") -> str:
    """Return spaCy's code for the model's language, or "xx", which stands for any language."""
    from fasttag._models.catalogue import matching

    try:
        code = matching((tagger.info()["card"] or {}).get("language", ""))[0].language
        return code if get_lang_class(code).lang == code else "xx"
    except (ValueError, ImportError):
        return "xx"


@spacy.registry.tokenizers("fasttag.Tokenizer.v1")
def _make_tokenizer() -> "Callable[[Language], Tokenizer]":
    def make(nlp: Language) -> Tokenizer:
        nlp.max_length = _MAX_LENGTH
        return Tokenizer(nlp.vocab)

    return make


@spacy.registry.callbacks("fasttag.Language.v1")
def _make_language() -> "Callable[[Language], Language]":
    """Return the callback that makes a new pipeline, or a saved one, an instance of our class."""
    return lambda nlp: language_class(nlp.lang)(
        nlp.vocab,
        max_length=nlp.max_length,
        meta=nlp.meta,
        create_tokenizer=lambda _: nlp.tokenizer,
    )


@Language.factory("fasttag_tagger", assigns=["token.tag", "token.pos", "token.lemma"])
def _make_token_tagger(nlp: Language, name: str) -> Callable[[Doc], Doc]:
    return _our_tokenizer(nlp, name)._tag_given_tokens  # noqa: SLF001


@Language.factory(
    "fasttag_ner",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config=dict.fromkeys(("model", "lang")),
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def _make_recognizer(nlp: Language, name: str, model: str | None, lang: str | None) -> Any:
    if isinstance(nlp.tokenizer, Tokenizer) and not (model or lang):
        return _EntityRecognizer(nlp.tokenizer)
    return _opened(_StoredRecognizer(nlp.vocab, name, model=model, lang=lang), model or lang)


def _our_tokenizer(nlp: Language, name: str) -> Tokenizer:
    if not isinstance(nlp.tokenizer, Tokenizer):
        raise ValueError(f"the component {name!r} needs fasttag's tokenizer, which holds its model")
    return nlp.tokenizer


@Language.factory(
    "fasttag",
    assigns=["token.tag", "token.pos", "token.morph"],
    default_config=dict.fromkeys(("model", "lang", "functions"))
    | {"lemmas": False, "features": False},
    default_score_weights={"tag_acc": 1.0, "pos_acc": None, "morph_acc": None, "lemma_acc": None},
)
def _make_tagger(
    nlp: Language,
    name: str,
    model: str | None,
    lang: str | None,
    functions: Any,
    lemmas: bool,
    features: bool,
) -> Tagger:
    options = {"lang": lang, "functions": functions, "lemmas": lemmas, "features": features}
    return _opened(Tagger(nlp.vocab, name, model=model, **options), model or lang)


def _opened(component: Tagger, source: str | None) -> Tagger:
    # A wrong path should fail now. But a saved pipeline has its own copy of the model, and its path
    # may be long gone. spaCy gives a factory no sign of which case it is, so only the caller tells.
    callers = (frame.f_code.co_name for frame, _ in walk_stack(None))
    if source and Language.from_config.__name__ not in callers:
        component.initialize()
    return component
