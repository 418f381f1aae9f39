"""Turn a pattern's tree into Glushkov's automaton, which has a state for each token in it."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from fasttag._search.parser import Tree

PASS, FAIL = -1, -2


class _Fragment(NamedTuple):
    """The states in which a part of the pattern may begin and end."""

    first: frozenset[int] = frozenset()
    last: frozenset[int] = frozenset()
    may_be_empty: bool = True


class Automaton:
    """An automaton whose state s follows one of `before[s]`, on a token that passes its test.

    A test is a decision diagram that starts at `branches[tests[s]]`. A branch holds a bit of the
    token's mask, where to go if the bit is clear, and where to go if it is set. Each destination is
    another branch, PASS or FAIL.
    """

    def __init__(self, tree: Tree) -> None:
        self.branches: list[tuple[int, int, int]] = []
        self.tests: list[int] = []
        self.before: list[set[int]] = []
        self._compiled: dict[int, int] = {}  # so that the copies of a repeat share their tests
        self.first, self.last, _ = self._add(tree)

    def _add(self, tree: Tree) -> _Fragment:
        operator, *operands = tree
        if operator == "token":
            if id(tree) not in self._compiled:
                self._compiled[id(tree)] = self._add_test(operands[0], FAIL, PASS)
            state = frozenset([len(self.tests)])
            self.tests.append(self._compiled[id(tree)])
            self.before.append(set())
            return _Fragment(state, state, False)
        if operator == "repeat":
            return self._add_repeat(*operands)
        parts = [self._add(operand) for operand in operands]
        if operator == "sequence":
            return reduce(self._join, parts)
        firsts, lasts, may_be_empty = zip(*parts, strict=True)
        return _Fragment(frozenset().union(*firsts), frozenset().union(*lasts), any(may_be_empty))

    def _add_repeat(self, tree: Tree, least: int, most: int | None) -> _Fragment:
        copies = [self._add(tree) for _ in range(max(least, 1) if most is None else most)]
        if most is None:
            self._join(copies[-1], copies[-1])
        # x{0,3} is (x (x x?)?)?, which has fewer transitions than x? x? x?.
        optional = _Fragment()
        for copy in reversed(copies[least:]):
            optional = self._join(copy, optional)._replace(may_be_empty=True)
        return reduce(self._join, [*copies[:least], optional])

    def _join(self, left: _Fragment, right: _Fragment) -> _Fragment:
        for state in right.first:
            self.before[state] |= left.last
        return _Fragment(
            left.first | right.first if left.may_be_empty else left.first,
            left.last | right.last if right.may_be_empty else right.last,
            left.may_be_empty and right.may_be_empty,
        )

    def _add_test(self, test: Tree, if_false: int, if_true: int) -> int:
        """Add the branches of a test with these two destinations, and return where it starts."""
        operator, *operands = test
        if operator == "bit":
            self.branches.append((operands[0], if_false, if_true))
            return len(self.branches) - 1
        if operator == "not":
            return self._add_test(operands[0], if_true, if_false)
        for operand in reversed(operands):
            if operator == "and":
                if_true = self._add_test(operand, if_false, if_true)
            else:
                if_false = self._add_test(operand, if_false, if_true)
        return if_true if operator == "and" else if_false
