"""Standard output and error, which whoever started the command may have closed."""

from __future__ import annotations

import io
import os
import sys
from typing import Any


class _Messages(io.FileIO):
    """A stream that ignores failed writes: unread progress is no reason to lose the work."""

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
    messages = _Messages(2, "w", closefd=False)
    sys.stderr = io.TextIOWrapper(messages, encoding, "backslashreplace", write_through=True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for words that the locale lacks
