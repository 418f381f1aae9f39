"""A lemmatiser as data: its dictionary, a user's exceptions, and its rules for other words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fasttag._formats.model_file import Sections, label_from_json, label_to_json, require
from fasttag._lemmas.rules import Rules
from fasttag._lemmas.word_table import WordTable
from fasttag._sparse.name_index import NameIndex
from fasttag._text.spelling import normalise
from fasttag._threads import built_once

Label = tuple[Any, ...]
"""A token's tags in the layers that are read. The first is its part of speech."""

ANY = -2
MAX_LABELS = 8000


@dataclass(frozen=True, eq=False)
class Dictionary:
    words: WordTable
    """A row's value is a lemma, and its detail a label. The commonest come first."""
    lemmas: NameIndex

    def to_section(self) -> Sections:
        return {"words": self.words.to_section(), "lemmas": self.lemmas.to_section()}

    @classmethod
    def from_section(cls, section: Sections) -> Dictionary:
        lemmas = NameIndex.from_section(section["lemmas"])
        require(lemmas.get("") < 0, "a lemma is empty")
        return cls(WordTable.from_section(section["words"], len(lemmas)), lemmas)


@dataclass(frozen=True, eq=False)
class LemmaModel:
    labels: list[Label]
    keeps_capitals: list[bool]
    """For each part of speech, whether its words' capitals mostly belong to their lemmas."""
    dictionary: Dictionary
    rules: Rules
    exceptions: Mapping[tuple[str, Any], str] = field(default_factory=dict)
    """By word and part of speech, which may be None for any."""

    @built_once
    def label_numbers(self) -> dict[Label, int]:
        return {label: i for i, label in enumerate(self.labels)}

    @built_once
    def part_numbers(self) -> dict[Any, int]:
        return number_parts_of_speech([*self.labels, *((p,) for _, p in self.exceptions)])

    @built_once
    def exception_dictionary(self) -> Dictionary:
        rows, lemmas = defaultdict(list), NameIndex()
        for (word, part), lemma in sorted(self.exceptions.items(), key=lambda e: e[0][1] is None):
            number = ANY if part is None else self.part_numbers[part]
            rows[normalise(word)].append((number, lemmas.add(lemma), ANY))
        return Dictionary(WordTable.of(dict(rows)), lemmas)

    def to_sections(self) -> Sections:
        return {
            "labels": [label_to_json(label) for label in self.labels],
            "keeps_capitals": self.keeps_capitals,
            "dictionary": self.dictionary.to_section(),
            "rules": self.rules.to_section(),
            "exceptions": [[*key, lemma] for key, lemma in self.exceptions.items()],
        }

    @classmethod
    def from_sections(cls, sections: Sections) -> LemmaModel:
        model = cls(
            [tuple(label_from_json(label)) for label in sections["labels"]],
            [bool(flag) for flag in sections["keeps_capitals"]],
            Dictionary.from_section(sections["dictionary"]),
            Rules.from_section(sections["rules"]),
            {(word, part): lemma for word, part, lemma in sections["exceptions"]},
        )
        require(max(len(model.labels), len(model.part_numbers)) <= MAX_LABELS, "too many labels")
        require(model.exception_dictionary.lemmas.get("") < 0, "a lemma is empty")
        return model


def number_parts_of_speech(labels: list[Label]) -> dict[Any, int]:
    return {part: i for i, part in enumerate(dict.fromkeys(label[0] for label in labels))}
