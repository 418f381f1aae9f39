"""`lang="auto"`: send each text to the installed model of its language.

The English model's own test finds the texts that are not English, and py3langid names those.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._languages import catalogue
from fasttag._languages.models import AUTO as AUTO
from fasttag._languages.models import shared_tagger
from fasttag._segmenter.segmented import Segmented
from fasttag._taggers.interface import Pipeline, pipeline_of
from fasttag._text.batch import TokenBatch
from fasttag._text.column import Layer
from fasttag._text.texts import text_lists
from fasttag._threads import first_use, ordered_map
from fasttag.doc import Doc, split_docs

_CHARACTERS_READ = 2000
# An installed language is taken over a likelier one that is not installed, unless that is more
# than e to this power times as likely: a sentence says little of Spanish against Galician.
_INSTALLED_PRIOR = 10.0


@dataclass(frozen=True, eq=False)
class Part:
    """The texts of a batch that are in one language, cut by its model."""

    lang: str | None
    pipeline: Pipeline
    texts: NDArray[Any]
    """Their numbers in the batch."""
    words: Segmented
    is_installed: bool = True
    """If False, the model is the English one, and it takes every word as foreign."""


def by_language(texts: TokenBatch, *, line_sentences: bool) -> list[Part]:
    """Sort and cut a batch in which each token is a text. A text is English if most of it is."""
    english = pipeline_of(shared_tagger())
    words = english.segment(texts, line_sentences=line_sentences)
    is_foreign = words.batch.foreign_shares(words.text_offsets) > 0.5
    if not is_foreign.any():
        return [Part("en", english, np.arange(texts.n_tokens), words)]

    installed = catalogue.installed_languages()
    numbers = defaultdict(list)
    for i, flag in enumerate(is_foreign.tolist()):
        numbers[_identify(texts.word(i), installed) if flag else "en"].append(i)
    parts = []
    for lang, own in numbers.items():
        pipeline = pipeline_of(shared_tagger(lang)) if lang in installed else english
        some = TokenBatch([map(texts.word, own)])
        words = pipeline.segment(some, line_sentences=line_sentences)
        is_installed = lang == "en" or lang in installed
        if not is_installed:
            words.batch.mark_foreign()
        parts.append(Part(lang, pipeline, np.array(own), words, is_installed))
    return parts


def tag_mixed_texts(
    texts: Iterable[str], layer: Layer, line_sentences: bool, n_threads: int
) -> Iterator[Doc]:
    """Do what `tag_texts` does, with each text's own model."""
    names = (layer,) if isinstance(layer, str) else layer or ("upos",)

    def tag(some: list[str]) -> tuple[list[Part], list[str]]:
        parts = by_language(TokenBatch([some]), line_sentences=line_sentences)
        for part in parts:
            part.pipeline.annotate(part.words.batch, names)
        return parts, some

    def in_order(parts: list[Part], some: list[str]) -> Iterator[Doc]:
        sources: list[Any] = [None] * len(some)
        for part in parts:
            own = [some[i] for i in part.texts.tolist()]
            docs = split_docs(part.pipeline.runner, part.words, own, layer or "upos", part.lang)
            for i in part.texts.tolist():
                sources[i] = docs
        return map(next, sources)

    tagged = ordered_map(tag, text_lists(texts), n_threads)
    return (doc for pair in tagged for doc in in_order(*pair))


def _identify(text: str, installed: frozenset[str]) -> str:
    sample = text[:_CHARACTERS_READ].encode("utf-8", "replace").decode()
    scores = {catalogue.code_of(lang): score for lang, score in _identifier().rank(sample)[::-1]}
    del scores["en"]  # the English model has said that it is not
    return max(scores, key=lambda lang: scores[lang] + _INSTALLED_PRIOR * (lang in installed))


@cache
def _identifier() -> Any:
    with first_use:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        return LanguageIdentifier.from_model_file(MODEL_FILE)
