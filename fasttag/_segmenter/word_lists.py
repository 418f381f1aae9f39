"""The lists of strings that a segmenter consults beside its weights."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.model_file import Sections, get_array, require
from fasttag._segmenter.characters import fold
from fasttag._sparse.name_index import NameIndex
from fasttag._text.composition import normal_form

# In the order of their bits. english_cuts.pxd says what each means.
WORD_CLASSES = ("starter", "common", "speech", "unit", "title", "modifier", "final", "ambiguous")
MAX_EXCEPTION_LENGTH = 200


@dataclass(frozen=True, eq=False)
class WordClasses:
    """English words, folded. A segmenter that has any follows the rules for English."""

    words: NameIndex = field(default_factory=NameIndex)
    bits: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))

    @classmethod
    def of(cls, words_by_class: Mapping[str, Iterable[str]]) -> WordClasses:
        bits: dict[str, int] = {}
        for name, words in words_by_class.items():
            for word in map(fold, words):
                bits[word] = bits.get(word, 0) | 1 << WORD_CLASSES.index(name)
        ordered = sorted(bits)
        return cls(NameIndex(ordered), np.array([bits[word] for word in ordered], np.uint8))

    def to_section(self) -> Sections:
        return {"classes": list(WORD_CLASSES), "words": self.words.to_section(), "bits": self.bits}

    @classmethod
    def from_section(cls, section: Mapping[str, Any]) -> WordClasses:
        require(section["classes"] == list(WORD_CLASSES), "the classes of words are unknown")
        words = NameIndex.from_section(section["words"])
        return cls(words, get_array(section, "bits", np.uint8, shape=(len(words),)))


class Exceptions:
    """A user's strings, each with the words that it is cut into."""

    def __init__(self, words: Mapping[str, Iterable[str]]) -> None:
        self.words = {text: _checked(text, parts) for text, parts in words.items()}
        cuts: dict[str, list[int]] = {}
        for parts in self.words.values():
            for form in ("NFC", "NFD"):
                spelled = [normal_form(form, part) for part in parts]
                cuts["".join(spelled)] = list(accumulate(map(_size, spelled)))
        self.texts = NameIndex(cuts)
        self.ends = list(cuts.values())
        """For each text, where its words end, in bytes."""
        self.sizes = sorted({ends[-1] for ends in self.ends}, reverse=True)


def read_exceptions(words: Any, abbreviations: Any) -> dict[str, Iterable[str]]:
    """From the arguments of `add_exceptions`. An abbreviation may begin a sentence too."""
    for name, value in (("words", words), ("abbreviations", abbreviations)):
        if isinstance(value, str | bytes) or not isinstance(value, Iterable | None):
            raise TypeError(f"{name} must be a list of strings, not {value!r:.40}")
    found = dict(words) if isinstance(words, Mapping) else {}
    if not isinstance(words, Mapping | None):
        found = {word: [word] for word in words}
    for text in () if abbreviations is None else abbreviations:
        _checked(text, [text])
        text = text.removesuffix(".") + "."
        found |= {form: [form] for form in (text, text[0].upper() + text[1:])}
    return found


def _checked(text: Any, parts: Any) -> list[str]:
    if not (isinstance(text, str) and 0 < len(text) <= MAX_EXCEPTION_LENGTH) or text.split() != [
        text
    ]:
        raise ValueError(
            f"an exception must be a string of 1 to {MAX_EXCEPTION_LENGTH} characters "
            f"with no space in it, not {text!r:.40}"
        )
    parts = [parts] if isinstance(parts, str) or not isinstance(parts, Iterable) else list(parts)
    if not all(isinstance(part, str) and part for part in parts) or "".join(parts) != text:
        raise ValueError(f"the words of {text!r} must spell it, and {parts!r:.60} do not")
    return list(map(str, parts))


def _size(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))
