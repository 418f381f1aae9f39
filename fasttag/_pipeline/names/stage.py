"""A model of names as a stage."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fasttag._chain.model import TrainingLog
from fasttag._core.model_file import Sections, require
from fasttag._pipeline.names.model import NameModel
from fasttag._pipeline.names.search import NameDecoder
from fasttag._pipeline.stages import ScoredStage
from fasttag._text.batch import Batch, TokenBatch
from fasttag._text.english.gates import EnglishRules
from fasttag._text.layers import NAMES_LAYER
from fasttag._text.vocab import Vocab

if TYPE_CHECKING:
    from fasttag._pipeline.names.inspection import NameInspector


@dataclass(frozen=True, eq=False, repr=False)
class NameStage(ScoredStage):
    """Adds the layer `ner`. Its gate reads the tags of the Penn Treebank."""

    model: NameModel
    training_log: TrainingLog

    kind = "names"
    reads = ("xpos",)
    layers = (NAMES_LAYER,)

    def new_annotator(
        self, vocab: Vocab, rules: EnglishRules | None = None, ready: Sections | None = None
    ) -> NameDecoder:
        skips_foreign = bool(rules and rules.masks(self))
        return NameDecoder(self.model.tables, vocab, skips_foreign)

    def tag_set(self, layer: str) -> list[Any]:
        return self.model.tags

    def inspect(self, sentence: Batch) -> NameInspector:
        from fasttag._pipeline.names.inspection import NameInspector

        assert isinstance(sentence, TokenBatch)
        return NameInspector(self.model, sentence)

    def to_sections(self) -> Sections:
        return self.model.to_sections() | {"training": self.training_log.to_section()}

    @classmethod
    def from_sections(
        cls, sections: Sections, reads: tuple[str, ...], layers: tuple[str, ...]
    ) -> NameStage:
        model = NameModel.from_sections(sections)
        require(model.tables, "compiling is the last check")
        return cls(model, TrainingLog.from_section(sections["training"]))
