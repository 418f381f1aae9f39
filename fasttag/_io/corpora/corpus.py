"""Read tagged sentences from files of any supported format."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

from fasttag._core.atomic import StrPath
from fasttag._io.corpora.columns import read_columns
from fasttag._io.corpora.conllu import COLUMNS, read_conllu
from fasttag._io.corpora.marked_up import read_trees, read_wordtag
from fasttag._io.corpora.span_exports import TagText
from fasttag._io.corpora.token_lines import read_vertical
from fasttag._io.corpora.token_tables import has_span_records, read_table
from fasttag._io.formats import (
    CORPUS_FORMATS,
    OFFSET_UNITS,
    RECORD_FORMATS,
    TREEBANK_FORMATS,
    corpus_format,
)
from fasttag._io.text_files import FormatError, OnError, Paths, display_name, list_paths
from fasttag._text.batch import are_span_tags
from fasttag._text.corpus_sentence import CorpusSentence
from fasttag._text.layers import NAMES_LAYER, NO_TAG, NOUN_PHRASES, PHRASE_LABELS, UNNAMED_LAYER

_SENTENCES_TO_SAMPLE = 1000
_MAX_COLUMNS = 10

SkipBad = bool | Callable[[Any], None]


class Corpus:
    """Tagged sentences, as `read_corpus` returns them.

    Attributes
    ----------
    tokens, labels : list of list
        The `X` and `y` of a tagger's `fit` and `score`.
    skipped : list of str
        A message for each bad sentence that was left out.
    """

    __module__ = "fasttag"
    _layers: str | tuple[str, ...] | None = None  # in a pickle of the first release

    def __init__(
        self, sentences: list[CorpusSentence], layers: str | tuple[str, ...], skipped: list[str]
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
    paths: Paths,
    *,
    format: str | None = None,
    layers: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    skip_bad: bool = False,
    tagger: Any = None,
    offsets: str | None = None,
) -> Corpus:
    """Read files of tagged sentences into memory.

    Parameters
    ----------
    paths : path or iterable of paths
        The files, read in order. A name that ends in .gz is gzip.
    format : str, optional
        "conllu", "conllx", "columns", "wordtag", "vertical", "trees", "csv", "jsonl", "json" or
        "parquet". By default it follows each file's name, or else its first lines.
    layers : str or sequence of str, optional
        One name gives string labels, and several give tuples. The default is "upos" in CoNLL-U,
        "ner" for spans by character offsets, and otherwise "tag".
    encoding : str, default="utf-8"
        The files' encoding.
    skip_bad : bool, default=False
        Leave out each sentence that has a bad row. Otherwise the first is a `ValueError` that
        names its file and line.
    tagger : tagger, optional
        The model that cuts texts into tokens. Only spans by character offsets need one.
    offsets : {"characters", "utf16", "graphemes"}, optional
        What the offsets of spans count. By default it is the unit under which the most spans of
        the file are whole tokens, and a tie is an error.

    Returns
    -------
    Corpus
        The sentences' `tokens` and `labels`, ready for a tagger's `fit` or `score`.

    Examples
    --------
    >>> import pathlib, tempfile, fasttag
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "tagged.txt")
    ...     _ = path.write_text("Dogs/NOUN bark/VERB")
    ...     corpus = fasttag.read_corpus(path)
    >>> corpus.tokens, corpus.labels
    ([['Dogs', 'bark']], [['NOUN', 'VERB']])
    """
    errors: list[ValueError] = []
    files = CorpusFiles.of(paths, format, encoding, skip_bad and errors.append, offsets)
    layers = files.default_layer if layers is None else layers
    layers = layers if isinstance(layers, str) else tuple(layers)
    names = (layers,) if isinstance(layers, str) else layers
    sentences = list(files.stream(names, None if tagger is None else tagger.tag_text))
    return Corpus(sentences, layers, [str(error) for error in errors])


@dataclass(frozen=True)
class CorpusFiles:
    """Files of tagged sentences, and how to read them. The first file decides the defaults."""

    paths: Sequence[StrPath]
    format: str | None
    encoding: str
    on_error: OnError
    offsets: str | None = None

    @classmethod
    def of(
        cls,
        paths: Paths,
        format: str | None,
        encoding: str,
        skip_bad: SkipBad,
        offsets: str | None = None,
    ) -> CorpusFiles:
        """Check a user's arguments and return the files. `skip_bad=True` warns of each skip."""
        if format not in (*CORPUS_FORMATS, None):
            raise ValueError(f"format must be one of {', '.join(CORPUS_FORMATS)}, not {format!r}")
        if offsets not in (*OFFSET_UNITS, None):
            raise ValueError(f"offsets must be one of {', '.join(OFFSET_UNITS)}, not {offsets!r}")
        paths = list_paths(paths)
        for path in paths:
            if not isinstance(path, str | os.PathLike):
                raise TypeError(f"expected the paths of files, not {path!r:.40}")
        on_error = skip_bad if callable(skip_bad) else _warn if skip_bad else None
        return cls(paths, format, encoding, on_error, offsets)

    def __str__(self) -> str:
        return ", ".join(map(display_name, self.paths)) or "an empty list of files"

    @cached_property
    def first_format(self) -> str:
        return self.format or (corpus_format(self.paths[0], self.encoding) if self.paths else "")

    @property
    def is_treebank(self) -> bool:
        return self.first_format in TREEBANK_FORMATS

    @property
    def can_be_read_twice(self) -> bool:
        return bool(self.paths) and os.path.isfile(self.paths[0])

    @cached_property
    def has_offsets(self) -> bool:
        """True if the files hold raw texts, with spans by character offsets."""
        is_records = self.first_format in (*RECORD_FORMATS, "csv") and self.can_be_read_twice
        return is_records and has_span_records(self.first_format, self.paths[0], self.encoding)

    @property
    def default_layer(self) -> str:
        return "upos" if self.is_treebank else NAMES_LAYER if self.has_offsets else UNNAMED_LAYER

    def stream(
        self, layers: Sequence[str], tag_text: TagText | None = None
    ) -> Iterator[CorpusSentence]:
        """Yield the sentences. Each file must have these layers."""
        if not layers or len(set(layers)) < len(layers):
            raise ValueError(f"layers must be one or more different names, not {layers!r}")
        if self.first_format == "columns" and self.can_be_read_twice:
            for layer in {UNNAMED_LAYER, NAMES_LAYER} & set(layers):
                self._check_last_column(layer)
        return self._stream(layers, tag_text)

    def _stream(self, layers: Sequence[str], tag_text: TagText | None) -> Iterator[CorpusSentence]:
        for path in self.paths:
            format = self.format or corpus_format(path, self.encoding)
            read = reader_of(format, tag_text, self.offsets)
            yield from read(path, layers, encoding=self.encoding, on_error=self.on_error)

    def _check_last_column(self, layer: str) -> None:
        """Refuse a last column that has only a placeholder, or the inner ones of nested spans."""

        def labels(tags: list[str]) -> Counter[str]:
            return Counter(tag[2:] for tag in tags if tag != "O" and tag[1:2] == "-")

        def others() -> Iterator[tuple[str, list[str]]]:
            return ((number, self._sample(number)) for number in map(str, range(2, _MAX_COLUMNS)))

        tags = self._sample(layer)
        if len(set(tags)) <= 1 and not any(map(str.isalnum, "".join(tags[:1]))):
            problem = "no tags"
            fuller = [number for number, found in others() if len(set(found)) > 1]
        elif are_span_tags({*tags, "B-X"}):
            last = labels(tags)
            problem = "fewer spans" if last else "no spans"
            fuller = [
                number
                for number, other in others()
                if (found := labels(other)).keys() - PHRASE_LABELS
                and found.keys() >= last.keys()
                and found.total() > last.total()
            ]
        else:
            return
        if fuller:
            raise ValueError(
                f"{self}: the last column has {problem}, and column {' and '.join(fuller)} has "
                "more: choose a column by its number, with `layers=`"
            )

    def sentences(
        self, layers: Sequence[str], tag_text: TagText | None = None
    ) -> Iterator[CorpusSentence]:
        """Yield the sentences as `stream` does, but raise an error if there are none."""
        sentences = self.stream(layers, tag_text)
        if (first := next(sentences, None)) is None:
            raise ValueError(f"{self} has no sentences")
        yield first
        yield from sentences

    def first_tags(self, layer: str) -> list[str]:
        """Return a layer's tags at the start of the first file, or none if it lacks the layer."""
        return replace(self, paths=self.paths[:1])._sample(layer)

    def _sample(self, layer: str) -> list[str]:
        sentences = replace(self, on_error=lambda error: None)._stream([layer], None)
        try:
            sample = list(islice(sentences, _SENTENCES_TO_SAMPLE))
        except ValueError:  # any other fault is met again when the file is read
            return []
        return [tag for sentence in sample for tag in sentence.tags(layer) if tag != NO_TAG]


