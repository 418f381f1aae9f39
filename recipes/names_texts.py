"""The sentences that the teacher of names marks: those that could hold a name."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import fasttag
from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.batch import TokenBatch
from recipes.names_data import WEB
from recipes.texts import TEXTS, key_of, sentences_of

# The most tokens of each source, the most useful first.
N_TOKENS = {
    WEB: 13_000,
    "treebank": 160_000,
    "news": 150_000,
    "masc": 280_000,
    "fewnerd": 700_000,
    "chat": 80_000,
    "questions": 140_000,
    "state-union": 40_000,
    "imperatives": 30_000,
    "science-medicine": 40_000,
    "technical": 30_000,
    "short-sentences": 20_000,
    "recipes": 15_000,
    "legal": 15_000,
    "wordnet-examples": 15_000,
}
PLAIN_SHARE = 0.1  # of the sentences with no proper noun and no capital after their first word
MAX_LENGTH = 60


def sources(
    base: Pipeline, treebank: Path, names: Path, texts: Path
) -> dict[str, Callable[[], list[list[str]]]]:
    """Return what gives each source's sentences. None is in a dev or test set."""
    train, *scored = (treebank / f"en_ewt-ud-{part}.conllu" for part in ("train", "dev", "test"))
    files = {"treebank": train, "fewnerd": names / "fewnerd.iob2.gz"}

    def sentences(name: str) -> list[list[str]]:
        if name == WEB:  # for its MISC, which people left unmarked
            return fasttag.read_corpus(names / "train" / f"{WEB}.iob2").tokens
        paths = [*scored, *names.glob("dev/*.iob2")]
        held_out = {key_of("".join(s)) for path in paths for s in fasttag.read_corpus(path).tokens}
        if name in files:
            found = fasttag.read_corpus(files[name]).tokens
        else:
            (text,) = (replace(text, n_tokens=10**9) for text in TEXTS if text.name == name)
            found = sentences_of(text, texts, base.require_segmenter(), ())
        distinct = {key_of("".join(words)): words for words in found}
        kept = [s for key, s in distinct.items() if key not in held_out and len(s) <= MAX_LENGTH]
        return list(_telling(kept, base, N_TOKENS[name]))

    return {name: partial(sentences, name) for name in N_TOKENS}


def _telling(sentences: list[list[str]], base: Pipeline, n_tokens: int) -> Iterator[list[str]]:
    rng = random.Random(0)
    rng.shuffle(sentences)
    for words, upos in zip(sentences, tags_in(sentences, base, "upos"), strict=True):
        has_capitals = any(word[0].isupper() and word != "I" for word in words[1:])
        is_telling = has_capitals or "PROPN" in upos or rng.random() < PLAIN_SHARE
        if is_telling and n_tokens > 0 and all(word.split() == [word] for word in words):
            n_tokens -= len(words)
            yield words


def tags_in(sentences: Iterable[list[str]], pipeline: Pipeline, layer: str) -> list[list[str]]:
    column = pipeline.column(batch := TokenBatch(sentences), layer)
    return batch.tag_lists(column.ids, column.tags)
