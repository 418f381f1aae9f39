"""Lemmas for scikit-learn's vectorisers."""

from __future__ import annotations

from collections.abc import Iterable

from sklearn.base import BaseEstimator

from fasttag._formats.sentence import LEMMA
from fasttag._taggers.interface import AnyTagger, pipeline_of
from fasttag.integrations._models import Model, as_tagger

CONTENT_TAGS = ("ADJ", "ADV", "NOUN", "PROPN", "VERB")


class LemmaAnalyzer(BaseEstimator):
    """The `analyzer` of a vectoriser: from a text to the lemmas of the words with these tags.

    `tags` are of the model's first layer; None keeps every word. A vectoriser ignores its own
    `lowercase`, `stop_words` and `ngram_range` when it has an analyser.
    """

    __module__ = "fasttag.integrations.sklearn"

    def __init__(
        self,
        tags: Iterable[str] | None = CONTENT_TAGS,
        *,
        lowercase: bool = True,
        model: Model = None,
        lang: str | None = None,
    ) -> None:
        self.tags = tags
        self.lowercase = lowercase
        self.model = model
        self.lang = lang

    def __call__(self, text: str) -> list[str]:
        pipeline = pipeline_of(self._tagger())
        words = pipeline.segment(text).batch
        lemmas = pipeline.column(words, LEMMA).to_list()
        if self.tags is not None:
            tags = pipeline.column(words, pipeline.layers[0])
            wanted = {self.tags} if isinstance(self.tags, str) else set(self.tags)
            if wanted != set(CONTENT_TAGS) and (unknown := wanted.difference(tags.tags)):
                raise ValueError(f"the model has no {pipeline.layers[0]} tag {min(unknown)!r}")
            lemmas = [x for x, tag in zip(lemmas, tags.to_list(), strict=True) if tag in wanted]
        return [lemma.lower() for lemma in lemmas] if self.lowercase else lemmas

    def __sklearn_clone__(self) -> LemmaAnalyzer:
        """It learns nothing, and a trained model must stay trained."""
        return LemmaAnalyzer(**self.get_params(deep=False))

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds the model, and not its path."""
        model = None if self.model is None else self._tagger()
        return self.get_params(deep=False) | {"model": model}

    def __setstate__(self, state: dict[str, object]) -> None:
        self.__dict__.update(state)

    def _tagger(self) -> AnyTagger:
        if vars(self).get("_opened", [None])[0] != (self.model, self.lang):
            self._opened = (self.model, self.lang), as_tagger(self.model, self.lang)
        return self._opened[1]
