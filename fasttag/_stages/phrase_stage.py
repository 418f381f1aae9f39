"""The stage for noun phrases: a tagger, whose phrases never hold half a pair of brackets."""

from __future__ import annotations

from fasttag._formats.model_file import Sections, require
from fasttag._stages.tagger_annotator import PhraseAnnotator, TaggerAnnotator
from fasttag._stages.tagger_stage import TaggerStage
from fasttag._words.vocab import Vocab

TAGS = ["O", "B-NP", "I-NP"]


class PhraseStage(TaggerStage):
    kind = "phrase-tagger"

    def new_annotator(self, vocab: Vocab) -> TaggerAnnotator:
        (layer,) = self.layers
        numbers = [TAGS.index(tag) for tag in self.model.labels.tags(layer)]
        return PhraseAnnotator(self.predictor.new_decoder(vocab), {layer: TAGS}, numbers)

    @classmethod
    def from_sections(
        cls, sections: Sections, reads: tuple[str, ...], layers: tuple[str, ...]
    ) -> TaggerStage:
        stage = super().from_sections(sections, reads, layers)
        is_sound = len(layers) == 1 and set(stage.tag_set(layers[0])) <= set(TAGS)
        require(is_sound, "its tags are not a noun phrase's")
        return stage
