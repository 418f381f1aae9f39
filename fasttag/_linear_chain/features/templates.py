"""Feature templates: the one definition from which training and tagging both derive."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Sequence
from typing import Any

MAX_OFFSET = 8
MAX_TEMPLATES = 512
AFFIXES = {f"{side}{n}": (side, n) for side in ("prefix", "suffix") for n in range(1, 11)}
SPELLINGS = ("word", "lower", "shape", "length", "first_part", "last_part", *AFFIXES)
"""The attributes that are computed from a word's characters."""
CASING = "casing"
AMBIGUITY = "ambiguity"
BUILT_IN = (*SPELLINGS, CASING, AMBIGUITY)
NEAREST = "nearest:"
"""Before a lexicon's name: the class of the nearest word that has one, as far as the offset."""


class Template:
    """A conjunction of (attribute, offset) pairs; each combination of values is a feature.

    `Template(("lower", -1), ("suffix3", 0))` pairs the word before with this word's last three
    letters. `Template()` fires at every token, as a bias.
    """

    __module__ = "fasttag"
    __slots__ = ("_atoms",)

    def __init__(self, *atoms: tuple[str, int]) -> None:
        for atom in atoms:
            is_pair = isinstance(atom, tuple | list) and len(atom) == 2
            if not (is_pair and isinstance(atom[0], str) and isinstance(atom[1], numbers.Integral)):
                raise TypeError(f"a template is made of pairs such as ('lower', -1), not {atom!r}")
            if abs(atom[1]) > MAX_OFFSET:
                raise ValueError(f"{atom!r} looks further than {MAX_OFFSET} words away")
        self._atoms = tuple((name, int(offset)) for name, offset in atoms)

    @property
    def atoms(self) -> tuple[tuple[str, int], ...]:
        return self._atoms

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Template) and self.atoms == other.atoms

    def __hash__(self) -> int:
        return hash(self.atoms)

    def __reduce__(self) -> tuple[Any, ...]:
        return Template, self.atoms

    def __repr__(self) -> str:
        return f"Template({', '.join(map(repr, self.atoms))})"

    def __str__(self) -> str:
        return " & ".join(f"{name}[{offset}]" for name, offset in self.atoms) or "bias"


def default_templates() -> list[Template]:
    """The templates that a tagger uses unless it is given others: a new list, to extend."""
    singles = {
        "word": [0],
        "lower": [-2, -1, 0, 1, 2],
        "shape": [-1, 0, 1],
        **{f"prefix{n}": [0] for n in range(1, 6)},
        **{f"suffix{n}": [0] for n in range(1, 7)},
        "prefix1": [0, 1],
        "suffix1": [-1, 0],
        "suffix2": [-1, 0, 1],
        "suffix3": [-1, 0, 1],
        "length": [0],
        "first_part": [0],
        "last_part": [0],
        AMBIGUITY: [-1, 0, 1, 2],
    }
    return [
        Template(),
        *(Template((name, offset)) for name, offsets in singles.items() for offset in offsets),
        Template(("lower", -1), ("lower", 0)),
        Template(("lower", 0), ("lower", 1)),
        Template(("shape", -1), ("shape", 0), ("shape", 1)),
        Template((CASING, 0), ("shape", 0)),
        Template((AMBIGUITY, -1), ("lower", 0)),
        Template(("lower", 0), (AMBIGUITY, 1)),
    ]


def resolve_templates(
    templates: Iterable[Template] | None,
    own_attributes: Sequence[str],
    ambiguity_classes: bool,
    layers: Sequence[str] = (),
) -> list[Template]:
    """The templates to train with. A lexicon or function that none names gets its own."""
    if isinstance(templates, str) or not isinstance(templates, Iterable | None):
        raise TypeError(f"templates must be a list of Template objects, not {templates!r:.60}")
    chosen = default_templates() if templates is None else list(templates)
    for template in chosen:
        if not isinstance(template, Template):
            raise TypeError(f"templates must be Template objects, not {template!r}")
    for name in own_attributes:
        if (
            not isinstance(name, str)
            or name in (*BUILT_IN, *layers)
            or own_attributes.count(name) > 1
        ):
            raise ValueError(f"{name!r} cannot name a lexicon or function: choose another name")
    for name in attributes_of(chosen):
        if name not in (*BUILT_IN, *own_attributes, *layers):
            raise ValueError(
                f"a template names {name!r}, which is not a lexicon, a function or one of: "
                "word, lower, shape, length, first_part, last_part, prefix1 to prefix10, "
                f"suffix1 to suffix10, {', '.join([CASING, AMBIGUITY, *layers])}"
            )
    if not ambiguity_classes:
        chosen = [t for t in chosen if AMBIGUITY not in attributes_of([t])]
    unnamed = [name for name in own_attributes if name not in attributes_of(chosen)]
    chosen += [Template((name, offset)) for name in unnamed for offset in range(-2, 3)]
    chosen = list(dict.fromkeys(chosen))
    if not 0 < len(chosen) <= MAX_TEMPLATES:
        raise ValueError(f"a tagger needs from 1 to {MAX_TEMPLATES} templates, not {len(chosen)}")
    return chosen


def attributes_of(templates: Iterable[Template]) -> list[str]:
    names = (name.removeprefix(NEAREST) for template in templates for name, _ in template.atoms)
    return list(dict.fromkeys(names))


def spans_words(template: Template) -> bool:
    """Whether its feature takes more than one word to tell, so no word's record can hold it."""
    names = [name for name, _ in template.atoms]
    return len(names) > 1 or any(name == CASING or name.startswith(NEAREST) for name in names)
