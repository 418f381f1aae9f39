"""The plain form of a word from the web or from a PDF, which is what every stage reads."""

from __future__ import annotations

import html
import re

_BROKEN_AT_LINE_END = re.compile(r"[-\u2010\u00ad]\s+")
_ENTITY = re.compile(r"&(?:#\d{1,8}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_PLAIN_CHARACTERS = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st", "´": "'"}
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff")
)
_HTML_TAG = re.compile(r"</?(?:br|p|b|i|a|div|span)(?:\s[^<>]*)?/?>", re.IGNORECASE)


def fold(word: str) -> str:
    """Return the word without entities, ligatures, invisible characters or a break at a line's end.

    The vocabulary calls this once for each new word that has `&`, whitespace or a character
    outside ASCII.
    """
    plain = _ENTITY.sub(lambda match: html.unescape(match[0]), word)
    return _BROKEN_AT_LINE_END.sub("", plain).translate(_PLAIN_CHARACTERS) or word


def is_html_tag(word: str) -> bool:
    """Return whether a word is one known HTML tag. It is asked of words that start with `<`."""
    return _HTML_TAG.fullmatch(word) is not None
