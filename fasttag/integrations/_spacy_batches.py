"""spaCy gives a tokenizer one text at a time. Ours is twice as fast when it has many."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby, tee
from typing import Any

_BATCH_LENGTH = 1 << 17


def as_text(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"expected the text as one str, not {type(text).__name__}")
    return str.__str__(text)


def batches(items: Iterable[Any], max_items: int) -> Iterator[list[Any]]:
    """Group texts or documents, so that few of them are in memory at once if they are long."""
    batch, length = [], 0
    for item in items:
        batch.append(item)
        length += len(item)
        if len(batch) >= max_items or length >= _BATCH_LENGTH:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def as_docs(nlp: Any, items: Iterable[Any], batch_size: int) -> Iterator[Any]:
    """Tokenize the texts. Other items, and texts over `max_length`, are left to spaCy."""
    for are_texts, run in groupby(items, lambda x: isinstance(x, str) and len(x) <= nlp.max_length):
        if are_texts:
            yield from nlp.tokenizer.pipe(run, batch_size)
        else:
            yield from run


def as_docs_with_contexts(nlp: Any, pairs: Iterable[Any], batch_size: int) -> Iterator[Any]:
    ahead, behind = tee(pairs)
    docs = as_docs(nlp, (text for text, _ in ahead), batch_size)
    return zip(docs, (context for _, context in behind), strict=True)
