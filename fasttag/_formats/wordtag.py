"""One sentence a line, as `word/TAG word/TAG`, `word_TAG` or `word/UPOS/XPOS`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from fasttag._formats.atomic import StrPath
from fasttag._formats.layers import LEMMA
from fasttag._formats.positions import LAST, find_positions, look_swapped
from fasttag._formats.sentence import Sentence
from fasttag._formats.text_files import FormatError, OnError, errors_at, read_lines, report

SEPARATORS = "/_|"

_POSITIONS = {"tag": LAST, "upos": 0, "pos": 0, "xpos": 1, "lemma": LAST}
_SAMPLE_LINES = 50
_ITEM = re.compile(r"[^ \t\r\n]+")
_WITH_ID = re.compile(r"[^\t]*\t(?=[^\t]*$)")


def read_wordtag(
    path: StrPath, layers: Sequence[str], *, encoding: str, on_error: OnError
) -> Iterator[Sentence]:
    """Yield a sentence a line. Tags follow the last separators: `1/2/CD` is the word `1/2`."""
    lines = (numbered for numbered in read_lines(path, encoding) if not numbered[1].isspace())
    if not (head := list(islice(lines, _SAMPLE_LINES))):
        return
    # From a table, `fasttag tag` starts each line with an id and a tab.
    has_ids = all(_WITH_ID.match(line.rstrip()) for _, line in head) and any(
        " " in line.strip() or "/" not in line.partition("\t")[0] for _, line in head
    )

    def items_of(line: str) -> list[str]:
        return _ITEM.findall(line.partition("\t")[2] if has_ids else line)

    sample = [item for _, line in head for item in items_of(line)]
    separator = max(SEPARATORS, key=lambda mark: sum(mark in item[1:] for item in sample))
    n_tags = max(len(layers), _count_tags(sample, separator))
    with errors_at(path, head[0][0]):
        positions = find_positions(layers, n_tags, _POSITIONS)
    halves = [item.partition(separator) for item in sample]
    if n_tags == 1 and look_swapped([x[0] for x in halves], [x[2] for x in halves]):
        problem = f"the tags seem to come first: write word{separator}TAG"
        raise FormatError(path, head[0][0], problem)
    for number, line in chain(head, lines):
        items = items_of(line)
        rows = [_split(item, separator, n_tags, positions.get(LEMMA)) for item in items]
        if bad := [items[i] for i, row in enumerate(rows) if len(row) <= n_tags or not all(row)]:
            expected = "word" + f"{separator}TAG" * n_tags
            report(FormatError(path, number, f"expected {expected}, not {bad[0]!r:.40}"), on_error)
        elif rows:
            words, *tags = zip(*rows, strict=True)
            yield Sentence(list(words), {layer: tags[i] for layer, i in positions.items()})


def _count_tags(items: list[str], separator: str) -> int:
    """Return the tags per word. It is 1 unless all have more, the first in capitals."""
    n_tags = min((item[1:].count(separator) for item in items), default=1)
    firsts = [x[1:].split(separator)[1] for x in items if x[1:].count(separator) == n_tags > 1]
    are_tags = all(tag and tag == tag.upper() and not tag.isdecimal() for tag in firsts)
    return n_tags if firsts and are_tags else 1


def _split(item: str, separator: str, n_tags: int, lemma: int | None) -> list[str]:
    """Split an item into its word and tags. A lemma holds as many separators as its word."""
    n_extra = item.count(separator) - n_tags
    if lemma is None or n_tags == 1 or n_extra <= 0 or n_extra % 2:
        return item.rsplit(separator, n_tags)
    parts, size = item.split(separator), n_extra // 2 + 1
    start = size + lemma
    word, lemma_text = separator.join(parts[:size]), separator.join(parts[start : start + size])
    return [word, *parts[size:start], lemma_text, *parts[start + size :]]
