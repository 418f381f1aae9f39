"""Check a user's texts, and gather them into lists that are worth one call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

_LIST_CHARACTERS = 1 << 17
_TEXT_CHARACTERS = 32  # what a text costs beside its length, so that empty ones fill a list too


def text_lists(texts: Iterable[str]) -> Iterator[list[str]]:
    """Refuse what is not texts at once. An error among them comes after the texts before it."""
    require_texts(texts)
    return _gathered(texts)


def require_texts(texts: object) -> None:
    """Refuse what would give anything but its texts: a table gives its columns, and a dict keys."""
    kind = type(texts).__name__
    if isinstance(texts, str):
        raise TypeError("expected many texts, not one string: use tag_text() for one")
    if hasattr(type(texts), "columns") or isinstance(texts, Mapping):
        raise TypeError(f"expected texts, not a {kind}: give one of its columns, or its values")
    if isinstance(texts, bytes) or not isinstance(texts, Iterable):
        raise TypeError(f"expected an iterable of texts, not {kind}")


def not_a_text(value: object, index: int) -> TypeError:
    return TypeError(f"text {index}: expected a str, not {type(value).__name__} ({value!r:.40})")


def _gathered(texts: Iterable[str]) -> Iterator[list[str]]:
    gathered: list[str] = []
    size = 0
    try:
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise not_a_text(text, index)
            gathered.append(str.__str__(text))
            if (size := size + len(text) + _TEXT_CHARACTERS) >= _LIST_CHARACTERS:
                yield gathered
                gathered, size = [], 0
    except Exception:
        if gathered:
            yield gathered
        raise
    if gathered:
        yield gathered
