"""The texts with the teacher's labels: a word, its UPOS and XPOS on each line of NAME.tsv.gz."""

from __future__ import annotations

import gzip
import sys
from collections.abc import Container
from itertools import islice
from pathlib import Path

from fasttag._text.segmenter.segmenter import Segmenter
from recipes.copies import Row
from recipes.texts import TEXTS, key_of, sentences_of


def labelled_sentences(
    texts: Path, cache: Path, treebank: Path, segmenter: Segmenter, held_out: Container[str]
) -> list[list[Row]]:
    """Read each text from `labelled/` in `texts` or the cache. The teacher labels any other."""
    sentences = []
    for text in TEXTS:
        given, cached = (folder / "labelled" / f"{text.name}.tsv.gz" for folder in (texts, cache))
        if not (given.exists() or cached.exists()):
            print(f"Labelling {text.name}", file=sys.stderr)
            _label(list(sentences_of(text, texts, segmenter, held_out)), treebank, cache, cached)
        sentences += _read(given if given.exists() else cached)
    return [rows for rows in sentences if key_of("".join(r[0] for r in rows)) not in held_out]


def _read(path: Path) -> list[list[Row]]:
    blocks = gzip.decompress(path.read_bytes()).decode().strip("\n").split("\n\n")
    return [[tuple(map(sys.intern, row.split("\t"))) for row in x.split("\n")] for x in blocks]


def _label(sentences: list[list[str]], treebank: Path, cache: Path, path: Path) -> None:
    from recipes.teacher import Teacher, fine_tune, read_labels

    if not (cache / "teacher" / "tokenizer_config.json").exists():
        layers = "upos", "xpos"
        fine_tune(*read_labels(treebank, layers), cache / "teacher", layers)
    labels = iter(Teacher.load(cache / "teacher").label(sentences))
    blocks = (zip(words, islice(labels, len(words)), strict=True) for words in sentences)
    text = "\n".join("".join("\t".join([w, *tags]) + "\n" for w, tags in rows) for rows in blocks)
    path.parent.mkdir(exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(gzip.compress(text.encode()))
    unfinished.replace(path)
