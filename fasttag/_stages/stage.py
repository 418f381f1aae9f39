"""What a pipeline asks of each of its stages."""

from __future__ import annotations

from typing import Any, ClassVar, Protocol

from fasttag._batches.batch import Batch, Column, TokenBatch
from fasttag._formats.model_file import Sections
from fasttag._stages.annotator import Annotator
from fasttag._words.vocab import Vocab


class LanguageRules(Protocol):
    """What overrules a model's taggers in one language."""

    def masks(self, stage: Any) -> dict[str, list[bool]]:
        """Return the arguments of `Gates` for a tagger's stage."""


class Stage:
    """A stage never changes once it is made, and many threads may use it at once."""

    kind: ClassVar[str]
    """Its name in a model file, and in `stored_stage.KINDS`."""
    reads: tuple[str, ...]
    """The earlier layers that it needs."""
    layers: tuple[str, ...]
    """The layers that it adds."""

    def annotate(self, batch: Batch) -> dict[str, Column]:
        """Return a column for each of `layers`. Those of `reads` are in `batch.columns`."""
        raise NotImplementedError

    def new_annotator(
        self, vocab: Vocab, rules: LanguageRules | None = None, ready: Sections | None = None
    ) -> Annotator:
        """Return what does one thread's work. `ready` is what `ready_section` gave, if anything."""
        return Annotator(self)

    def ready_section(self, words: TokenBatch, rules: LanguageRules | None) -> Sections | None:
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
