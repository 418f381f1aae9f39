"""A user's list of terms as a stage."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._core.model_file import Sections, get_array, require
from fasttag._pipeline.stages import Stage
from fasttag._pipeline.terms import TermAnnotator, TermTrie
from fasttag._text.batch import Column, TokenBatch
from fasttag._text.english.gates import EnglishRules
from fasttag._text.layers import TERMS, bio_tags
from fasttag._text.vocab import Vocab

MAX_TERMS = 1_000_000
MAX_TERM_LENGTH = 500  # characters


class TermStage(Stage):
    """Adds the layer `term`. Each term is a line of `text`, with a tab between its tokens."""

    kind = "terms"
    reads = ()
    layers = (TERMS,)

    def __init__(self, lines: list[str], labels: Column, ignores_case: NDArray[np.uint8]) -> None:
        self.lines, self.labels, self.ignores_case = lines, labels, ignores_case
        self.tags = bio_tags(labels.tags)
        words = TokenBatch(line.split("\t") for line in lines)
        self.trie = TermTrie(words, labels.ids, ignores_case)

    def new_annotator(
        self, vocab: Vocab, rules: EnglishRules | None = None, ready: Sections | None = None
    ) -> TermAnnotator:
        return TermAnnotator(self.trie, self.tags, vocab)

    def tag_set(self, layer: str) -> list[Any]:
        return self.tags

    def to_sections(self) -> Sections:
        text = np.frombuffer("\n".join(self.lines).encode("utf-8", "surrogatepass"), np.uint8)
        labels = {"labels": self.labels.tags, "label_ids": self.labels.ids}
        return {"terms": {"text": text, **labels, "ignores_case": self.ignores_case}}

    @classmethod
    def from_sections(
        cls, sections: Sections, reads: tuple[str, ...], layers: tuple[str, ...]
    ) -> TermStage:
        terms = sections["terms"]
        text = get_array(terms, "text", np.uint8).tobytes().decode("utf-8", "surrogatepass")
        lines, labels = text.split("\n") if text else [], list(map(str, terms["labels"]))
        require(max(map(len, lines), default=0) <= 4 * MAX_TERM_LENGTH, "a term is too long")
        ids = get_array(terms, "label_ids", np.int32, shape=(len(lines),), below=len(labels))
        ignores_case = get_array(terms, "ignores_case", np.uint8, shape=(len(lines),), below=2)
        return cls(lines, Column(ids, labels), ignores_case)
