"""Cut an endless stream of text into pieces that can be segmented one by one, in any order.

A segmenter's decisions see only two chunks to each side. So a sentence boundary is a safe place
to cut if the text near it comes out the same in two halves as it does whole.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from fasttag._text.segmenter import Segmenter

PIECE_SIZE = 1 << 18  # code points, about
MAX_SENTENCE_SIZE = 1 << 23  # code points; a longer sentence is ended at whitespace

_WINDOW = 2048
_CONTEXT = 256  # code points that hold two ordinary chunks, and all that features see of a long one
_LAST_LINE = re.compile(r".*[\n\r\x85\u2028\u2029]", re.DOTALL)
_LAST_PARAGRAPH = re.compile(r".*\n[^\S\n]*\n", re.DOTALL)
_LAST_SPACE = re.compile(r".*\s", re.DOTALL)


def pieces(
    blocks: Iterable[str],
    segmenter: Segmenter,
    *,
    line_sentences: bool = False,
    size: int = PIECE_SIZE,
) -> Iterator[str]:
    """Regroup blocks, which may end anywhere, into pieces that end between sentences.

    The pieces add up to the text. A cut is sought whenever `size` code points are waiting.
    """
    waiting: list[str] = []
    n_waiting, n_wanted = 0, size
    for block in blocks:
        waiting.append(block)
        n_waiting += len(block)
        if n_waiting < n_wanted:
            continue
        text = "".join(waiting)
        cut = _end_of(_LAST_LINE, text) if line_sentences else _last_safe_cut(text, segmenter)
        if not cut and n_waiting >= MAX_SENTENCE_SIZE:
            cut = _end_of(_LAST_SPACE, text) or n_waiting
        if cut:
            yield text[:cut]
        waiting = [text[cut:]]
        n_waiting -= cut
        # Waiting ever longer after a vain search keeps the time linear.
        n_wanted = size if cut or n_waiting < _WINDOW else min(2 * n_waiting, MAX_SENTENCE_SIZE)
    if text := "".join(waiting):
        yield text


def _last_safe_cut(text: str, segmenter: Segmenter) -> int:
    """Returns 0 if there is none."""
    for end in range(len(text), 0, 2 * _CONTEXT - _WINDOW):
        start = max(end - _WINDOW, 0)
        window = text[start:end]
        if cut := _end_of(_LAST_PARAGRAPH, window) or _safe_cut(window, segmenter):
            return start + cut
    return 0


def _safe_cut(window: str, segmenter: Segmenter) -> int:
    whole = _sentences(window, segmenter)
    for cut, *_ in reversed([sentence[0] for sentence in whole]):
        if _has_context(window[:cut]) and _has_context(window[cut:]):
            halves = _sentences(window[:cut], segmenter) + _sentences(window[cut:], segmenter, cut)
            if halves == whole:
                return cut
    return 0


def _has_context(text: str) -> bool:
    """Whether the window's edge, which may be inside a chunk, is too far away to matter."""
    chunks = text.split(maxsplit=5)
    return len(chunks) > 5 or sum(map(len, chunks)) >= _CONTEXT


def _sentences(
    text: str, segmenter: Segmenter, offset: int = 0
) -> list[list[tuple[int, int, bool]]]:
    segmented = segmenter.segment(text)
    starts, ends = (segmented.starts + offset).tolist(), (segmented.ends + offset).tolist()
    words = list(zip(starts, ends, segmented.continues.tolist(), strict=True))
    offsets = segmented.batch.sentence_offsets().tolist()
    return [words[start:end] for start, end in pairwise(offsets)]


def _end_of(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0
