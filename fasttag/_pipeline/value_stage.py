"""The stage that finds dates, times, sums of money and percentages by a grammar.

Words that the grammar cannot tell apart share a symbol. Its rules are compiled into steps over
those symbols, which values.pyx follows.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, reduce
from operator import or_
from typing import Any, NamedTuple

from fasttag._core.model_file import Sections, require_known
from fasttag._pipeline.stages import Stage
from fasttag._pipeline.values import ACTIONS, ValueAnnotator
from fasttag._text.english import values
from fasttag._text.english.gates import EnglishRules
from fasttag._text.layers import NAMES_LAYER, VALUES, bio_tags
from fasttag._text.vocab import Vocab

TAGS = bio_tags(values.LABELS)

_ITEM = re.compile(r"(.+?)(?:(\?)|\{0,(\d)\})?$")
_ANY_SYMBOL = (1 << 256) - 1


class Term(NamedTuple):
    """A set of words or a group of choices, and how often it may come."""

    action: str  # "take" for a set, or the group's opening bracket
    content: Any
    most: int  # 0 for exactly once


class GrammarStep(NamedTuple):
    action: int
    next: int
    other: int  # the second choice, the step of a lookaround, or the label that is done
    symbols: int  # a bit for each with which it can succeed


class Grammar:
    """The compiled rules. Symbol 0 is for any word that they do not name, and for a text's end."""

    def __init__(self) -> None:
        self._sets: dict[str, list[str]] = {}
        rules = [self._parsed(iter(values.RULES[label].split())) for label in values.LABELS]
        self.symbols: dict[str, int] = {}
        """By a word as it is written or, failing that, in lower case."""
        self._bits = self._number_words()
        self.steps: list[GrammarStep] = []
        ends = (self._add("done", 0, TAGS.index(f"B-{x}"), _ANY_SYMBOL) for x in values.LABELS)
        self.start = self._either(
            [self._compiled(x[0], end) for x, end in zip(rules, ends, strict=True)]
        )
        self.openings = self._openings()

    def symbol_of_number(self, word: str) -> int:
        return self.symbols.get(values.kind_of_number(word), 0)

    def _openings(self) -> list[int]:
        """Return, for each symbol, the bits of those that may follow it at the start of a value."""
        seconds: dict[int, int] = defaultdict(int)  # by the bits of the first
        waiting, seen = {self.start}, set()
        while waiting:
            seen.add(number := waiting.pop())
            step = self.steps[number]
            if ACTIONS[step.action] == "take":
                seconds[step.symbols] |= self.steps[step.next].symbols
            else:
                others = {step.other} if ACTIONS[step.action] == "either" else set()
                waiting |= {step.next, *others} - seen
        return [
            reduce(or_, (bits for firsts, bits in seconds.items() if firsts >> symbol & 1), 0)
            for symbol in range(1 + max(self.symbols.values()))
        ]

    def _parsed(self, parts: Iterator[str]) -> tuple[list[list[Term]], int]:
        """Return the choices up to the closing bracket, and how often that lets them come."""
        choices: list[list[Term]] = [[]]
        for part in parts:
            ((name, is_optional, count),) = _ITEM.findall(part)
            most = int(count or bool(is_optional))
            if part == "|":
                choices.append([])
            elif part.startswith("(?"):
                choices[-1].append(Term(part, *self._parsed(parts)))
            elif name == ")":
                return choices, most
            elif name in values.RULES:
                choices[-1].append(
                    Term("(?:", self._parsed(iter(values.RULES[name].split()))[0], most)
                )
            else:
                self._sets[name] = values.WORDS.get(name, name).split()
                choices[-1].append(Term("take", name, most))
        return choices, 0

    def _number_words(self) -> dict[str, int]:
        """Fill `symbols`, and return the bits of each set's."""
        sets_of: dict[str, set[str]] = {}
        for name, words in self._sets.items():
            for word in words:
                for spelling in {word, word if word.islower() else word.upper()}:
                    sets_of.setdefault(spelling, set()).add(name)
        kinds, bits = {frozenset[str](): 0}, dict.fromkeys(self._sets, 0)
        for spelling, own in sorted(sets_of.items()):
            names = frozenset(own | sets_of.get(spelling.lower(), own))
            self.symbols[spelling] = symbol = kinds.setdefault(names, len(kinds))
            for name in names:
                bits[name] |= 1 << symbol
        return bits

    def _compiled(self, choices: list[list[Term]], after: int) -> int:
        """Return the first step of some choices, each of which goes on with the step `after`."""
        starts = []
        for terms in choices:
            start = after
            for term in reversed(terms):
                start = skip = start if term.most else self._once(term, start)
                for _ in range(term.most):
                    start = self._either([self._once(term, start), skip])
            starts.append(start)
        return self._either(starts)

    def _once(self, term: Term, after: int) -> int:
        if term.action == "take":
            return self._add("take", after, 0, self._bits[term.content])
        if term.action == "(?:":
            return self._compiled(term.content, after)
        test = self._compiled(term.content, self._add("done", 0, 1, _ANY_SYMBOL))
        return self._add(term.action, after, test, self.steps[after].symbols)

    def _either(self, starts: list[int]) -> int:
        """Return a step that tries these in order. Halving lets a symbol rule out many at once."""
        if len(starts) == 1:
            return starts[0]
        one, other = (
            self._either(x) for x in (starts[: len(starts) // 2], starts[len(starts) // 2 :])
        )
        return self._add("either", one, other, self.steps[one].symbols | self.steps[other].symbols)

    def _add(self, action: str, next: int, other: int, symbols: int) -> int:
        self.steps.append(GrammarStep(ACTIONS.index(action), next, other, symbols))
        return len(self.steps) - 1


grammar = cache(Grammar)


class ValueStage(Stage):
    """Adds the layer `value`. It reads the names, so that "Theresa May" holds no date."""

    kind = "values"
    reads = (NAMES_LAYER,)
    layers = (VALUES,)

    def new_annotator(
        self, vocab: Vocab, rules: EnglishRules | None = None, ready: Sections | None = None
    ) -> ValueAnnotator:
        return ValueAnnotator(grammar(), TAGS, vocab)

    def tag_set(self, layer: str) -> list[Any]:
        return TAGS

    def to_sections(self) -> Sections:
        return {"grammar": {"language": "en"}}

    @classmethod
    def from_sections(
        cls, sections: Sections, reads: tuple[str, ...], layers: tuple[str, ...]
    ) -> ValueStage:
        language = sections["grammar"]["language"]
        require_known(language == "en", f"a grammar of values for {language!r}")
        return cls()
