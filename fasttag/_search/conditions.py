"""A pattern's conditions on one layer, such as `lemma="be|get"`.

RE2 runs the regular expressions, as it never backtracks. Plain words need no expression at all.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from fasttag._formats.text_files import valid_text
from fasttag._words.folding import fold

WORD = "word"

_PLAIN = r"(?:[^\\.*+?()\[\]{}|^$]|\\[!-/:-@\[-`{-~])+"
_CLASS_OR_ESCAPE = re.compile(r"\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]?|\\.", re.DOTALL)
# RE2's own classes are ASCII, and patterns are for any language.
_UNICODE_CLASSES = {"w": r"\pL\pM\pN_", "d": r"\p{Nd}"}


@dataclass(frozen=True)
class Condition:
    """A regular expression that a token's tag in a layer, or a span's label, must match in full."""

    layer: str
    regex: str
    ignores_case: bool = False
    is_on_spans: bool = False
    position: int = field(default=0, compare=False)
    """Where the layer is first named in the pattern."""

    def plain_values(self) -> list[str]:
        """Return the alternatives of a plain list such as `be|get`, or [] for any other regex."""
        if not re.fullmatch(rf"{_PLAIN}(?:\|{_PLAIN})*", self.regex):
            return []
        return [re.sub(r"\\(.)", r"\1", value) for value in re.findall(_PLAIN, self.regex)]


class ValueTest:
    """Tells which of a layer's conditions a word or tag meets, as a mask with a bit for each."""

    def __init__(self, conditions: Sequence[tuple[int, Condition]]) -> None:
        self.plain: dict[str, int] = {}
        self.caseless: dict[str, int] = {}
        self.regexes: list[tuple[int, Any]] = []
        self.initials: set[int] = set()
        """The codes of the ASCII characters with which a match may begin, and perhaps others."""
        for bit, condition in conditions:
            table = self.caseless if condition.ignores_case else self.plain
            for value in (values := condition.plain_values()):
                key = value.casefold() if condition.ignores_case else value
                table[key] = table.get(key, 0) | 1 << bit
                self.initials.update(map(ord, key[0] + key[0].upper()))
            if not values:
                regex, initials = _compile(condition)
                self.regexes.append((1 << bit, regex))
                self.initials.update(initials)

    def mask(self, value: str) -> int:
        mask = self.plain.get(value, 0)
        if self.caseless:
            mask |= self.caseless.get(value.casefold(), 0)
        for bit, regex in self.regexes:
            if regex.Match(value.encode() if value.isascii() else valid_text(value)):
                mask |= bit
        return mask

    def word_mask(self, word: str) -> int:
        """Test a word both as it is written and in its plain form, with no ligature or entity."""
        if word.isascii() and word.isalnum():
            return self.mask(word)
        return self.mask(word) | self.mask(fold(word))


class RegexError(ValueError):
    """A condition's regular expression is wrong. The arguments are the reason and the condition."""


def _compile(condition: Condition) -> tuple[Any, range]:
    """Return the regular expression, and a range that holds the first byte of any match."""
    import re2

    options = re2.Options()
    options.case_sensitive, options.dot_nl = not condition.ignores_case, True
    options.log_errors = False
    regex = _CLASS_OR_ESCAPE.sub(_in_unicode, valid_text(condition.regex))
    try:
        alone = re2.compile(regex, options)  # a set's errors give no reason
        compiled = re2.Set.FullMatchSet(options)  # a set is the cheapest to call
        compiled.Add(regex)
        compiled.Compile()
    except re2.error as error:
        reason = error.args[0]
        reason = reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        raise RegexError(reason, condition) from None
    try:
        lowest, highest = alone.possiblematchrange(8)
    except re2.error:  # there is no bound
        lowest = highest = b""
    return compiled, range(lowest[0] if lowest else 0, highest[0] + 1 if highest else 256)


def _in_unicode(found: re.Match[str]) -> str:
    r"""Rewrite `\w` and `\d`, alone or in a class, so that they match in every script."""
    text = found[0]
    if text.startswith("["):
        return re.sub(r"\\(.)", lambda escape: _UNICODE_CLASSES.get(escape[1], escape[0]), text)
    members = _UNICODE_CLASSES.get(text[1].lower())
    return text if members is None else f"[{'^' if text[1].isupper() else ''}{members}]"
