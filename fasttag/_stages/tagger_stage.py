"""A tagger as a stage: the first of every pipeline, and any later one that reads earlier tags."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fasttag._batches.batch import Batch, Layer, TokenBatch
from fasttag._chain.features.template_features import TemplateFeatures
from fasttag._chain.labels.constraints import forbidden_mask
from fasttag._chain.model.chain_model import ChainModel
from fasttag._chain.model.training_log import TrainingLog
from fasttag._chain.predict.predictor import Predictor
from fasttag._chain.predict.records import Gates
from fasttag._estimator import callers_level
from fasttag._formats.model_file import Sections, require
from fasttag._stages.annotator import TaggerAnnotator
from fasttag._stages.stage import LanguageRules, Stage
from fasttag._threads import built_once
from fasttag._words.vocab import Vocab

if TYPE_CHECKING:
    from fasttag._chain.predict.inspection import Inspector


@dataclass(frozen=True, eq=False, repr=False)
class TaggerStage(Stage):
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
        self, vocab: Vocab, rules: LanguageRules | None = None, ready: Sections | None = None
    ) -> TaggerAnnotator:
        tags = {layer: self.model.labels.tags(layer) for layer in self.layers}
        return TaggerAnnotator(self.predictor.new_decoder(vocab, self._gates(rules), ready), tags)

    def ready_section(self, words: TokenBatch, rules: LanguageRules | None) -> Sections:
        return self.predictor.ready_section(words, self._gates(rules))

    def masks(self) -> dict[str, list[bool]]:
        """Return the arguments of `Gates` that this kind of stage always has."""
        return {}

    def _gates(self, rules: LanguageRules | None) -> Gates:
        return Gates(len(self.model.labels), **self.masks(), **(rules.masks(self) if rules else {}))

    def tag_set(self, layer: str) -> list[Any]:
        return self.model.labels.groups(layer)[0]

    def groups_with_probabilities(self, layer: Layer) -> tuple[list[Any], NDArray[np.int32]]:
        groups = self.model.labels.groups(layer)
        if not self.training_log.is_calibrated:
            cause = "the tagger was trained with no dev set"
            message = f"these probabilities are not calibrated: {cause}"
            warnings.warn(message, stacklevel=callers_level())
        return groups

    def inspect(self, sentence: Batch) -> Inspector:
        from fasttag._chain.predict.inspection import Inspector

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
