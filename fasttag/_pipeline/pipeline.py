"""A segmenter and stages in order. A stage runs only when its layer is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fasttag._chain.features import TemplateFeatures
from fasttag._core.indexes import NameIndex
from fasttag._core.model_file import Sections, require
from fasttag._core.threads import built_once
from fasttag._pipeline.ready import Ready
from fasttag._pipeline.runner import Runner, TaggerAnnotator
from fasttag._pipeline.stages import ScoredStage, Stage, TaggerStage
from fasttag._pipeline.stored_stages import StoredStage, stage_section
from fasttag._text.batch import Batch, Column, Layer, Spans, TokenBatch, layer_names, zipped
from fasttag._text.english.gates import EnglishRules
from fasttag._text.inputs import as_sentences
from fasttag._text.layers import LEMMA, TERMS
from fasttag._text.segmenter.segmented import Segmented
from fasttag._text.segmenter.segmenter import Segmenter
from fasttag._text.vocab import ReadyWords, Vocab

if TYPE_CHECKING:
    from typing_extensions import Self

# Enough for a word's lemma and tuple of tags to be made seldom, and few enough to bound memory.
BATCH_TOKENS = 1 << 16


@dataclass(frozen=True, eq=False, repr=False)
class Pipeline:
    """A whole model. It never changes, so threads can share it: training makes a new one."""

    first: TaggerStage
    later: tuple[Stage, ...] = ()
    segmenter: Segmenter | None = None
    card: Mapping[str, Any] | None = None
    english: EnglishRules | None = None
    ready: Ready | None = None

    def __del__(self) -> None:
        if "runner" in vars(self):
            self.runner.retire()  # results may outlive the pipeline, and need no caches

    @built_once
    def runner(self) -> Runner:
        ready = None if self.ready is None else (self.ready.words, self.ready.of(self._parts()))
        return Runner(self.segmenter, (self.first, *self.later), self.english, self.lang, ready)

    @property
    def lang(self) -> str | None:
        """The code of the model's language, if its card gives one."""
        return (self.card or {}).get("lang")

    @property
    def entity_layers(self) -> tuple[str, ...]:
        """The layers of spans other than phrases, in order."""
        return self.runner.entity_layers

    @property
    def bundled_layers(self) -> tuple[str, ...]:
        """The layers that came with the English model, and that no user has replaced."""
        return () if self.english is None else self.english.layers

    @property
    def layers(self) -> tuple[str, ...]:
        return self.first.layers

    @property
    def derived_layers(self) -> tuple[str, ...]:
        return tuple(layer for stage in self.later for layer in stage.layers)

    @property
    def all_layers(self) -> tuple[str, ...]:
        return tuple(layer for stage in (self.first, *self.later) for layer in stage.layers)

    @property
    def takes_words(self) -> bool:
        """True if tokens are strings, False if they are dicts of features."""
        return self.first.takes_words

    def stage_of(self, layer: str) -> Stage:
        return self.runner.stage_of(layer)

    def require_layers(self, layer: Layer) -> tuple[str, ...]:
        """Return these layers' names, or for None the first stage's. The model must have them."""
        names = self.layers if layer is None else layer_names(layer)
        for name in names:
            self.stage_of(name)
        return names

    def require_tagger(self, layer: Layer, wanted: str) -> ScoredStage:
        """Return the one tagger that gives these layers. An error says that `wanted` needs it."""
        names = self.require_layers(layer)
        first, *others = stages = [self.stage_of(name).opened() for name in names]
        for name, stage in zip(names, stages, strict=True):
            if not isinstance(stage, ScoredStage):
                advice = ". Correct a lemma with add_exceptions()"
                raise ValueError(
                    f"{wanted} needs a layer that a tagger scores, and {name!r} is not one: "
                    f"it follows from the word and its {' and '.join(stage.reads) or 'spelling'}"
                    + (advice if wanted == "partial_fit" and name == LEMMA else "")
                )
        if any(stage is not first for stage in others):
            raise ValueError(
                f"{wanted} takes the layers of one stage at a time, and "
                f"{', '.join(names)} come from several"
            )
        assert isinstance(first, ScoredStage)
        return first

    def tag_set(self, layer: str) -> list[Any] | None:
        return self.stage_of(layer).tag_set(layer)

    def knows(self, word: str) -> bool:
        """Return whether the first stage met the word in training."""
        return self.first.model.features.knows(word)

    def segment(self, text: str | TokenBatch, *, line_sentences: bool = False) -> Segmented:
        """Cut a text into sentences and words, or many texts, each a token of a batch."""
        if not isinstance(text, str | TokenBatch):
            raise TypeError(f"expected the text as one str, not {type(text).__name__}")
        source = str.__str__(text) if isinstance(text, str) else text
        return self.runner.segment(source, line_sentences)

    def require_segmenter(self) -> Segmenter:
        self.segment("")  # which fails if there is none
        assert self.segmenter is not None
        return self.segmenter

    def batches(self, X: Any, n_tokens: int = BATCH_TOKENS) -> Iterator[tuple[int, Batch]]:
        """Yield batches of the sentences, each after the number of its first sentence."""
        sentences, first_index = iter(as_sentences(X)), 0
        while len(batch := self.new_batch().read(sentences, first_index, n_tokens)):
            yield first_index, batch
            first_index += len(batch)

    def new_batch(self) -> Batch:
        return self.first.model.features.new_batch()

    def annotate(self, batch: Batch, layers: Iterable[str], first_index: int = 0) -> None:
        """Give the batch a column for each of these layers, and for those that they need."""
        for layer in layers:
            self.runner.column(batch, layer, first_index)

    def annotate_given(self, batch: Batch, layer: str, tag: Any) -> None:
        """Give the batch the first stage's best labels that have this tag in this layer."""
        labels = self.first.model.labels
        masks = np.array([[other == tag for other in labels.tags(layer)]] * 2, np.uint8)
        with self.borrow_decoder(self.first, batch) as annotator:
            annotator.decoder.constrain(np.ones(batch.n_tokens, np.int32), masks)
            best = annotator.decoder.best_labels(labels.labels)
            annotator.add_columns(batch, best)

    def column(self, batch: Batch, layer: Layer) -> Column:
        """Return a layer's tags, running the stages that it needs.

        Several layers give tuples, and None gives the first stage's whole labels.
        """
        if isinstance(layer, str):
            return self.runner.column(batch, layer)
        names = self.require_layers(layer)
        columns = [self.runner.column(batch, name) for name in names]
        if set(names) <= set(self.layers):
            tags = self.first.model.labels.tags(None if layer is None else names)
            return columns[0].with_tags(tags)
        return zipped(columns)

    def spans(self, batch: TokenBatch, layer: str) -> Spans:
        """Return the spans that a layer marks, running the stages that it needs."""
        return self.runner.spans(batch, layer)

    def predict(self, sentences: Iterable[Any], tags: list[Any]) -> list[list[Any]]:
        """Return `tags[label]` for the first stage's best labels, reading a little at a time."""
        runner = self.runner
        workspace = runner.borrow()
        result = runner.annotator(workspace, self.first).decoder.predict(sentences, tags)
        runner.give_back(workspace)
        return result

    @contextmanager
    def borrow_decoder(
        self, stage: ScoredStage, batch: Batch, first_index: int = 0
    ) -> Iterator[TaggerAnnotator]:
        """Lend a stage's annotator, whose decoder holds the batch with the layers that it reads."""
        self.annotate(batch, stage.reads, first_index)
        workspace = self.runner.borrow()
        annotator = self.runner.annotator(workspace, stage)
        annotator.decoder.set_batch(batch, first_index)
        yield annotator
        annotator.decoder.set_batch(None)
        self.runner.give_back(workspace)

    def confidences(self, batch: Batch, layers: Iterable[str]) -> NDArray[np.float64]:
        """Annotate the batch; return the probability that each token is right in these layers."""
        stage = self.require_tagger(layers := tuple(layers), "confidence")
        with self.borrow_decoder(stage, batch) as annotator:
            ids, confidences = annotator.decoder.confidences(
                stage.groups_with_probabilities(layers)[1]
            )
            has_markup = isinstance(batch, TokenBatch) and batch.is_raw_text and batch.has_markup
            if not has_markup:
                annotator.add_columns(batch, Column(ids, stage.model.labels.labels))
        if not has_markup:
            return confidences

        from fasttag._pipeline.html_tags import without_markup

        assert isinstance(batch, TokenBatch)
        self.annotate(batch, layers)
        words, is_word = without_markup(batch, stage.reads, np.ones(batch.n_tokens, bool))
        confidences = np.ones(batch.n_tokens)
        confidences[is_word] = self.confidences(words, layers)
        return confidences

    def require_room_for(self, layer: str) -> None:
        """Refuse a new layer that would replace one of the first stage's."""
        if not self.takes_words:
            raise ValueError("a later stage needs words, and this model was trained on features")
        if layer in self.layers:
            raise ValueError(
                f"{layer!r} is a layer of the model's first stage: choose another name, "
                "or teach that stage more with partial_fit() (in the command, --init)"
            )

    def with_stage(self, stage: Stage) -> Self:
        """Return a pipeline with this stage in place of the one with its layers, or else last."""
        before = self.cut_before(stage.layers[0])
        for layer in stage.reads:
            before.stage_of(layer)
        later = [*before.later, stage, *self.later[len(before.later) + 1 :]]
        if not any(TERMS in each.reads for each in later):  # terms overrule every other layer
            later.sort(key=lambda each: each.layers == (TERMS,) and not each.reads)
        return replace(self, later=tuple(later))

    def with_card(self, entries: Mapping[str, Any]) -> Self:
        return replace(self, card={**(self.card or {}), **entries})

    def cut_before(self, layer: str) -> Self:
        """Return a pipeline that ends before the later stage that has this layer."""
        places = (i for i, stage in enumerate(self.later) if layer in stage.layers)
        return replace(self, later=self.later[: next(places, None)])

    def mark_fine_tuned(self, layers: tuple[str, ...], batch: Batch) -> Self:
        """Return a pipeline whose card and rules know that these layers have learned more."""
        note = {"adapted": "trained further since this card"}
        english = self.english and self.english.after_teaching(layers, batch)
        return replace(self, card=self.card and {**self.card, **note}, english=english)

    def with_ready_words(self, labels: dict[str, list[int]]) -> Self:
        """Return a pipeline that brings these words ready, each with some of the first labels.

        The words must be folded, with no spaces. Put the commonest first, so that they lie
        together, and each one's usual label first.
        """
        words, parts, sections = list(labels), self._parts(), {}
        tags = {layer: self.first.model.labels.tags(layer) for layer in self.layers}
        for i, stage in enumerate((self.first, *self.later)):
            if set(stage.reads) <= set(self.layers):
                pairs = [(w, label) for w in words for label in (labels[w] if stage.reads else [0])]
                batch = TokenBatch([word] for word, _ in pairs)
                column = Column([label for _, label in pairs], self.first.model.labels.labels)
                batch.columns.update({name: column.with_tags(tags[name]) for name in stage.reads})
                sections[f"stage {i}"] = stage.opened().ready_section(batch, self.english)
        if self.segmenter is not None and self.segmenter.cuts_at_every_space:
            from fasttag._text.segmenter.outlines import ready_section

            sections["segmenter"] = ready_section(self.segmenter, words)
        if self.english is not None:
            vocab = Vocab(None, self.english.language_test)
            vocab.number(TokenBatch([words]))
            sections["language test"] = {"foreignness": vocab.foreignness()}
        by_part = {parts[name]: section for name, section in sections.items() if section}
        ready_words = ReadyWords(
            NameIndex(words).to_section(),
            np.array([len(own) for own in labels.values()], np.uint8),
            np.array([label for own in labels.values() for label in own], np.uint16),
            tags,
        )
        return replace(self, ready=Ready(ready_words, by_part))

    def _parts(self) -> dict[str, Any]:
        """Return, by name, each part that may have something ready."""
        parts = {f"stage {i}": part for i, part in enumerate((self.first.model, *self.later))}
        test = self.english and self.english.language_test
        return parts | {"segmenter": self.segmenter, "language test": test}

    def to_sections(self) -> Sections:
        sections = self.first.model.to_sections() | {
            "training": self.first.training_log.to_section()
        }
        if self.segmenter is not None:
            sections["segmenter"] = self.segmenter.to_section()
        if self.later:
            # A model with ready words is meant to start quickly, and unpacking is slow.
            stages = (stage_section(s, is_packed=not self.ready) for s in self.later)
            sections["stages"] = {str(i): section for i, section in enumerate(stages)}
        if self.english is not None:
            sections["english"] = self.english.to_section()
        if self.ready is not None:
            sections["ready"] = self.ready.to_section(self._parts())
        if self.card is not None:
            sections["card"] = dict(self.card)
        return sections

    @classmethod
    def from_sections(cls, first: TaggerStage, sections: Sections) -> Self:
        later = tuple(map(StoredStage, sections.get("stages", {}).values()))
        known: set[str] = set()
        for stage in (first, *later):
            fits = known.issuperset(stage.reads) and known.isdisjoint(stage.layers)
            require(fits and (stage is first or first.takes_words), "its stages are out of order")
            known.update(stage.layers)
        segmenter = (
            Segmenter.from_section(sections["segmenter"]) if "segmenter" in sections else None
        )
        card = dict(sections["card"]) if "card" in sections else None
        english = None
        if "english" in sections:
            features = first.model.features
            words = (
                features.attributes.lexicon_words
                if isinstance(features, TemplateFeatures)
                else None
            )
            english = EnglishRules.from_section(sections["english"], words)
        pipeline = cls(first, later, segmenter, card, english)
        if "ready" not in sections:
            return pipeline
        return replace(pipeline, ready=Ready.from_section(sections["ready"], pipeline._parts()))


class PipelineOwner:
    """The base of the public taggers, by which the rooms below them can tell one."""

    def _current(self) -> Pipeline:
        raise NotImplementedError


def pipeline_of(tagger: PipelineOwner) -> Pipeline:
    """Return a tagger's pipeline: one object until it is trained or its search options change."""
    return tagger._current()
