"""The leaves of Penn Treebank trees: `(S (NP (NNS Dogs)) (VP (VBP bark)))`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from fasttag._formats.atomic import StrPath
from fasttag._formats.sentence import Sentence
from fasttag._formats.text_files import FormatError, OnError, read_lines

_ITEM = re.compile(r"[()]|[^\s()]+")
_TRACE = "-NONE-"
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


def read_trees(
    path: StrPath, layers: Sequence[str], *, encoding: str, on_error: OnError
) -> Iterator[Sentence]:
    """Yield each tree's leaves. Errors are never skipped: a lost bracket spoils all later trees."""
    if len(layers) > 1:
        raise ValueError(f"a file of trees has one layer of tags, not {', '.join(layers)}")
    words: list[str] = []
    tags: list[str] = []
    texts: list[str] = []  # since the last bracket
    depth = first_line = 0
    for number, line in read_lines(path, encoding):
        if not depth and line.startswith(("*x*", "#")):
            continue
        for item in _ITEM.findall(line):
            if not depth and item != "(":
                problem = f"expected a tree's first bracket, not {item!r:.40}"
                raise FormatError(path, number, problem)
            if item not in "()":
                texts.append(item)
                continue
            if len(texts) > (1 if item == "(" else 2):
                raise FormatError(path, number, f"expected (TAG word), not {' '.join(texts)!r:.40}")
            if len(texts) == 2 and texts[0] != _TRACE:
                tags.append(texts[0])
                word = texts[1].replace("\\/", "/").replace("\\*", "*")
                words.append(_BRACKETS.get(word, word))
            first_line = first_line if depth else number
            depth, texts = depth + (1 if item == "(" else -1), []
            if not depth and words:
                yield Sentence(words, dict.fromkeys(layers, tags))
                words, tags = [], []
    if depth:
        raise FormatError(path, first_line, "the tree that starts here is never closed")
