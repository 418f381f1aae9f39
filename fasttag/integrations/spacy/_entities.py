"""The component `fasttag_ner`, which sets `doc.ents`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from spacy.scorer import get_ner_prf
from spacy.tokens import Doc

from fasttag.integrations.spacy._component import Tagger
from fasttag.integrations.spacy._tokenizer import Tokenizer, batches

if TYPE_CHECKING:
    from spacy.training import Example


class _EntityRecognizer:
    """The component after fasttag's tokenizer, whose model it shares."""

    __module__ = "fasttag.integrations.spacy"

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    @property
    def labels(self) -> tuple[str, ...]:
        from fasttag.integrations.spacy._spans import entity_labels

        annotator = self._holder()._annotator  # noqa: SLF001  # `spacy.load` asks before it is read
        return entity_labels(annotator.current(annotator.vocab).pipeline) if annotator else ()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        from fasttag._pipeline.pipeline import pipeline_of
        from fasttag.integrations.spacy._spans import set_entities

        for docs in batches(stream, batch_size):
            set_entities(docs, pipeline_of(self._holder().tagger))
            yield from docs

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        return get_ner_prf(examples)

    def _holder(self) -> Tokenizer | Tagger:
        return self.tokenizer


class _StoredRecognizer(_EntityRecognizer, Tagger):
    """The component after any other tokenizer, which holds and saves a model of its own."""

    __module__ = "fasttag.integrations.spacy"

    __init__ = Tagger.__init__

    def _holder(self) -> Tagger:
        return self
