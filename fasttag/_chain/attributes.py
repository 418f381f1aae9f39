"""The attributes that a model reads from words, and the values of each that it knows."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from sys import intern
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._chain.templates import AMBIGUITY, BUILT_IN, CASING, NEAREST, SPELLINGS
from fasttag._core.indexes import NameIndex
from fasttag._core.model_file import Sections, get_array, get_functions, require, require_known
from fasttag._text.vocab import CASINGS, normalise

# An attribute's value is one of these two, or FIRST_VALUE plus its index in the attribute's table.
UNKNOWN, BOUNDARY, FIRST_VALUE = 0, 1, 2

WordFunctions = Mapping[str, Callable[[str], Any]]
Lexicons = Mapping[str, Mapping[str, Any]]

# A file gives each attribute's definition. To improve one, add a version here and keep the old.
LEXICON, FUNCTION, LAYER = "lexicon@1", "function@1", "layer@1"
DEFINITIONS = {f"{name}@1": name for name in (*SPELLINGS, CASING)}
"""The definitions of the built-in attributes, each with its name in templates."""


@dataclass(eq=False, repr=False)
class Attributes:
    """The table of known values for each attribute, and the lexicons.

    `classes[name][i]` is the class of `lexicon_words[i]` in the lexicon `name`. Class 0, named "",
    means that the lexicon lacks the word.
    """

    tables: dict[str, NameIndex]
    lexicon_words: NameIndex
    classes: dict[str, NDArray[np.int32]]
    functions: dict[str, Callable[[str], Any]]
    layers: tuple[str, ...]

    @classmethod
    def start(
        cls, names: list[str], lexicons: Lexicons, functions: WordFunctions, layers: Sequence[str]
    ) -> Attributes:
        """Return attributes that have seen no text. They always have `word` and `lower`."""
        tables = {name: NameIndex() for name in ("word", "lower", *names)}
        if CASING in tables:
            tables[CASING] = NameIndex(CASINGS)
        for name, function in functions.items():
            if not callable(function):
                raise TypeError(f"functions[{name!r}] must be a function of a word")
        layers_read = tuple(name for name in names if name in layers)
        attributes = cls(tables, NameIndex(), {}, dict(functions), layers_read)
        for name, lexicon in lexicons.items():
            attributes.set_lexicon(name, lexicon)
        if AMBIGUITY in tables:
            attributes.set_lexicon(AMBIGUITY, {})
        return attributes

    def only(self, lexicon: str) -> Attributes:
        """Return attributes that are just one of these lexicons."""
        tables, classes = {lexicon: self.tables[lexicon]}, {lexicon: self.classes[lexicon]}
        return Attributes(tables, self.lexicon_words, classes, {}, ())

    def set_lexicon(self, name: str, lexicon: Mapping[str, Any]) -> None:
        if not hasattr(lexicon, "items"):
            raise TypeError(f"lexicons[{name!r}] must map words to classes")
        table = self.tables[name]
        table.add("")
        entries = {}
        for word, word_class in lexicon.items():
            if not isinstance(word, str):
                raise TypeError(f"lexicons[{name!r}] has the key {word!r}, which is not a str")
            entries[normalise(str(word))] = value_name(word_class)
        # Sorted, so that the model's bytes do not depend on the mapping's order.
        words = sorted(entries)
        rows = [self.lexicon_words.add(word) for word in words]
        self.classes[name] = np.zeros(0, np.int32)
        for other, column in self.classes.items():
            self.classes[other] = np.pad(column, (0, len(self.lexicon_words) - len(column)))
        self.classes[name][rows] = [table.add(entries[word]) for word in words]

    def column_of(self, name: str) -> tuple[int, bool]:
        """Return the index of an atom's table, and whether the atom reads the nearest value."""
        return list(self.tables).index(name.removeprefix(NEAREST)), name.startswith(NEAREST)

    def lexicon_rows_of(self, layer: str) -> NDArray[np.int32]:
        """Return, for each value of a layer, the index of `layer=tag` in the lexicons, or -1."""
        rows = [self.lexicon_words.get(f"{layer}={tag}") for tag in self.tables[layer]]
        return np.array([-1] * FIRST_VALUE + rows, np.int32)

    def n_values(self, name: str) -> int:
        return FIRST_VALUE + len(self.tables[name.removeprefix(NEAREST)])

    def value_name(self, name: str, value: int) -> str:
        table = self.tables[name.removeprefix(NEAREST)]
        return "<boundary>" if value == BOUNDARY else table[value - FIRST_VALUE]

    def with_tables(self, tables: Mapping[str, NameIndex]) -> Attributes:
        return replace(self, tables=self.tables | dict(tables))

    def with_copied_tables(self) -> Attributes:
        return self.with_tables({name: copy.copy(table) for name, table in self.tables.items()})

    def can_renumber(self, name: str) -> bool:
        """True if only features refer to this attribute's values, so unused ones can go."""
        return name in SPELLINGS or name in self.functions

    def to_section(self) -> Sections:
        entries = {}
        for i, (name, table) in enumerate(self.tables.items()):
            attribute = {"name": name, "definition": self._definition(name)}
            classes = {"classes": self.classes[name]} if name in self.classes else {}
            entries[str(i)] = attribute | {"values": table.to_section()} | classes
        return {"attributes": entries, "lexicon_words": self.lexicon_words.to_section()}

    @classmethod
    def from_section(cls, section: Sections, functions: WordFunctions) -> Attributes:
        entries = {intern(str(a["name"])): a for a in section["attributes"].values()}
        words = NameIndex.from_section(section["lexicon_words"])
        tables = {name: NameIndex.from_section(a["values"]) for name, a in entries.items()}
        function_names: list[str] = []
        layers: list[str] = []
        classes = {}
        for name, attribute in entries.items():
            definition = attribute["definition"]
            if definition == LEXICON and name not in DEFINITIONS.values():
                shape, n_classes = (len(words),), len(tables[name])
                classes[name] = get_array(
                    attribute, "classes", np.int32, shape=shape, below=n_classes, narrow=True
                )
            elif definition in (FUNCTION, LAYER) and name not in BUILT_IN:
                (function_names if definition == FUNCTION else layers).append(name)
            else:
                require_known(definition in DEFINITIONS, f"the attribute {definition}")
                require(DEFINITIONS[definition] == name, f"{name} has another's definition")
        functions = get_functions(function_names, functions)
        attributes = cls(tables, words, classes, dict(functions), tuple(layers))
        require("word" in tables and "lower" in tables, "the words are missing")
        require(CASING not in tables or list(tables[CASING]) == CASINGS, "casings are unknown")
        require(all(tables[name].get("") == 0 for name in classes), "a lexicon has no empty class")
        return attributes

    def _definition(self, name: str) -> str:
        if name in self.classes:
            return LEXICON
        return FUNCTION if name in self.functions else LAYER if name in self.layers else f"{name}@1"


class Lexicon(Mapping[str, str]):
    """A read-only view of one of a model's lexicons."""

    def __init__(self, attributes: Attributes, name: str) -> None:
        self._words = attributes.lexicon_words
        self._classes = attributes.classes[name]
        self._names = attributes.tables[name]

    def is_view_of(self, attributes: Attributes, name: str) -> bool:
        return self._classes is attributes.classes.get(name)

    def __getitem__(self, word: str) -> str:
        index = self._words.get(word)
        if index < 0 or not self._classes[index]:
            raise KeyError(word)
        return self._names[self._classes[index]]

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __iter__(self) -> Iterator[str]:
        return (self._words[index] for index in np.flatnonzero(self._classes).tolist())

    def __len__(self) -> int:
        return int(np.count_nonzero(self._classes))


def value_name(value: object) -> str:
    """Return a lexicon's or a function's value as text that is the same in every process."""
    if isinstance(value, set | frozenset):
        return "|".join(sorted(map(str, value)))
    return "" if value is None else str(value)
