"""Open the bundled model, or an installed one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from fasttag._loading import load
from fasttag._threads import first_use

if TYPE_CHECKING:
    from fasttag._taggers.perceptron import PerceptronTagger
    from fasttag._text.column import Layer
    from fasttag.doc import Doc

_ENGLISH = os.path.join(os.path.dirname(__file__), "en.model")

# By language and FASTTAG_HOME.
_shared: dict[tuple[str, str | None], PerceptronTagger] = {}


def load_bundled(language: str = "en") -> PerceptronTagger:
    """A fresh copy of the bundled English model."""
    if language != "en":
        raise ValueError(
            f"no model for {language!r} is bundled, only for 'en': "
            "use `fasttag install` and load_language()"
        )
    return load(_ENGLISH)


def load_language(lang: str = "en") -> PerceptronTagger:
    """A fresh copy of a language's model, bundled or installed. A treebank's name works too."""
    return load(language_path(lang))


def language_path(lang: str) -> str:
    if lang == "en":
        return _ENGLISH
    from fasttag._languages import catalogue

    return _ENGLISH if catalogue.is_english(lang) else str(catalogue.installed_path(lang))


def tag_text(
    text: str, *, lang: str = "en", layer: Layer = None, line_sentences: bool = False
) -> Doc:
    """Split text into sentences of tokens, and tag them: with UPOS, by default."""
    return shared_tagger(lang).tag_text(text, layer=layer, line_sentences=line_sentences)


def tag_texts(
    texts: Iterable[str],
    *,
    lang: str = "en",
    layer: Layer = None,
    line_sentences: bool = False,
    n_jobs: int = 1,
) -> Iterator[Doc]:
    tagger = shared_tagger(lang)
    return tagger.tag_texts(texts, layer=layer, line_sentences=line_sentences, n_jobs=n_jobs)


def shared_tagger(lang: str = "en") -> PerceptronTagger:
    """The one tagger behind the module-level functions. Nothing may change it."""
    lang = "en" if lang in ("eng", "english") else lang
    key = lang, None if lang == "en" else os.environ.get("FASTTAG_HOME")
    if (tagger := _shared.get(key)) is None:
        with first_use:
            tagger = _shared[key] = _shared.get(key) or load_language(lang)
    return tagger


def forget_installed_taggers() -> None:
    with first_use:
        for key in [key for key in _shared if key[0] != "en"]:
            del _shared[key]
