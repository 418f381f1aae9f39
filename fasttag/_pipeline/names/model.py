"""The weights of a model of names, and how a model file holds them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._chain.attributes import FIRST_VALUE, Attributes
from fasttag._chain.labels import LabelSet
from fasttag._core.indexes import KeyIndex
from fasttag._core.model_file import Sections, get_array, require, require_known
from fasttag._core.threads import built_once
from fasttag._pipeline.names.candidates import NameTables, name_keys
from fasttag._text.batch import TokenBatch
from fasttag._text.earlier_names import LINKS
from fasttag._text.layers import NAMES_LAYER, bio_tags

FEATURE_SET = "names@1"  # the candidates, the properties below and the hashes of their values

ROLES = ("only", "first", "last", "inside", "-1", "+1", "-2", "+2")
"""Where a word stands, in a candidate or beside it."""
PLACES = ("span", "first", "last", "-1", "+1", "-2", "+2", "head", "connector")
"""What a template can read. The head is the word before the first connector, or else the last."""
WORD_PROPERTIES = ("lower", "shape", "kind", "xpos", "cluster", "suffix3", "capitals")
SPAN_PROPERTIES = ("lower", "shape", "kind", "xpos", "lists", "length", "casing")
"""The first four are sequences, of the values of all the span's words."""
PROPERTY_SOURCES = (None, "shape", "name_kind", None, "name_cluster", None, "name_capitals", None)
"""The attribute that gives each property of a word, if one does. A last property is always 0."""

MAX_TYPES, MAX_TEMPLATES, MAX_ATOMS, MAX_REACH = 200, 64, 4, 32
# A sum of one weight for each template, or for each attribute of six words, then fits 16 bits.
MAX_ATTRIBUTES, MAX_WEIGHT = 16, 340