def reader_of(
    format: str, tag_text: TagText | None = None, offsets: str | None = None
) -> Callable[..., Iterator[CorpusSentence]]:
    if format in TREEBANK_FORMATS:
        return partial(_read_treebank, is_conllx=format == "conllx")
    readers = {
        "columns": read_columns,
        "wordtag": read_wordtag,
        "vertical": read_vertical,
        "trees": read_trees,
    }
    return readers.get(format) or partial(read_table, format, tag_text=tag_text, offsets=offsets)


def _warn(error: FormatError) -> None:
    warnings.warn(f"left out a bad sentence: {error}", stacklevel=2)


def _read_treebank(
    path: StrPath, layers: Sequence[str], *, encoding: str, on_error: OnError, is_conllx: bool
) -> Iterator[CorpusSentence]:
    """Yield the sentences, and then raise an error if a layer was `_` throughout."""
    blank, is_empty = list(layers), True
    for sentence in read_conllu(path, encoding=encoding, on_error=on_error, is_conllx=is_conllx):
        blank = [layer for layer in blank if set(sentence.tags(layer)) == {NO_TAG}]
        is_empty = False
        yield sentence
    if blank and not is_empty:
        raise ValueError(
            f"{display_name(path)} has no {blank[0]} tags: {_why_blank(blank[0])}. "
            "Choose the layers with `layers=`"
        )


def _why_blank(layer: str) -> str:
    if layer in COLUMNS:
        return f"its {layer.upper()} column is all _"
    if layer == NOUN_PHRASES:
        return "they come from the trees, and its HEAD column is all _"
    known = ", ".join([*COLUMNS, NOUN_PHRASES])
    return f"CoNLL-U has no layer {layer!r} unless MISC has {layer}=TAG; its own are {known}"
