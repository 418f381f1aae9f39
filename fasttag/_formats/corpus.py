"""Read tagged sentences from files of any supported format."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fasttag._formats.atomic import StrPath
from fasttag._formats.columns import read_columns
from fasttag._formats.conllu import COLUMNS, read_conllu
from fasttag._formats.sentence import NO_TAG, NOUN_PHRASES, Sentence
from fasttag._formats.text_files import FormatError, OnError, display_name
from fasttag._formats.wordtag import read_wordtag

DEFAULT_LAYERS = {"conllu": "upos", "columns": "tag", "wordtag": "tag"}
"""For each format, the layer read when none is named."""


class Corpus:
    """Tagged sentences, as `read_corpus` returns them.

    `tokens` and `labels` are the `X` and `y` of a tagger's `fit` and `score`. `skipped` has a
    message for each bad sentence that was left out.
    """

    __module__ = "fasttag"

    def __init__(
        self, sentences: list[Sentence], layers: str | tuple[str, ...], skipped: list[str]
    ) -> None:
        self._sentences = sentences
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
    format: str = "conllu",
    layers: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    skip_bad: bool = False,
) -> Corpus:
    """Read one file of tagged sentences, or several in order; a name ending in .gz is gzip.

    `format` is "conllu", "columns" (CoNLL-2000 and 2003) or "wordtag". `layers` is one name, for
    string labels, or several, for tuples; the default is "upos" in CoNLL-U and otherwise the last
    column. A bad row is a `ValueError` with its file and line, unless `skip_bad` leaves its
    sentence out.
    """
    if format not in DEFAULT_LAYERS:
        raise ValueError(f"format must be one of {', '.join(DEFAULT_LAYERS)}, not {format!r}")
    layers = DEFAULT_LAYERS[format] if layers is None else layers
    layers = layers if isinstance(layers, str) else tuple(layers)
    errors: list[FormatError] = []
    sentences = stream_sentences(
        [paths] if isinstance(paths, str | os.PathLike) else paths,
        format,
        (layers,) if isinstance(layers, str) else layers,
        encoding=encoding,
        on_error=errors.append if skip_bad else None,
    )
    return Corpus(list(sentences), layers, [str(error) for error in errors])


def stream_sentences(
    paths: Iterable[StrPath],
    format: str,
    layers: Sequence[str],
    *,
    encoding: str,
    on_error: OnError,
) -> Iterator[Sentence]:
    """The sentences of files that must each have these layers."""
    if not layers or len(set(layers)) < len(layers):
        raise ValueError(f"layers must be one or more different names, not {layers!r}")
    read = {"conllu": _read_treebank, "columns": read_columns, "wordtag": read_wordtag}[format]
    for path in paths:
        yield from read(path, layers, encoding=encoding, on_error=on_error)


def _read_treebank(
    path: StrPath, layers: Sequence[str], *, encoding: str, on_error: OnError
) -> Iterator[Sentence]:
    blank, is_empty = list(layers), True
    for sentence in read_conllu(path, encoding=encoding, on_error=on_error):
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
