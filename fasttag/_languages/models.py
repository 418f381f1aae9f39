"""Open the bundled model, or an installed one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from fasttag._estimator import count_threads
from fasttag._formats.model_file import map_model
from fasttag._loading import load, rebuild
from fasttag._threads import first_use
from fasttag.doc import Doc, tag_one

if TYPE_CHECKING:
    from fasttag._batches.batch import Layer
    from fasttag._pipeline.runner import Runner
    from fasttag._taggers.perceptron import PerceptronTagger

AUTO = "auto"
_ENGLISH = os.path.join(os.path.dirname(__file__), "en.model")

# The taggers that `shared_tagger` has opened, by language and FASTTAG_HOME.
_shared: dict[tuple[str, str | None], PerceptronTagger] = {}


def load_bundled(language: str = "en") -> PerceptronTagger:
    """Open a fresh copy of the English model that comes with fasttag.

    Parameters
    ----------
    language : str, default "en"
        Only "en" is bundled.

    Returns
    -------
    PerceptronTagger
        A tagger of your own, which you may change or train further.
    """
    if language != "en":
        raise ValueError(
            f"no model for {language!r} is bundled, only for 'en': "
            "use `fasttag install` and load_language()"
        )
    return _open(_ENGLISH)


def load_language(lang: str = "en") -> PerceptronTagger:
    """Open a fresh copy of a language's model, bundled or installed.

    Parameters
    ----------
    lang : str, default "en"
        A language's code or name, or a treebank's name.

    Returns
    -------
    PerceptronTagger
        A tagger of your own, which you may change or train further.

    Raises
    ------
    ValueError
        If the language is unknown or not installed.

    Examples
    --------
    >>> import fasttag
    >>> fasttag.load_language("en").tag(["We", "swam"])
    [('We', 'PRON'), ('swam', 'VERB')]
    """
    tagger = _open(language_path(lang))
    if (pipeline := tagger._current()).lang is None:
        from fasttag._languages import catalogue

        code = "en" if catalogue.is_english(lang) else catalogue.matching(lang)[0].language
        tagger._adopt(replace(pipeline, card={**(pipeline.card or {}), "lang": code}))
    return tagger


def language_path(lang: str) -> str:
    if lang == "en":
        return _ENGLISH
    if lang == AUTO:
        raise ValueError(
            "this needs one language, not 'auto', which is for tag_text, tag_texts, tag_table, "
            "tag_frame and the tagging of files"
        )
    from fasttag._languages import catalogue

    return _ENGLISH if catalogue.is_english(lang) else str(catalogue.installed_path(lang))


def tag_text(
    text: str, *, lang: str = "en", layer: Layer = None, line_sentences: bool = False
) -> Doc:
    """Split a text into sentences of tokens, and tag them.

    Parameters
    ----------
    text : str
        The text.
    lang : str, default "en"
        An installed language, or "auto" to find the text's own.
    layer : str or tuple of str, optional
        The layer of each token's `tag`; by default, UPOS. Every layer can be read in any case.
    line_sentences : bool, default False
        Take each line that is not blank as exactly one sentence.

    Returns
    -------
    Doc
        A list of sentences, each a list of tokens.

    Examples
    --------
    >>> import fasttag
    >>> [(token.text, token.tag) for token in fasttag.tag_text("We swam.").tokens]
    [('We', 'PRON'), ('swam', 'VERB'), ('.', 'PUNCT')]
    """
    if lang == "en":
        return tag_one(_english_runner(), text, layer, line_sentences)
    if lang == AUTO and isinstance(text, str):
        return next(tag_texts([text], lang=lang, layer=layer, line_sentences=line_sentences))
    tagger = shared_tagger("en" if lang == AUTO else lang)
    return tagger.tag_text(text, layer=layer, line_sentences=line_sentences)


def tag_texts(
    texts: Iterable[str],
    *,
    lang: str = "en",
    layer: Layer = None,
    line_sentences: bool = False,
    n_jobs: int | None = 1,
) -> Iterator[Doc]:
    """Tag many texts, in order, reading only a little ahead of the results.

    Parameters
    ----------
    texts : iterable of str
        The texts.
    lang : str, default "en"
        An installed language, or "auto" to send each text to its own language's model.
    layer : str or tuple of str, optional
        The layer of each token's `tag`; by default, UPOS. Every layer can be read in any case.
    line_sentences : bool, default False
        Take each line that is not blank as exactly one sentence.
    n_jobs : int, default 1
        The number of threads, or -1 for one for each core.

    Returns
    -------
    iterator of Doc
        A document for each text.

    Examples
    --------
    >>> import fasttag
    >>> [doc.column("lemma") for doc in fasttag.tag_texts(["We swam.", "They ate."])]
    [['we', 'swim', '.'], ['they', 'eat', '.']]
    """
    if lang == AUTO:
        with first_use:
            from fasttag._languages.routing import tag_mixed_texts

        return tag_mixed_texts(texts, layer, line_sentences, count_threads(n_jobs))
    tagger = shared_tagger(lang)
    return tagger.tag_texts(texts, layer=layer, line_sentences=line_sentences, n_jobs=n_jobs)


def shared_tagger(lang: str = "en") -> PerceptronTagger:
    """Return the one tagger behind the module-level functions. Nothing may change it."""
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


@cache
def _english_runner() -> Runner:
    """Return what `tag_text` needs of the English tagger, and spare it three calls in Python."""
    return shared_tagger()._current().runner


def _open(path: str) -> PerceptronTagger:
    # Like the package's code, its model is never rewritten in place, so it is safe to map.
    return rebuild(map_model(path)) if path == _ENGLISH else load(path)
