"""The lemmatiser as a stage."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.model_file import Sections, require
from fasttag._formats.sentence import LEMMA
from fasttag._lemmas.lemma_finder import LemmaFinder
from fasttag._lemmas.lemma_model import Exceptions, LemmaModel
from fasttag._pipeline.stage import Stage
from fasttag._text.batch import Batch
from fasttag._text.column import Column, PerTag, zipped


class LemmaStage(Stage):
    """Adds the layer `lemma`. The first layer that it reads is the part of speech."""

    kind = "lemmatiser"
    layers = (LEMMA,)

    def __init__(self, model: LemmaModel, reads: tuple[str, ...]) -> None:
        self.model, self.reads = model, reads
        self._idle: list[LemmaFinder] = []
        self._numbers = PerTag()

    def annotate(self, batch: Batch) -> dict[str, Column]:
        columns = [batch.columns[name] for name in self.reads]
        if any(column.ids is not columns[0].ids for column in columns):
            joint = zipped(columns)
            columns = [Column(joint.ids, [t[i] for t in joint.tags]) for i in range(len(columns))]
        try:
            finder = self._idle.pop()
        except IndexError:
            finder = LemmaFinder(self.model)
        numbers = self._numbers.get(self._number, *(column.tags for column in columns))
        lemmas = Column(*finder.find(batch, columns[0].ids, numbers))
        self._idle.append(finder)
        return {LEMMA: lemmas}

    def with_exceptions(self, exceptions: Exceptions) -> LemmaStage:
        return LemmaStage(replace(self.model, added=(exceptions, self.model.added)), self.reads)

    def to_sections(self) -> Sections:
        return self.model.to_sections()

    @classmethod
    def from_sections(
        cls, sections: Sections, reads: tuple[str, ...], layers: tuple[str, ...]
    ) -> LemmaStage:
        require(reads, "it reads no tags")
        return cls(LemmaModel.from_sections(sections), reads)

    def _number(self, *lists: list[Any]) -> NDArray[np.int32]:
        """Return the model's part of speech and label for each of the columns' shared ids."""
        parts, labels = self.model.part_numbers, self.model.label_numbers
        rows = [(parts.get(t[0], -1), labels.get(t, -1)) for t in zip(*lists, strict=True)]
        return np.array(rows, np.int32).reshape(-1, 2)
