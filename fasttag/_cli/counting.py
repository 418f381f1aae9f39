"""How far `fasttag tag` has got, on a terminal."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator

from fasttag._cli.passages import Passage

_SECONDS_BETWEEN_UPDATES = 0.25


def counted(passages: Iterable[Passage], n_files: int) -> Iterator[Passage]:
    """On one line of standard error, which is written again and again."""
    start = time.monotonic()
    n_words, next_update, width = 0, start, 0

    def show(files: str, end: str) -> None:
        nonlocal width
        line = f"Tagged {n_words:,} words{files} in {time.monotonic() - start:.0f} s"
        print("\r" + line.ljust(width), end=end, file=sys.stderr, flush=True)
        width = len(line)

    try:
        for passage in passages:
            n_words += passage.words.n_tokens
            if time.monotonic() >= next_update:
                next_update = time.monotonic() + _SECONDS_BETWEEN_UPDATES
                show(f" of {passage.file_number + 1:,}/{n_files:,} files" * (n_files > 1), "")
            yield passage
    finally:
        show("", "\n")
