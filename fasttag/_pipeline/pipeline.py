"""A segmenter and stages in order. A stage runs only when its layer is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fasttag._estimator import MissingLayerError
from fasttag._formats.model_file import Sections, require
from fasttag._pipeline import stored_stage
from fasttag._pipeline.language_check import LanguageCheck
from fasttag._pipeline.stage import Stage
from fasttag._pipeline.tagger_stage import TaggerStage
from fasttag._pipeline.tokens import Document, Sentence
from fasttag._segmenter.segmented import Segmented
from fasttag._segmenter.segmenter import Segmenter
from fasttag._text.batch import Batch
from fasttag._text.column import Column, Layer, layer_names, zipped
from fasttag._text.sentences import as_sentences

if TYPE_CHECKING:
    from typing_extensions import Self

# Enough for a word's lemma and tuple of tags to be made seldom, and few enough to bound memory.
BATCH_TOKENS = 1 << 16


@dataclass(frozen=True, eq=False)
class Pipeline:
    """It never changes, so a call that has it sees one whole model. Training makes a new one."""

    first: TaggerStage
    later: tuple[Stage, ...] = ()
    segmenter: Segmenter | None = None
    card: Mapping[str, Any] | None = None
    language_check: LanguageCheck = field(default_factory=LanguageCheck)

    @property
    def layers(self) -> tuple[str, ...]:
        return self.first.layers

    @property
    def derived_layers(self) -> tuple[str, ...]:
        return tuple(layer for stage in self.later for layer in stage.layers)

    @property
    def takes_words(self) -> bool:
        """Or else a user's own features for each token."""
        return self.first.takes_words

    def stage_of(self, layer: str) -> Stage:
        for stage in (self.first, *self.later):
            if layer in stage.layers:
                return stage
        known = ", ".join(self.layers + self.derived_layers)
        raise MissingLayerError(f"this model has no layer {layer!r}; it has {known}")

    def require_layers(self, layer: Layer) -> tuple[str, ...]:
        """The names, which the model must have. None is the first stage's."""
        names = self.layers if layer is None else layer_names(layer)
        for name in names:
            self.stage_of(name)
        return names

    def tagger_of(self, layer: Layer, wanted: str) -> TaggerStage:
        """The one tagger that gives these layers. `wanted` says, for an error, what is asked."""
        names = self.require_layers(layer)
        first, *others = stages = [self.stage_of(name).opened() for name in names]
        for name, stage in zip(names, stages, strict=True):
            if not isinstance(stage, TaggerStage):
                raise ValueError(
                    f"{wanted} needs a layer that a tagger scores, and {name!r} is not one: "
                    f"it follows from the word and its {' and '.join(stage.reads) or 'spelling'}"
                    + ". Correct a lemma with add_exceptions()"
                    * (wanted == "partial_fit")
                )
        if any(stage is not first for stage in others):
            raise ValueError(
                f"{wanted} takes the layers of one stage at a time, and "
                f"{', '.join(names)} come from several"
            )
        assert isinstance(first, TaggerStage)
        return first

    def tag_set(self, layer: str) -> list[Any] | None:
        return self.stage_of(layer).tag_set(layer)

    def knows(self, word: str) -> bool:
        """Whether the first stage met the word in training."""
        return self.first.model.features.knows(word)

    def segment(self, text: str, *, line_sentences: bool = False) -> Segmented:
        return self.require_segmenter().segment(text, line_sentences=line_sentences)

    def require_segmenter(self) -> Segmenter:
        if self.segmenter is None:
            raise ValueError(
                "this model was trained on tokens alone and cannot split raw text: give it lists "
                "of tokens, or teach it from a treebank with fit_segmenter()"
            )
        return self.segmenter

    def batches(self, X: Any, n_tokens: int = BATCH_TOKENS) -> Iterator[tuple[int, Batch]]:
        """Each with the number of its first sentence. A sentence is read before the next is."""
        sentences, first_index = iter(as_sentences(X)), 0
        while len(batch := self.new_batch().read(sentences, first_index, n_tokens)):
            yield first_index, batch
            first_index += len(batch)

    def new_batch(self) -> Batch:
        return self.first.model.features.new_batch()

    def annotate(self, batch: Batch, layers: Iterable[str], first_index: int = 0) -> None:
        """Give the batch a column for each of these layers, and for those that they need."""
        for layer in layers:
            if layer not in batch.columns:
                stage = self.stage_of(layer)
                self.annotate(batch, stage.reads, first_index)
                if stage is self.first:  # whose constraints can fail, at a sentence to be named
                    self._check_language(batch)
                    batch.columns.update(self.first.annotate(batch, first_index))
                else:
                    batch.columns.update(stage.annotate(batch))

    def annotate_given(self, batch: Batch, layer: str, tag: Any) -> None:
        """Give the batch the first stage's best labels that have this tag in this layer."""
        has_tag = [own == tag for own in self.first.model.labels.tags(layer)]
        with self.first.predictor.holding(batch) as decoder:
            decoder.constrain(np.ones(batch.n_tokens, np.int32), np.array([has_tag] * 2, np.uint8))
            batch.columns.update(self.first.columns(batch, decoder.label_ids()))

    def column(self, batch: Batch, layer: Layer) -> Column:
        """Of one layer, of tuples for several, or with None of the first stage's whole labels."""
        if isinstance(layer, str):
            self.annotate(batch, [layer])
            return batch.columns[layer]
        names = self.require_layers(layer)
        self.annotate(batch, names)
        if set(names) <= set(self.layers):
            tags = self.first.model.labels.tags(None if layer is None else names)
            return Column(batch.columns[names[0]].ids, tags)
        return zipped([batch.columns[name] for name in names])

    def confidences(self, batch: Batch, layers: Iterable[str]) -> NDArray[np.float64]:
        """Annotate the batch; return the probability that each token is right in these layers."""
        stage = self.tagger_of(layers := tuple(layers), "confidence")
        self.annotate(batch, stage.reads)
        self._check_language(batch)
        with stage.predictor.holding(batch) as decoder:
            ids, confidences = decoder.confidences(stage.groups_with_probabilities(layers)[1])
        batch.columns.update(stage.columns(batch, ids))
        return confidences

    def tag_text(self, text: str, layer: Layer, *, line_sentences: bool) -> list[Sentence]:
        words = self.segment(text, line_sentences=line_sentences)
        tags = self.column(words.batch, layer or self.layers[0])
        return Document(words, tags, self).sentences()

    def require_room_for(self, layer: str) -> None:
        """A later stage may take another's place, but not the first's."""
        if not self.takes_words:
            raise ValueError("a later stage needs words, and this model was trained on features")
        if layer in self.layers:
            raise ValueError(
                f"{layer!r} is a layer of the model's first stage: choose another name, "
                "or teach that stage more with partial_fit() (in the command, --init)"
            )

    def with_stage(self, stage: Stage) -> Self:
        """In place of the later stage that has its layers, or else last. It reads earlier ones."""
        before = self.before(stage.layers[0])
        for layer in stage.reads:
            before.stage_of(layer)
        return replace(self, later=(*before.later, stage, *self.later[len(before.later) + 1 :]))

    def before(self, layer: str) -> Self:
        """Without the later stage that has this layer, or those after it."""
        places = (i for i, stage in enumerate(self.later) if layer in stage.layers)
        return replace(self, later=self.later[: next(places, None)])

    def adapted(self) -> Self:
        """With a card that no longer vouches for all of it."""
        note = {"adapted": "trained further since this card"}
        return replace(self, card=self.card and {**self.card, **note})

    def to_sections(self) -> Sections:
        sections = self.first.model.to_sections() | {"training": self.first.record.to_section()}
        if self.segmenter is not None:
            sections["segmenter"] = self.segmenter.to_section()
        if self.later:
            stages = map(stored_stage.to_section, self.later)
            sections["stages"] = {str(i): section for i, section in enumerate(stages)}
        if self.card is not None:
            sections["card"] = dict(self.card)
        return sections

    @classmethod
    def from_sections(cls, first: TaggerStage, sections: Sections) -> Self:
        later = tuple(map(stored_stage.StoredStage, sections.get("stages", {}).values()))
        known: set[str] = set()
        for stage in (first, *later):
            fits = known.issuperset(stage.reads) and known.isdisjoint(stage.layers)
            require(fits and (stage is first or first.takes_words), "its stages are out of order")
            known.update(stage.layers)
        segmenter = (
            Segmenter.from_section(sections["segmenter"]) if "segmenter" in sections else None
        )
        return cls(first, later, segmenter, dict(sections["card"]) if "card" in sections else None)

    def _check_language(self, batch: Batch) -> None:
        if self.card and self.card.get("language") == "English" and "adapted" not in self.card:
            self.language_check.inspect(batch)