@dataclass(frozen=True, eq=False)
class NameLists:
    """Lists of whole names: each name's key, in order, with a bit for each list that has it."""

    titles: tuple[str, ...]
    keys: NDArray[np.uint32]
    masks: NDArray[np.uint8]

    @classmethod
    def of(cls, lists: Mapping[str, TokenBatch]) -> NameLists:
        """Index up to eight lists, in which each sentence is a name."""
        own_keys = [name_keys(names) for names in lists.values()]
        keys = np.unique(np.concatenate([np.zeros(0, np.uint32), *own_keys]))
        masks = np.zeros(len(keys), np.uint8)
        for bit, own in enumerate(own_keys):
            masks[keys.searchsorted(own)] |= 1 << bit
        return cls(tuple(lists), keys, masks)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NameModel:
    """Weights are integers, and `scale` times their sum is a log of odds against no name."""

    types: tuple[str, ...]
    attributes: Attributes
    distances: Mapping[str, int]
    """For each attribute, how far outside a candidate a word's value is read."""
    templates: Sequence[str]
    """Conjunctions such as "lower[-1] & kind[first]"."""
    n_early: int
    """How many of the templates every candidate reads, before the floor is applied."""
    free_templates: Sequence[str]
    lists: NameLists

    word_rows: Mapping[str, NDArray[np.int16]]
    """For each attribute, the weights by value, role and type."""
    span_keys: NDArray[np.uint32]
    """The hashes of the templates' features, the commonest first."""
    span_rows: NDArray[np.int16]
    scale: float

    reach: int = 0
    """The most tokens of a free candidate."""
    free_bias: float = -4.0
    floor: float = -1e3
    """A candidate that scores less by its words and the early templates reads no others."""
    bonuses: Sequence[float] = (0.0,) * len(LINKS)
    """What a type gains from an earlier name of that type, for each of `LINKS`."""

    property_sources, topic_source = PROPERTY_SOURCES, "name_cluster"

    @built_once
    def tags(self) -> list[str]:
        return bio_tags(self.types)

    @built_once
    def labels(self) -> LabelSet:
        return LabelSet([NAMES_LAYER], [(tag,) for tag in self.tags], (), as_tuples=False)

    @built_once
    def tables(self) -> NameTables:
        return NameTables(self)

    def numbered_templates(self) -> list[list[list[tuple[int, int]]]]:
        """Return the place and the property of each atom of the templates, and of the free ones."""
        return [[*map(atoms_of, templates)] for templates in (self.templates, self.free_templates)]

    def capitals(self) -> list[int]:
        """Return the log ratio that each value of `name_capitals` stands for, or 0 if none."""
        ratios = [int(ratio or 0) for ratio in self.attributes.tables["name_capitals"]]
        return [0] * FIRST_VALUE + ratios

    def to_sections(self) -> Sections:
        rows = {str(i): rows for i, rows in enumerate(self.word_rows.values())}
        return {
            "names": {
                "feature_set": FEATURE_SET,
                "types": list(self.types),
                "distances": dict(self.distances),
                "templates": list(self.templates),
                "n_early": self.n_early,
                "free_templates": list(self.free_templates),
                **{name: getattr(self, name) for name in ("scale", "reach", "free_bias", "floor")},
                "bonuses": dict(zip(LINKS, self.bonuses, strict=True)),
            },
            "vocabulary": self.attributes.to_section(),
            "lists": vars(self.lists) | {"titles": list(self.lists.titles)},
            "weights": {"words": rows, "keys": self.span_keys, "spans": self.span_rows},
        }

    @classmethod
    def from_sections(cls, sections: Sections) -> NameModel:
        own, lists, weights = sections["names"], sections["lists"], sections["weights"]
        require_known(own["feature_set"] == FEATURE_SET, f"the features {own['feature_set']!r}")
        types, attributes = tuple(own["types"]), Attributes.from_section(sections["vocabulary"], {})
        require(all(isinstance(label, str) and label for label in types), "a type has no name")
        require(0 < len(set(types)) == len(types) <= MAX_TYPES, "its types are out of range")
        require(len(attributes.tables) <= MAX_ATTRIBUTES, "it has too many attributes")
        require(not attributes.layers, "an attribute is a layer")
        require(own["reach"] in range(MAX_REACH + 1), "its reach is out of range")
        scale, free_bias, floor = (float(own[name]) for name in ("scale", "free_bias", "floor"))
        bonuses = [float(own["bonuses"][link]) for link in LINKS]
        is_bounded = all(abs(number) <= 1e3 for number in (scale, free_bias, floor, *bonuses))
        require(is_bounded and scale >= 1e-5, "a number is out of range")
        for templates in (own["templates"], own["free_templates"]):
            require(0 < len(templates) <= MAX_TEMPLATES, "it has too many templates, or none")
        require(own["n_early"] in range(len(own["templates"]) + 1), "n_early is out of range")

        def rows(section: Sections, key: str, *shape: int) -> NDArray[Any]:
            array = get_array(section, key, np.int16, shape=(*shape, len(types)))
            largest = max(-int(array.min(initial=0)), int(array.max(initial=0)))
            require(largest <= MAX_WEIGHT, "a weight is out of range")
            return array

        list_keys, span_keys = (get_array(x, "keys", np.uint32) for x in (lists, weights))
        require((list_keys[:-1] < list_keys[1:]).all(), "the lists are out of order")
        masks = get_array(lists, "masks", np.uint8, shape=list_keys.shape)
        return cls(
            types=types,
            attributes=attributes,
            distances={name: int(own["distances"][name]) for name in attributes.tables},
            templates=own["templates"],
            n_early=int(own["n_early"]),
            free_templates=own["free_templates"],
            lists=NameLists(tuple(map(str, lists["titles"])), list_keys, masks),
            word_rows={
                name: rows(weights["words"], str(i), attributes.n_values(name), len(ROLES))
                for i, name in enumerate(attributes.tables)
            },
            span_keys=span_keys,
            span_rows=rows(weights, "spans", len(span_keys)),
            scale=scale,
            reach=int(own["reach"]),
            free_bias=free_bias,
            floor=floor,
            bonuses=bonuses,
        )

    def weights_of(self, keys: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return a row for each key of `list_features`, which is 0 for a feature that is new."""
        result, (attributes, roles, values) = np.zeros((len(keys), len(self.types))), split(keys)
        index = KeyIndex(len(self.span_keys))
        index.add(self.span_keys.astype(np.int64))
        found = index.get(keys)
        result[found >= 0] = self.span_rows[found[found >= 0]]
        for number, rows in enumerate(self.word_rows.values()):
            is_own = (attributes == number) & (values < len(rows))
            result[is_own] = rows[values[is_own], roles[is_own]]
        return result * self.scale


def split(keys: Any) -> tuple[Any, Any, Any]:
    """Return the attribute, role and value in each key of a word's feature. A template's has -1."""
    return (keys >> 40) - 1, keys >> 32 & 255, keys & 0xFFFFFFFF


def atoms_of(template: str) -> list[tuple[int, int]]:
    atoms = [
        (PLACES.index(place), (SPAN_PROPERTIES if place == "span" else WORD_PROPERTIES).index(name))
        for name, place in re.findall(r"(\w+)\[(.*?)\]", template)
    ]
    require(len(atoms) <= MAX_ATOMS, "a template has too many atoms")
    return atoms
