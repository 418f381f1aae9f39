"""The features that templates make: one for each combination of values seen in training."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.model_file import Sections, get_array, require
from fasttag._sparse.feature_sets import FeatureSets
from fasttag._sparse.key_index import KeyIndex
from fasttag._tagging.features.describer import Describer
from fasttag._tagging.features.readers import WordReader
from fasttag._tagging.features.templates import (
    AMBIGUITY,
    CASING,
    MAX_OFFSET,
    MAX_TEMPLATES,
    Template,
    attributes_of,
)
from fasttag._tagging.features.vocabulary import BOUNDARY, FIRST_VALUE, Vocabulary, WordFunctions
from fasttag._tagging.labels.label_set import LabelSet

Columns = dict[str, NDArray[np.int32]]


class TemplateFeatures:
    """Features are numbered template by template. `values[t]` has a row for each of template t's,
    and a column for each atom."""

    def __init__(
        self,
        templates: list[Template],
        vocabulary: Vocabulary,
        values: list[NDArray[np.int32]] | None = None,
    ) -> None:
        self.templates = templates
        self.vocabulary = vocabulary
        self.values = values or [np.empty((0, len(t.atoms)), np.int32) for t in templates]
        self.starts = np.cumsum([0, *map(len, self.values)])

    def __len__(self) -> int:
        return int(self.starts[-1])

    def reader(self) -> WordReader:
        return WordReader()

    def learn(
        self, text: WordReader, labels: LabelSet, gold: NDArray[np.int32]
    ) -> tuple[TemplateFeatures, FeatureSets, NDArray[np.int64]]:
        """These features and the text's; each token's set of them; and the new numbers of these."""
        vocabulary = self.vocabulary.growable() if len(self) else self.vocabulary
        columns = _columns(text, vocabulary, grows=True)
        if AMBIGUITY in columns and not len(self):
            from fasttag._tagging.features.ambiguity import learn_ambiguity_classes

            words = _Tokens(text).read(columns, "lower", 0) - FIRST_VALUE
            held_out = learn_ambiguity_classes(vocabulary, words, labels, gold)
        else:
            held_out = None
        known = TemplateFeatures(self.templates, vocabulary, self.values)

        indices = np.empty((len(gold), len(self.templates)), np.int32)
        values, moved, n_features = [], [], 0
        for t, keys in enumerate(known._token_keys(text, columns, held_out)):
            index = KeyIndex()
            moved.append(n_features + index.add(known.keys(t)))
            indices[:, t] = n_features + index.add(keys)
            radices = known.radices(t)
            values.append((index.keys()[:, None] // known.strides(t) % radices).astype(np.int32))
            n_features += len(index)
        starts = np.arange(len(gold) + 1) * len(self.templates)
        return (
            TemplateFeatures(self.templates, vocabulary, values),
            FeatureSets(starts, indices.ravel(), None, n_features),
            np.concatenate(moved).astype(np.int64),
        )

    def extract(self, tokens: Any) -> FeatureSets:
        """The known features of each token of one sentence."""
        text = self.reader()
        text.add(tokens, 0)
        columns = _columns(text, self.vocabulary, grows=False)
        keys = zip(self._indexes, self._token_keys(text, columns, None), strict=True)
        found = np.column_stack([index.get(template_keys) for index, template_keys in keys])
        starts = np.append(0, (found >= 0).sum(axis=1).cumsum())
        return FeatureSets(starts, (found + self.starts[:-1])[found >= 0], None, len(self))

    def radices(self, t: int) -> NDArray[np.int64]:
        radices = [self.vocabulary.n_values(name) for name, _ in self.templates[t].atoms]
        if math.prod(radices) >= 2**63:
            raise ValueError(f"{self.templates[t]!r} has over 2**63 combinations: drop an atom")
        return np.array(radices, np.int64)

    def strides(self, t: int) -> NDArray[np.int64]:
        """A feature's key is its values as the digits of one number, so no two keys are equal."""
        return np.cumprod(np.append(1, self.radices(t)))[:-1]

    def keys(self, t: int) -> NDArray[np.int64]:
        keys = np.zeros(len(self.values[t]), np.int64)
        for digits, stride in zip(self.values[t].T, self.strides(t), strict=True):
            keys += digits.astype(np.int64) * stride
        return keys

    def name(self, feature: int) -> str:
        t = int(np.searchsorted(self.starts, feature, "right")) - 1
        atoms = zip(self.templates[t].atoms, self.values[t][feature - self.starts[t]], strict=True)
        value_name = self.vocabulary.value_name
        names = (f"{name}[{offset}]={value_name(name, value)}" for (name, offset), value in atoms)
        return " & ".join(names) or "bias"

    def select(self, kept: NDArray[np.bool_]) -> TemplateFeatures:
        masks = np.split(kept, self.starts[1:-1])
        values = [v.compress(mask, axis=0) for v, mask in zip(self.values, masks, strict=True)]
        return TemplateFeatures(self.templates, self.vocabulary, values)

    def without_unused_values(self) -> TemplateFeatures:
        values = [array.copy() for array in self.values]
        tables = {}
        for name in filter(self.vocabulary.is_open, self.vocabulary.tables):
            uses = [
                array[:, i]
                for template, array in zip(self.templates, values, strict=True)
                for i, (attribute, _) in enumerate(template.atoms)
                if attribute == name
            ]
            used = np.unique(np.concatenate([np.arange(FIRST_VALUE), *uses]))
            tables[name] = self.vocabulary.tables[name].select(used[FIRST_VALUE:] - FIRST_VALUE)
            for column in uses:
                column[:] = np.searchsorted(used, column)
        return TemplateFeatures(self.templates, self.vocabulary.with_tables(tables), values)

    def to_section(self) -> Sections:
        templates = {
            str(t): {"atoms": template.atoms, "values": self.values[t]}
            for t, template in enumerate(self.templates)
        }
        return {"templates": templates, "vocabulary": self.vocabulary.to_section()}

    @classmethod
    def from_section(cls, section: Sections, functions: WordFunctions) -> TemplateFeatures:
        vocabulary = Vocabulary.from_section(section["vocabulary"], functions)
        entries = list(section["templates"].values())
        require(0 < len(entries) <= MAX_TEMPLATES, "the number of templates is out of range")
        templates = [Template(*entry["atoms"]) for entry in entries]
        require(set(attributes_of(templates)) <= set(vocabulary.tables), "an attribute is missing")
        values = []
        for template, entry in zip(templates, entries, strict=True):
            array = get_array(entry, "values", np.int32, shape=(None, len(template.atoms)))
            require(template.atoms or len(array) <= 1, "the bias is repeated")
            values.append(array)
        features = cls(templates, vocabulary, values)
        for t, array in enumerate(values):
            for digits, radix in zip(array.T, features.radices(t), strict=True):
                in_range = digits.min(initial=1) >= BOUNDARY and digits.max(initial=0) < radix
                require(in_range, "a feature has an unknown value")
        return features

    @cached_property
    def _indexes(self) -> list[KeyIndex]:
        indexes = [KeyIndex(len(values)) for values in self.values]
        for t, index in enumerate(indexes):
            index.add(self.keys(t))
        return indexes

    def _token_keys(
        self, text: WordReader, columns: Columns, ambiguity: NDArray[np.int32] | None
    ) -> Iterator[NDArray[np.int64]]:
        """For each template, its key at every token."""
        tokens = _Tokens(text, ambiguity)
        for t, template in enumerate(self.templates):
            keys = np.zeros(len(tokens.places), np.int64)
            for (name, offset), stride in zip(template.atoms, self.strides(t), strict=True):
                keys += tokens.read(columns, name, offset).astype(np.int64) * stride
            yield keys


