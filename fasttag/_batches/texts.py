"""Check a user's texts, and gather them into lists that are worth one call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

_LIST_CHARACTERS = 1 << 17
_TEXT_CHARACTERS = 32  # what a text costs beside its length, so that empty ones fill a list too


def text_lists(texts: Iterable[str]) -> Iterator[list[str]]:
    """Refuse a bare string at once, and an item that is no string after those before it."""
    if isinstance(texts, str):
        raise TypeError("expected many texts, not one string: use tag_text() for one")
    if isinstance(texts, bytes) or not isinstance(texts, Iterable):
        raise TypeError(f"expected an iterable of texts, not {type(texts).__name__}")
    return _gathered(texts)


def not_a_text(value: object, index: int) -> TypeError:
    return TypeError(f"text {index}: expected a str, not {type(value).__name__} ({value!r:.40})")


def _gathered(texts: Iterable[str]) -> Iterator[list[str]]:
    gathered: list[str] = []
    size = 0
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            if gathered:
                yield gathered
            raise not_a_text(text, index)
        gathered.append(str.__str__(text))
        if (size := size + len(text) + _TEXT_CHARACTERS) >= _LIST_CHARACTERS:
            yield gathered
            gathered, size = [], 0
    if gathered:
        yield gathered
