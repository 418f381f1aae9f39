"""Read tagged sentences from files of any supported format."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from fasttag._formats.atomic import StrPath
from fasttag._formats.columns import read_columns
from fasttag._formats.conllu import COLUMNS
from fasttag._formats.conllu_plus import read_any_conllu
from fasttag._formats.naming import corpus_format
from fasttag._formats.sentence import NO_TAG, NOUN_PHRASES, Sentence
from fasttag._formats.text_files import FormatError, OnError, display_name
from fasttag._formats.token_tables import read_table
from fasttag._formats.trees import read_trees
from fasttag._formats.vertical import read_vertical
from fasttag._formats.wordtag import read_wordtag

FORMATS = (
    *("conllu", "columns", "wordtag"),
    *("conllx", "vertical", "trees", "csv", "jsonl", "json", "parquet"),
)
TREEBANK_FORMATS = ("conllu", "conllx")


def default_layer(format: str) -> str:
    return "upos" if format in TREEBANK_FORMATS else "tag"


class Corpus:
    """Tagged sentences, as `read_corpus` returns them.

    `tokens` and `labels` are the `X` and `y` of a tagger's `fit` and `score`. `skipped` has a
    message for each bad sentence that was left out.
    """

    __module__ = "fasttag"
    _layers: str | tuple[str, ...] | None = None  # in a pickle of the first release

    def __init__(
        self, sentences: list[Sentence], layers: str | tuple[str, ...], skipped: list[str]
    ) -> None:
        self._sentences, self._layers = sentences, layers
        self.tokens: list[list[str]] = [sentence.words for sentence in sentences]
        self.labels: list[list[Any]] = [sentence.labels(layers) for sentence in sentences]
        self.skipped = skipped

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} sentences, {sum(map(len, self.tokens)):,} tokens>"


def read_corpus(
    paths: StrPath | Iterable[StrPath],
    *,
    format: str | None = None,
    layers: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    skip_bad: bool = False,
) -> Corpus:
    """Read one file of tagged sentences, or several in order; a name ending in .gz is gzip.

    `format` is one of `FORMATS`; by default each file's name tells. `layers` is one name, for
    string labels, or several, for tuples; the default is "upos" in CoNLL-U and otherwise "tag".
    A bad row is a `ValueError` with its file and line, unless `skip_bad` leaves its
    sentence out.
    """
    if format not in (*FORMATS, None):
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if layers is None:
        layers = default_layer(format or corpus_format(paths[0], encoding)) if paths else "tag"
    layers = layers if isinstance(layers, str) else tuple(layers)
    errors: list[FormatError] = []
    sentences = stream_sentences(
        paths,
        format,
        (layers,) if isinstance(layers, str) else layers,
        encoding=encoding,
        on_error=errors.append if skip_bad else None,
    )
    return Corpus(list(sentences), layers, [str(error) for error in errors])


def stream_sentences(
    paths: Iterable[StrPath],
    format: str | None,
    layers: Sequence[str],
    *,
    encoding: str,
    on_error: OnError,
) -> Iterator[Sentence]:
    """The sentences of files that must each have these layers."""
    if not layers or len(set(layers)) < len(layers):
        raise ValueError(f"layers must be one or more different names, not {layers!r}")
    for path in paths:
        read = reader_of(format or corpus_format(path, encoding))
        yield from read(path, layers, encoding=encoding, on_error=on_error)


def reader_of(format: str) -> Callable[..., Iterator[Sentence]]:
    if format in TREEBANK_FORMATS:
        return partial(_read_treebank, is_conllx=format == "conllx")
    readers = {
        "columns": read_columns,
        "wordtag": read_wordtag,
        "vertical": read_vertical,
        "trees": read_trees,
    }
    return readers.get(format) or partial(read_table, format)


def _read_treebank(
    path: StrPath, layers: Sequence[str], *, encoding: str, on_error: OnError, is_conllx: bool
) -> Iterator[Sentence]:
    blank, is_empty = list(layers), True
    for sentence in read_any_conllu(
        path, encoding=encoding, on_error=on_error, is_conllx=is_conllx
    ):
        blank = [layer for layer in blank if set(sentence.tags(layer)) == {NO_TAG}]
        is_empty = False
        yield sentence
    if blank and not is_empty:
        raise ValueError(
            f"{display_name(path)} has no {blank[0]} tags: {_why_blank(blank[0])}. "
            "Choose the layers with --layers (in Python, layers=)"
        )


def _why_blank(layer: str) -> str:
    if layer in COLUMNS:
        return f"its {layer.upper()} column is all _"
    if layer == NOUN_PHRASES:
        return "they come from the trees, and its HEAD column is all _"
    known = ", ".join([*COLUMNS, NOUN_PHRASES])
    return f"CoNLL-U has no layer {layer!r} unless MISC has {layer}=TAG; its own are {known}"