def _columns(text: WordReader, vocabulary: Vocabulary, *, grows: bool) -> Columns:
    """Each attribute's value for every word, and last for the boundary."""
    values = Describer(vocabulary, grows=grows).describe_all(text.words)
    columns = zip(vocabulary.tables, values.T, strict=True)
    return {name: np.append(column, np.int32(BOUNDARY)) for name, column in columns}


class _Tokens:
    """The text laid out with a gap after each sentence, where offsets read the boundary."""

    def __init__(self, text: WordReader, ambiguity: NDArray[np.int32] | None = None) -> None:
        lengths = np.diff(text.sentence_offsets())
        self.places = np.arange(lengths.sum()) + MAX_OFFSET * np.arange(len(lengths)).repeat(
            lengths
        )
        self.size = len(self.places) + MAX_OFFSET * len(lengths)
        self.words = self._spread(text.token_words(), len(text.words))
        self.casings = FIRST_VALUE + text.sentence_casings().repeat(lengths)
        self.ambiguity = None if ambiguity is None else self._spread(ambiguity, BOUNDARY)

    def read(self, columns: Columns, name: str, offset: int) -> NDArray[np.int32]:
        if name == CASING:
            return self.casings
        if name == AMBIGUITY and self.ambiguity is not None:
            return self.ambiguity.take(self.places + offset)
        return columns[name].take(self.words.take(self.places + offset))

    def _spread(self, values: NDArray[np.int32], gap: int) -> NDArray[np.int32]:
        spread = np.full(self.size, gap, np.int32)
        spread[self.places] = values
        return spread
