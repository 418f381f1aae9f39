"""The stage for noun phrases: a tagger, whose phrases never hold half a pair of brackets."""

from __future__ import annotations

from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.model_file import Sections, require
from fasttag._pipeline.tagger_stage import TaggerStage
from fasttag._sparse.name_index import NameIndex
from fasttag._text.batch import Batch, TokenBatch
from fasttag._text.column import Column
from fasttag._threads import built_once

TAGS = ["O", "B-NP", "I-NP"]
OUTSIDE, BEGINS, INSIDE = range(3)

# Each opening bracket has an even number, and its closing one the next.
BRACKETS = NameIndex([*"()[]{}（）【】", "-LRB-", "-RRB-", "-LSB-", "-RSB-"])


class PhraseStage(TaggerStage):
    kind = "phrase-tagger"

    def columns(self, batch: Batch, label_ids: NDArray[np.int32]) -> dict[str, Column]:
        assert isinstance(batch, TokenBatch)
        tags = self._tag_numbers[label_ids]
        cut_at_lone_brackets(tags, batch.look_up(BRACKETS))
        return {self.layers[0]: Column(tags, TAGS)}

    @classmethod
    def from_sections(
        cls, sections: Sections, reads: tuple[str, ...], layers: tuple[str, ...]
    ) -> TaggerStage:
        stage = super().from_sections(sections, reads, layers)
        require(set(stage.tag_set(layers[0])) <= set(TAGS), "its tags are not a noun phrase's")
        return stage

    @built_once
    def _tag_numbers(self) -> NDArray[np.int32]:
        return np.array(list(map(TAGS.index, self.model.labels.tags(self.layers[0]))), np.int32)


def cut_at_lone_brackets(tags: NDArray[np.int32], brackets: NDArray[np.int32]) -> None:
    """A bracket whose partner is not in its phrase leaves it, and what follows begins another."""
    places = np.flatnonzero((brackets >= 0) & (tags != OUTSIDE)).tolist()
    if not places:
        return
    phrase_numbers = np.cumsum(tags == BEGINS)
    for _, group in groupby(places, phrase_numbers.__getitem__):
        lone: list[int] = []
        for place in group:
            if lone and brackets[place] % 2 and brackets[place] == brackets[lone[-1]] + 1:
                lone.pop()
            else:
                lone.append(place)
        for place in lone:
            tags[place] = OUTSIDE
            if place + 1 < len(tags) and tags[place + 1] == INSIDE:
                tags[place + 1] = BEGINS
