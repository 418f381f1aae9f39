"""A transformer that learns from the names that people marked, and then marks more text.

A text with its marks is NAME.iob2.gz, in `marked/` of the folder of texts or of the cache.
"""

from __future__ import annotations

import gzip
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from recipes.names_data import WEB, Example, read_names, spans_of, tags_of

# The tokens to learn from in each file. The web text is read again to make up its share.
N_TOKENS = {
    WEB: 24_000,
    "crossner": 80_000,
    "docred": 100_000,
    "redocred": 180_000,
    "gum": 65_000,
    "sec": 12_000,
}
NAMELESS_SHARE = 0.25
LOWER_CASE_SHARE = 0.12
DEPTH, N_EPOCHS = 12, 2


def marked_texts(
    sources: dict[str, Callable[[], list[list[str]]]],
    gold: dict[str, list[Example]],
    texts: Path,
    cache_folder: Path,
) -> dict[str, list[Example]]:
    """Read each source's marked sentences. The teacher marks any that neither folder has."""

    @cache
    def teacher():
        from recipes.teacher import Teacher

        folder = cache_folder / "names-teacher"
        if not (folder / "tokenizer_config.json").exists():
            _train(gold, folder)
        return Teacher.load(folder)

    marked = {}
    for name, sentences_of in sources.items():
        given, cached = (folder / "marked" / f"{name}.iob2.gz" for folder in (texts, cache_folder))
        if not (given.exists() or cached.exists()):
            print(f"Marking the names in {name}", file=sys.stderr)
            sentences = sentences_of()
            _write(sentences, teacher().label(sentences), cached)
        marked[name] = read_names(given if given.exists() else cached)
    return marked


def _train(files: dict[str, list[Example]], folder: Path) -> None:
    from recipes.teacher import fine_tune

    rng, sentences, labels = random.Random(0), [], []
    for source, examples in files.items():
        for words, tags in _sample(examples, N_TOKENS[source], rng):
            # The web text leaves its MISC unmarked.
            may_be_misc = [source == WEB and word[0].isupper() for word in words]
            pairs = zip(tags, may_be_misc, strict=True)
            labels.append([["O", "B-MISC", "I-MISC"] if x and y == "O" else [y] for y, x in pairs])
            is_lowered = rng.random() < LOWER_CASE_SHARE
            sentences.append([word.lower() for word in words] if is_lowered else words)
    fine_tune(sentences, labels, folder, ("ner",), depth=DEPTH, n_epochs=N_EPOCHS)


def _write(sentences: list[list[str]], labels: Iterable[list[str]], path: Path) -> None:
    tags, lines = (tag for (tag,) in labels), []
    for words in sentences:
        own = tags_of(spans_of([*islice(tags, len(words))]), len(words))
        lines += [*(f"{word}\t{tag}\n" for word, tag in zip(words, own, strict=True)), "\n"]
    path.parent.mkdir(exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(gzip.compress("".join(lines).encode()))
    unfinished.replace(path)


def _sample(examples: list[Example], n_tokens: int, rng: random.Random) -> Iterator[Example]:
    while True:
        for words, tags in rng.sample(examples, len(examples)):
            if n_tokens <= 0:
                return
            if set(tags) != {"O"} or rng.random() < NAMELESS_SHARE:
                n_tokens -= len(words)
                yield words, tags
