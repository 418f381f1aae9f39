"""Parse CQL into a tree, by recursive descent.

choice   = sequence {"|" sequence}
sequence = item [repeat] {item [repeat]}
item     = value | "[" [any_of] "]" | "(" choice ")" | "<" layer ["=" value] "/>"
any_of   = all_of {"|" all_of}
all_of   = test {"&" test}
test     = "!" test | "(" any_of ")" | layer ("=" | "!=") value
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from fasttag._search.conditions import WORD, Condition

Tree = tuple[Any, ...]
"""An operator and its operands. Over tokens: ("token", test), ("sequence", *trees),
("choice", *trees) and ("repeat", tree, least, most or None). Over one token's tests:
("bit", number), ("not", test), ("and", *tests) and ("or", *tests)."""

MAX_CHARACTERS = 20_000
MAX_DEPTH = 40
MAX_POSITIONS = 256  # tokens in the pattern, once its repeats are written out
MAX_BITS = 64  # one for each distinct condition, and two for one on spans

_SPACE = re.compile(r"\s*")
_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_SHOWN = 35  # characters on each side of a mistake


def pattern_error(text: str, position: int, problem: str) -> ValueError:
    """Return an error that shows the pattern, with a caret under the place."""
    from rich.cells import cell_len

    parts = text[max(position - _SHOWN, 0) : position], text[position : position + _SHOWN]
    before, after, problem = (
        "".join(c if c.isprintable() else " " for c in part) for part in (*parts, problem)
    )
    picture = f"  {before}{after}\n  {' ' * cell_len(before)}^"
    return ValueError(f"at character {position + 1} of the pattern: {problem}\n{picture}")


def parse(text: str) -> tuple[Tree, dict[Condition, int]]:
    """Return a pattern's tree, and each of its conditions with the number of its bit."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a pattern may have {MAX_CHARACTERS:,} characters, not {len(text):,}")
    parser = _Parser(text)
    tree = parser.choice()
    parser.expect(r"\Z", 'a token, such as "word" or [upos="NOUN"]')
    return tree, parser.bits


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.bits: dict[Condition, int] = {}
        self.position = self.depth = self.n_bits = self.n_positions = 0
        self.take("")

    def take(self, regex: str) -> re.Match[str] | None:
        """Consume and return a match of `regex` here, with the spaces after it, or return None."""
        found = re.compile(regex, re.DOTALL).match(self.text, self.position)
        if found and (spaces := _SPACE.match(self.text, found.end())):
            self.position = spaces.end()
        return found

    def expect(self, regex: str, name: str) -> re.Match[str]:
        if found := self.take(regex):
            return found
        raise pattern_error(self.text, self.position, f"expected {name}")

    def joined(self, operator: str, mark: str, operand: Callable[[], Tree]) -> Tree:
        operands = [operand()]
        while self.take(mark):
            operands.append(operand())
        return (operator, *operands)

    def nested(self, inside: Callable[[], Tree]) -> Tree:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise pattern_error(self.text, self.position, f"brackets may nest {MAX_DEPTH} deep")
        tree = inside()
        self.expect(r"\)", "')'")
        self.depth -= 1
        return tree

    def choice(self) -> Tree:
        return self.joined("choice", r"\|", self.sequence)

    def sequence(self) -> Tree:
        return self.joined("sequence", r"""(?=["'\[(<])""", self.repeated)

    def repeated(self) -> Tree:
        start, n_before = self.position, self.n_positions
        tree = self.item()
        if bounds := self.bounds():
            least, most = bounds
            n_copies = max(least, most or 1)
            self.n_positions = n_before + (self.n_positions - n_before) * n_copies
            tree = ("repeat", tree, least, most)
        if self.n_positions > MAX_POSITIONS:
            problem = f"a pattern may have {MAX_POSITIONS} tokens, with its repeats written out"
            raise pattern_error(self.text, start, problem)
        return tree

    def bounds(self) -> tuple[int, int | None] | None:
        if mark := self.take(r"[?*+]"):
            return _REPEATS[mark[0]]
        if not self.take(r"(?=\{)"):
            return None
        regex = r"\{\s*(?=,?\s*\d)(\d{0,9})\s*(?:(,)\s*(\d{0,9})\s*)?\}"
        found = self.expect(regex, "a repeat, such as {2}, {2,} or {2,4}")
        least = int(found[1] or 0)
        most = int(found[3]) if found[3] else None if found[2] else least
        if most is not None and most < least:
            raise pattern_error(self.text, found.start(), "the smaller number must come first")
        return least, most

    def item(self) -> Tree:
        if self.take(r"\("):
            return self.nested(self.choice)
        if self.take("<"):
            return self.span()
        self.n_positions += 1
        if self.take(r"\[\s*\]"):
            return ("token", ("and",))
        if self.take(r"\["):
            test = self.any_of()
            self.expect(r"\]", "']', '&' or '|'")
            return ("token", test)
        start = self.expect("(?=[\"'])", 'a token, such as "word" or [upos="NOUN"]').start()
        return ("token", self.bit(Condition(WORD, *self.value(), position=start)))

    def span(self) -> Tree:
        """Parse a span into tokens that test two bits: begins such a span, and ends a span."""
        layer = self.expect(r"[\w.:-]+", "a layer of spans, as in <np/>")
        regex, ignores_case = self.value() if self.take("=") else (".*", False)
        self.expect("/>", "'/>', as in <np/>")
        begins = self.bit(Condition(layer[0], regex, ignores_case, True, layer.start()))
        ends = ("bit", begins[1] + 1)
        self.n_positions += 4
        first = ("token", ("and", begins, ("not", ends)))
        middle = ("repeat", ("token", ("not", ends)), 0, None)
        alone = ("token", ("and", begins, ends))
        return ("choice", alone, ("sequence", first, middle, ("token", ends)))

    def any_of(self) -> Tree:
        return self.joined("or", r"\|", lambda: self.joined("and", "&", self.test))

    def test(self) -> Tree:
        is_negated = False
        while self.take("!"):
            is_negated = not is_negated
        if self.take(r"\("):
            test = self.nested(self.any_of)
        else:
            layer = self.expect(r"[\w.:-]+", 'a condition, such as upos="NOUN"')
            is_negated ^= self.expect("!?=", "'=' or '!='")[0] == "!="
            test = self.bit(Condition(layer[0], *self.value(), position=layer.start()))
        return ("not", test) if is_negated else test

    def value(self) -> tuple[str, bool]:
        """Return a regular expression, and whether it ignores case."""
        self.expect("(?=[\"'])", "a value in quotes")
        quoted = self.expect(r""""(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", "this quote to be closed")
        if has_flag := bool(self.take("%")):
            self.expect(r"c\b", "the flag c, which ignores case")
        return quoted[0][1:-1], has_flag

    def bit(self, condition: Condition) -> Tree:
        if condition not in self.bits:
            self.bits[condition] = self.n_bits
            self.n_bits += 2 if condition.is_on_spans else 1
            if self.n_bits > MAX_BITS:
                problem = f'a pattern may have {MAX_BITS} conditions; join words, as in "a|an"'
                raise pattern_error(self.text, condition.position, problem)
        return ("bit", self.bits[condition])
