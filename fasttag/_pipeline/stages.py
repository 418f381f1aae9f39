"""What a pipeline asks of each of its stages, and the stages that tag."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fasttag._chain.constraints import forbidden_mask
from fasttag._chain.features import TemplateFeatures
from fasttag._chain.model import ChainModel, TrainingLog
from fasttag._chain.predictor import Predictor
from fasttag._chain.records import Gates
from fasttag._core.checks import callers_level
from fasttag._core.model_file import (
    Sections,
    require,
)
from fasttag._core.threads import built_once
from fasttag._pipeline.runner import Annotator, TaggerAnnotator
from fasttag._text.batch import Batch, Column, Layer, TokenBatch
from fasttag._text.english.gates import EnglishRules
from fasttag._text.vocab import Vocab

if TYPE_CHECKING:
    from fasttag._chain.inspection import Inspector


class Stage:
    """A stage never changes once it is made, and many threads may use it at once."""

    kind: ClassVar[str]
    """Its name in a model file, and in `stored_stages.KINDS`."""
    reads: tuple[str, ...]
    """The earlier layers that it needs."""
    layers: tuple[str, ...]
    """The layers that it adds."""

    def annotate(self, batch: Batch) -> dict[str, Column]:
        """Return a column for each of `layers`. Those of `reads` are in `batch.columns`."""
        raise NotImplementedError

    def new_annotator(
        self, vocab: Vocab, rules: EnglishRules | None = None, ready: Sections | None = None
    ) -> Annotator:
        """Return what does one thread's work. `ready` is what `ready_section` gave, if anything."""
        return Annotator(self)

    def ready_section(self, words: TokenBatch, rules: EnglishRules | None) -> Sections | None:
        """Return what an annotator would work out for a batch of distinct words, to be stored."""
        return None

    def tag_set(self, layer: str) -> list[Any] | None:
        """Return every tag that a layer can have, or None where there is no end to them."""
        return None

    def opened(self) -> Stage:
        """Return the stage that does the work, where this one only stands for it."""
        return self

    def to_sections(self) -> Sections:
        """Return nested dicts of JSON values and NumPy arrays."""
        raise NotImplementedError

    @classmethod
    def from_sections(
        cls, sections: Sections, reads: tuple[str, ...], layers: tuple[str, ...]
    ) -> Stage:
        """Make the stage again. Anyone may have made the file: check all that `annotate` trusts."""
        raise NotImplementedError


class ScoredStage(Stage):
    """A stage whose annotator has a `decoder`, for constraints and probabilities."""

    model: Any
    """Its `labels` are a `LabelSet`."""
    training_log: TrainingLog

    def groups_with_probabilities(self, layer: Layer) -> tuple[list[Any], NDArray[np.int32]]:
        groups = self.model.labels.groups(layer)
        if not self.training_log.is_calibrated:
            cause = "the tagger was trained with no dev set"
            message = f"these probabilities are not calibrated: {cause}"
            warnings.warn(message, stacklevel=callers_level())
        return groups

    def inspect(self, sentence: Batch) -> Any:
        """Return an object whose `explain` is like that of `Inspector`."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class TaggerStage(ScoredStage):
    """A tagger's model may have more layers than the stage shows, such as the ends of spans."""

    model: ChainModel
    training_log: TrainingLog
    layers: tuple[str, ...]
    forbidden_transitions: Any = None
    pruning: bool = True

    kind = "tagger"

    @property
    def reads(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.model.features.layers

    @property
    def takes_words(self) -> bool:
        return isinstance(self.model.features, TemplateFeatures)

    @built_once
    def predictor(self) -> Predictor:
        forbidden = forbidden_mask(self.model.labels, self.forbidden_transitions)
        return Predictor(self.model, pruning=self.pruning, forbidden=forbidden)

    def new_annotator(
        self, vocab: Vocab, rules: EnglishRules | None = None, ready: Sections | None = None
    ) -> TaggerAnnotator:
        tags = {layer: self.model.labels.tags(layer) for layer in self.layers}
        return TaggerAnnotator(self.predictor.new_decoder(vocab, self._gates(rules), ready), tags)

    def ready_section(self, words: TokenBatch, rules: EnglishRules | None) -> Sections:
        return self.predictor.ready_section(words, self._gates(rules))

    def masks(self) -> dict[str, list[bool]]:
        """Return the arguments of `Gates` that this kind of stage always has."""
        return {}

    def _gates(self, rules: EnglishRules | None) -> Gates:
        return Gates(len(self.model.labels), **self.masks(), **(rules.masks(self) if rules else {}))

    def tag_set(self, layer: str) -> list[Any]:
        return self.model.labels.groups(layer)[0]

    def inspect(self, sentence: Batch) -> Inspector:
        from fasttag._chain.inspection import Inspector

        return Inspector(self.model, sentence)

    def to_sections(self) -> Sections:
        search = {"forbidden_transitions": self.forbidden_transitions}
        return self.model.to_sections() | {
            "training": self.training_log.to_section(),
            "search": search,
        }

    @classmethod
    def from_sections(
        cls, sections: Sections, reads: tuple[str, ...], layers: tuple[str, ...]
    ) -> TaggerStage:
        model = ChainModel.from_sections(sections, {}, is_local=False)
        require(layers == model.labels.layers[: len(layers)], "its layers differ")
        training_log = TrainingLog.from_section(sections["training"])
        stage = cls(model, training_log, layers, sections["search"]["forbidden_transitions"])
        require(stage.takes_words and stage.predictor, "it does not read words")
        return stage


PHRASE_TAGS = ["O", "B-NP", "I-NP"]


class PhraseStage(TaggerStage):
    """The stage for noun phrases, which never hold half a pair of brackets."""

    kind = "phrase-tagger"

    def masks(self) -> dict[str, list[bool]]:
        tags = self.model.labels.tags(self.layers[0])
        return {
            "lone_bracket": [tag == "O" for tag in tags],
            "continues_span": [tag == "I-NP" for tag in tags],
        }

    @classmethod
    def from_sections(
        cls, sections: Sections, reads: tuple[str, ...], layers: tuple[str, ...]
    ) -> TaggerStage:
        stage = super().from_sections(sections, reads, layers)
        is_sound = len(layers) == 1 and set(stage.tag_set(layers[0])) <= set(PHRASE_TAGS)
        require(is_sound, "its tags are not a noun phrase's")
        return stage
