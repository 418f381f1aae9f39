"""One sentence a line, as `word/TAG word/TAG`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from fasttag._formats.atomic import StrPath
from fasttag._formats.sentence import Sentence
from fasttag._formats.text_files import FormatError, OnError, read_lines, report

_ITEM = re.compile(r"[^ \t\r\n]+")


def read_wordtag(
    path: StrPath, layers: Sequence[str], *, encoding: str, on_error: OnError
) -> Iterator[Sentence]:
    """The tag follows the last slash, so that `1/2/CD` is the word `1/2`."""
    if len(layers) != 1:
        raise ValueError(f"a word/TAG file has one layer of tags, not {', '.join(layers)}")
    for number, line in read_lines(path, encoding):
        if line.isspace():
            continue
        items = _ITEM.findall(line)
        words, _, tags = zip(*(item.rpartition("/") for item in items), strict=True)
        if all(words) and all(tags):
            yield Sentence(list(words), {layers[0]: tags})
        else:
            bad = next(item for i, item in enumerate(items) if not (words[i] and tags[i]))
            report(FormatError(path, number, f"expected word/TAG, not {bad!r:.40}"), on_error)
