"""`lang="auto"`: send each text to the installed model of its language.

The English model's own test finds the texts that are not English, and py3langid names those.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._batches.batch import Column, Layer, TokenBatch
from fasttag._batches.texts import text_lists
from fasttag._formats.layers import NO_TAG
from fasttag._languages import catalogue
from fasttag._languages.models import AUTO as AUTO
from fasttag._languages.models import shared_tagger
from fasttag._segmenter.segmented import Segmented
from fasttag._taggers.interface import Pipeline, pipeline_of
from fasttag._threads import first_use, ordered_map
from fasttag.doc import Doc, split_docs

_CHARACTERS_READ = 2000
# Log priors, against 0 for a language that can be installed. One sentence says little of Spanish
# against Galician, and less against Aragonese, which few users have.
_INSTALLED_PRIOR = 3.0
_RARE_PRIOR = -15.0


@dataclass(frozen=True, eq=False)
class Part:
    """The texts of a batch that are in one language, cut by its model."""

    lang: str | None
    pipeline: Pipeline
    texts: NDArray[Any]
    """The texts' indices in the batch."""
    words: Segmented


def by_language(texts: TokenBatch, *, line_sentences: bool) -> list[Part]:
    """Group texts by language and segment each group. Each token of `texts` is a whole text."""
    english = pipeline_of(shared_tagger())
    words = english.segment(texts, line_sentences=line_sentences)
    if words.batch.has_foreign:
        langs = find_languages(words.batch, words.text_offsets, texts.word)
        if set(langs) != {"en"}:
            return cut_by_language(texts.word, langs, line_sentences)
    return [Part("en", english, np.arange(texts.n_tokens), words)]


def find_languages(
    words: TokenBatch, text_offsets: NDArray[np.int64], text_at: Callable[[int], str]
) -> list[str]:
    """Return each text's language. A text is English if the English model finds half of it so."""
    langs = ["en"] * (len(text_offsets) - 1)
    installed = catalogue.installed_languages()
    for i in np.flatnonzero(words.foreign_shares(text_offsets) > 0.5).tolist():
        langs[i] = _identify(text_at(i), installed)
    return langs


def cut_by_language(
    text_at: Callable[[int], str], langs: list[str], line_sentences: bool
) -> list[Part]:
    """Segment each language's texts together, with that language's model.

    If that is not installed, the English model takes the texts and marks them as foreign.
    A layer of the English model that another lacks is blank, so that any mixture fits one table.
    """
    english, installed = pipeline_of(shared_tagger()), catalogue.installed_languages()
    numbers = defaultdict(list)
    for i, lang in enumerate(langs):
        numbers[lang].append(i)
    parts = []
    for lang, places in numbers.items():
        has_model = lang == "en" or lang in installed
        pipeline = pipeline_of(shared_tagger(lang)) if has_model else _all_foreign(english)
        words = pipeline.segment(TokenBatch([map(text_at, places)]), line_sentences=line_sentences)
        for layer in (*english.layers, *english.derived_layers):
            if layer not in (*pipeline.layers, *pipeline.derived_layers):
                blank = "O" if english.runner.has_spans(layer) else NO_TAG
                words.batch.columns[layer] = Column(np.zeros(words.batch.n_tokens), [blank])
        parts.append(Part(lang, pipeline, np.array(places), words))
    return parts


def tag_mixed_texts(
    texts: Iterable[str], layer: Layer, line_sentences: bool, n_threads: int
) -> Iterator[Doc]:
    """Do what `tag_texts` does, with each text's own model."""
    shown = layer or "upos"
    names = (layer,) if isinstance(layer, str) else layer or ("upos",)

    def tag(chunk: list[str]) -> tuple[list[Part], list[str]]:
        parts = by_language(TokenBatch([chunk]), line_sentences=line_sentences)
        for part in parts:
            part.pipeline.annotate(part.words.batch, names)
        return parts, chunk

    def in_order(parts: list[Part], chunk: list[str]) -> Iterator[Doc]:
        sources: list[Any] = [None] * len(chunk)
        for part in parts:
            part_texts = [chunk[i] for i in part.texts.tolist()]
            docs = split_docs(part.pipeline.runner, part.words, part_texts, shown, part.lang)
            for i in part.texts.tolist():
                sources[i] = docs
        return map(next, sources)

    tagged = ordered_map(tag, text_lists(texts), n_threads)
    return (doc for pair in tagged for doc in in_order(*pair))


def _identify(text: str, installed: frozenset[str]) -> str:
    sample = text[:_CHARACTERS_READ].encode("utf-8", "replace").decode()
    priors = _priors(installed)
    scored = ((catalogue.code_of(name), score) for name, score in _identifier().rank(sample))
    return max(scored, key=lambda pair: pair[1] + priors.get(pair[0], _RARE_PRIOR))[0]


@cache
def _all_foreign(english: Pipeline) -> Pipeline:
    return replace(english, english=english.english and english.english.all_foreign())


@cache
def _priors(installed: frozenset[str]) -> dict[str, float]:
    known = {treebank.language: 0.0 for treebank in catalogue.treebanks()}
    return known | dict.fromkeys(installed, _INSTALLED_PRIOR) | {"zxx": -np.inf}  # no language


@cache
def _identifier() -> Any:
    with first_use:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        return LanguageIdentifier.from_model_file(MODEL_FILE)
