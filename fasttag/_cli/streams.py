"""Keep the command working when its standard output or error is closed."""

from __future__ import annotations

import io
import os
import sys
from typing import Any


class _BestEffortFile(io.FileIO):
    """A file that ignores failed writes, so that a lost message does not stop the work."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def guard_standard_streams() -> None:
    # A closed stream's number would go to the next file opened, which would then get its output.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    encoding = getattr(sys.stderr, "encoding", "utf-8")
    messages = _BestEffortFile(2, "w", closefd=False)
    sys.stderr = io.TextIOWrapper(messages, encoding, "backslashreplace", write_through=True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for words that the locale lacks
