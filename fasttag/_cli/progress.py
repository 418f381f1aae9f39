"""Show how far a subcommand has got through its input, on a terminal."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator

from fasttag._files.outputs import STANDARD_OUTPUT
from fasttag._files.passages import Passage
from fasttag._files.reading import Input
from fasttag._formats.text_files import STANDARD_INPUT

_SECONDS_BEFORE_SHOWING = 0.5
_SECONDS_BETWEEN_UPDATES = 0.25


def with_progress(
    source: Input, output: str | None, passages: Iterator[Passage]
) -> Iterator[Passage]:
    """Yield the passages unchanged, and show a running count on standard error if that is slow.

    `output` is where results are being written meanwhile, if anywhere.
    """
    shares_terminal = output == STANDARD_OUTPUT and sys.stdout.isatty()
    if shares_terminal or not sys.stderr.isatty() or STANDARD_INPUT in source.paths:
        yield from passages
        return
    start, n_files = time.monotonic(), len(source.files)
    n_words, next_update, width = 0, start + _SECONDS_BEFORE_SHOWING, 0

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
                file_number = passage.file_number + 1
                show(f" of {file_number:,}/{n_files:,} files" if n_files > 1 else "", "")
            yield passage
    finally:
        if width:
            show("", "\n")
