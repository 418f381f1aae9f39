"""The stage for noun phrases: a tagger, whose phrases never hold half a pair of brackets."""

from __future__ import annotations

from fasttag._formats.model_file import Sections, require
from fasttag._stages.tagger_stage import TaggerStage

TAGS = ["O", "B-NP", "I-NP"]


class PhraseStage(TaggerStage):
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
        is_sound = len(layers) == 1 and set(stage.tag_set(layers[0])) <= set(TAGS)
        require(is_sound, "its tags are not a noun phrase's")
        return stage
