"""The plain form of a word from the web or from a PDF, which is what every stage reads."""

from __future__ import annotations

import re
import unicodedata
from itertools import groupby
from typing import Literal

BLOCK_TAGS = """
    address article aside blockquote body br caption center dd details div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 head header hr html li main nav ol option p pre script
    section style summary table tbody td tfoot th thead title tr ul
""".split()  # noqa: SIM905
_INLINE_TAGS = """
    a abbr acronym audio b bdi bdo big button cite code col colgroup del dfn em embed font i iframe
    img input ins kbd label link mark meta nobr noscript q s samp select small source span strike
    strong sub sup textarea time tt u var video wbr
""".split()  # noqa: SIM905

# The patterns are compiled when first used, since most runs need none and start-up would wait.
# The first attribute must look like one, or "a<b and c>d" would hold a tag.
HTML_TAG = (
    rf"(?ai)</?(?P<name>{'|'.join(BLOCK_TAGS + _INLINE_TAGS)})"
    r"(?:\s+(?:[\w:-]+\s*=|(?:async|checked|controls|defer|disabled|hidden|nowrap|selected)\b)[^<]*"
    r"|\s*/?)>|<!--[^<]*-->|<!doctype\s[^<]*>"
)
# Text that was escaped twice has "&amp;quot;".
ENTITY = r"&(?:amp;)*(#[0-9]{1,8};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)"

_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069"
_PLAIN_CHARACTERS = str.maketrans(_LIGATURES | dict.fromkeys(_INVISIBLE + "\ufeff"))
# A joiner means something only in an emoji, and in scripts from Arabic on.
_IDLE_JOINERS = "(?<![\u0600-\u1dff\u200c\u200d\u2190-\U0010ffff])[\u200c\u200d]+"
_LINE_END_HYPHEN = r"(?<=\S)[-\u2010\u00ad][ \t]*[\n\r\x85\u2028][\s>]*"


def fold(word: str) -> str:
    """Return a word without entities, ligatures, invisible characters or a break at a line's end.

    A long s becomes s, and other whitespace one space. A word of which nothing would be left is
    returned as it is.
    """
    plain = plain_characters(word if word.isprintable() else re.sub(_LINE_END_HYPHEN, "", word))
    return " ".join(plain.replace("´", "'").replace("ſ", "s").split()) or word


def is_html_tag(word: str) -> bool:
    """Return whether a word is one known HTML tag, as written or with its brackets escaped."""
    word = plain_characters(word) if word[:1] == "&" else word
    return word[:1] == "<" and re.fullmatch(HTML_TAG, word) is not None


def plain_characters(text: str) -> str:
    """Return a text with entities and ligatures spelled out, and without invisible characters."""
    if "&" in text:
        text = re.sub(ENTITY, _unescaped, text)
    text = text.translate(_PLAIN_CHARACTERS)
    return re.sub(_IDLE_JOINERS, "", text) if "\u200c" in text or "\u200d" in text else text


def _unescaped(entity: re.Match[str]) -> str:
    from html import unescape
    from html.entities import html5

    # `unescape` alone would find "&not" in "&notes;".
    if entity[1][0] == "#" or entity[1] in html5:
        return unescape("&" + entity[1])
    return "&" + entity[1]


_SHORT = 256


def normal_form(form: Literal["NFC", "NFD"], text: str) -> str:
    """`unicodedata.normalize` orders marks by insertion, so long runs of them are sorted first."""
    if len(text) > _SHORT and not unicodedata.is_normalized(form, text):
        parts = text.translate({ord(c): unicodedata.normalize("NFD", c) for c in set(text)})
        runs = groupby(parts, lambda character: unicodedata.combining(character) > 0)
        text = "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
    return unicodedata.normalize(form, text)


# Scripts that put no spaces between words: Thai to Myanmar, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_PIECE = rf"[^\W_{_UNSPACED}]+|\S"
_DASHES = str.maketrans("\u2010\u2011", "--")


def finest_pieces(word: str, ignores_case: bool) -> list[str]:
    """Return a word's runs of letters and digits, and each of its other characters."""
    return re.findall(_PIECE, (word.casefold() if ignores_case else word).translate(_DASHES))
