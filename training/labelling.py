"""The teacher's labels, kept in a cache folder, so that no sentence is labelled twice."""

from __future__ import annotations

import json
import sys
import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from training.copies import Row

CHUNK_SENTENCES = 2000

Words = tuple[str, ...]


def labelled(sentences: Iterable[list[str]], treebank: Path, cache: Path) -> dict[Words, list[Row]]:
    """Trains the teacher and labels the sentences, as far as the cache has not."""
    known = cached_labels(cache)
    missing = sorted(set(map(tuple, sentences)) - known.keys(), key=_scrambled)
    if missing:
        from training.teacher import Teacher, fine_tune

        if not (cache / "teacher" / "tokenizer_config.json").exists():
            fine_tune(treebank, cache / "teacher", ("upos", "xpos"))
        teacher = Teacher.load(cache / "teacher")
        for start in range(0, len(missing), CHUNK_SENTENCES):
            print(f"labelling: {start:,} of {len(missing):,} sentences", file=sys.stderr)
            chunk = missing[start : start + CHUNK_SENTENCES]
            labels = iter(teacher.label(list(map(list, chunk))))
            _store([[words, list(islice(labels, len(words)))] for words in chunk], cache)
        known = cached_labels(cache)
    return known


def cached_labels(cache: Path) -> dict[Words, list[Row]]:
    return {
        tuple(words): [(word, *tags) for word, tags in zip(words, labels, strict=True)]
        for path in sorted(cache.glob("labels/*.json"))
        for words, labels in json.loads(path.read_text())
    }


def _store(chunk: list, cache: Path) -> None:
    """Under its final name only once it is whole."""
    text = json.dumps(chunk)
    path = cache / "labels" / f"{zlib.crc32(text.encode()):08x}.part"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.replace(path.with_suffix(".json"))


def _scrambled(words: Words) -> tuple[int, Words]:
    """So that an unfinished run has some of every text."""
    return zlib.adler32(" ".join(words).encode()) * 2654435761 % 2**32, words
