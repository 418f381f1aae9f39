"""`lang="auto"` over the installed models. py3langid names a text's language."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from fasttag._core.threads import first_use, ordered_map
from fasttag._io.routing import Router
from fasttag._models import catalogue
from fasttag._models.loading import AUTO, Model, open_word_tagger, shared_tagger
from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.batch import Layer, TokenBatch, layer_names
from fasttag._text.inputs import text_lists
from fasttag.doc import Doc, split_docs

# Log priors, against 0 for a language that can be installed. One sentence says little of Spanish
# against Galician, and less against Aragonese, which few users have.
_INSTALLED_PRIOR = 3.0
_RARE_PRIOR = -15.0

Adaptation = Callable[[Pipeline], Pipeline]
"""What is done to each model as it is opened, such as adding terms."""


def _unchanged(pipeline: Pipeline) -> Pipeline:
    return pipeline


class InstalledRouter(Router):
    """A text whose language is not installed goes to the English model, which gives it X."""

    def __init__(self, adapt: Adaptation = _unchanged) -> None:
        super().__init__(adapt(shared_tagger()._current()))
        self.adapt = adapt

    def identify(self, texts: Iterable[str]) -> list[str]:
        priors = _priors(catalogue.installed_languages())
        return [_identify(text, priors) for text in texts]

    def pipeline_for(self, lang: str) -> Pipeline:
        has_model = lang == "en" or lang in catalogue.installed_languages()
        return self.adapt(shared_tagger(lang)._current()) if has_model else self.english

    def missing_languages(self) -> list[str]:
        """Return a message for each language that was met in files and is not installed."""
        installed = catalogue.installed_languages() | {"en"}
        return [
            f"{n:,} text{'s' if n > 1 else ''} in {catalogue.describe_missing(lang)}"
            for lang, n in self.n_documents.most_common()
            if lang not in installed
        ]

    def tag_texts(
        self, texts: Iterable[str], layer: Layer, line_sentences: bool, n_threads: int
    ) -> Iterator[Doc]:
        """Do what a tagger's `tag_texts` does, with each text's own model."""
        layer = layer or "upos"

        def tag(chunk: list[str]) -> Iterator[Doc]:
            langs, parts = self.split(TokenBatch([chunk]), line_sentences)
            docs = {}
            for pipeline, part in parts:
                assert part.segmented is not None
                pipeline.annotate(part.words, layer_names(layer))
                own, lang = [chunk[i] for i in part.ids], langs[part.ids[0]]
                docs[lang] = split_docs(pipeline.runner, part.segmented, own, layer, lang)
            return (next(docs[lang]) for lang in langs)

        return chain.from_iterable(ordered_map(tag, text_lists(texts), n_threads))


def open_model(
    model: Model, lang: str | None, adapt: Adaptation = _unchanged
) -> Pipeline | InstalledRouter:
    """Return the pipeline that `model` or `lang` names, or for `lang="auto"` a router."""
    if lang == AUTO and model is None:
        return InstalledRouter(adapt)
    return adapt(open_word_tagger(model, lang)._current())


def can_be_named(lang: str) -> bool:
    """Return whether `lang="auto"` can ever choose a language."""
    return any(catalogue.code_of(name) == lang for name, _ in _identifier().rank("a"))


def _identify(text: str, priors: Mapping[str, float]) -> str:
    sample = text.encode("utf-8", "replace").decode()
    scored = ((catalogue.code_of(name), score) for name, score in _identifier().rank(sample))
    return max(scored, key=lambda pair: pair[1] + priors.get(pair[0], _RARE_PRIOR))[0]


@cache
def _priors(installed: frozenset[str]) -> dict[str, float]:
    known = {treebank.language: 0.0 for treebank in catalogue.treebanks()}
    return known | dict.fromkeys(installed, _INSTALLED_PRIOR) | {"zxx": -np.inf}  # no language


@cache
def _identifier() -> Any:
    with first_use:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        return LanguageIdentifier.from_model_file(MODEL_FILE)
