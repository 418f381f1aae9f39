"""Tag each document of a file with its own language's model, for `lang="auto"`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from fasttag._batches.batch import Column, TokenBatch
from fasttag._files.passages import Passage, number_sentences
from fasttag._files.reading import Input
from fasttag._languages import catalogue
from fasttag._languages.routing import cut_by_language, find_languages
from fasttag._taggers.interface import Pipeline
from fasttag._threads import ordered_map

Tag = Callable[[Passage, Pipeline], Passage]


class Router:
    """Tags each document with the model of its language.

    `tag` adds the layers to a passage that already has its words.
    """

    def __init__(self, source: Input, english: Pipeline, tag: Tag) -> None:
        self.source, self.english, self.tag_words = source, english, tag
        self.counts: Counter[str] = Counter()

    def tag_all(self, passages: Iterable[Passage], n_threads: int) -> Iterator[Passage]:
        """Tag and number the passages, and count the documents in each language."""
        tagged = ordered_map(self._tag, self._with_languages(passages), n_threads)
        for passage in number_sentences(tagged):
            if (passage.begins_document or self.source.is_interactive) and passage.words.n_tokens:
                self.counts.update(passage.langs)
            yield passage

    def _with_languages(self, passages: Iterable[Passage]) -> Iterator[Passage]:
        """Give all the passages of one long document the language of the first that has words."""
        last_document, langs = None, []
        for passage in passages:
            document = passage.file_number, passage.first_row
            if len(passage.ids) == 1 and not self.source.is_interactive:
                if document != last_document:
                    langs = self._find_languages(passage)
                    last_document = document if passage.words.n_tokens else None
                passage.langs = langs
            yield passage

    def _tag(self, passage: Passage) -> Passage:
        passage.langs = passage.langs or self._find_languages(passage)
        if set(passage.langs) == {"en"}:
            if passage.starts is None:
                self.source.find_words(passage, self.english)
            return self.tag_words(passage, self.english)
        texts, origins, pieces = _texts_of(passage), np.maximum(passage.document_starts, 0), []
        for part in cut_by_language(texts.__getitem__, passage.langs, self.source.line_sentences):
            words = part.words
            lengths = np.diff(words.batch.sentence_offsets()[words.text_offsets])
            shifts = origins[part.texts].repeat(lengths)
            piece = Passage(
                words=words.batch,
                starts=words.starts + shifts,
                ends=words.ends + shifts,
                continues=words.continues.view(np.uint8),
                documents=part.texts.repeat(np.diff(words.text_offsets)),
            )
            pieces.append(self.tag_words(piece, part.pipeline))
        return _merge(pieces, passage)

    def missing_languages(self) -> list[str]:
        """Return a message for each language that was met and is not installed."""
        installed = catalogue.installed_languages() | {"en"}
        return [
            f"{n:,} text{'s' if n > 1 else ''} in {catalogue.describe_missing(lang)}"
            for lang, n in self.counts.most_common()
            if lang not in installed
        ]

    def _find_languages(self, passage: Passage) -> list[str]:
        self.source.find_words(passage, self.english)
        if not passage.words.has_foreign:
            return ["en"] * len(passage.ids)
        offsets = np.searchsorted(passage.documents, np.arange(len(passage.ids) + 1))
        return find_languages(passage.words, offsets, _texts_of(passage).__getitem__)


def _texts_of(passage: Passage) -> list[str]:
    assert passage.text is not None
    edges = [0, *passage.document_starts[1:], None]
    return [passage.text[start:end] for start, end in pairwise(edges)]


def _merge(pieces: list[Passage], passage: Passage) -> Passage:
    """Give the passage the words and tags of its languages' pieces, in the documents' order."""
    documents = np.concatenate([piece.documents for piece in pieces])
    lengths = np.concatenate([np.diff(piece.words.sentence_offsets()) for piece in pieces])
    sentences = [sentence for piece in pieces for sentence in piece.words.to_lists()]
    passage.words = TokenBatch(sentences[i] for i in documents.argsort(kind="stable").tolist())
    order = documents.repeat(lengths).argsort(kind="stable")
    for name in ("starts", "ends", "continues", "confidences"):
        if getattr(pieces[0], name) is not None:
            setattr(passage, name, np.concatenate([getattr(x, name) for x in pieces])[order])
    for name in pieces[0].columns:
        ids = []
        tags: list[str] = []
        for piece in pieces:
            ids.append(piece.columns[name].ids + len(tags))
            tags += piece.columns[name].tags
        passage.columns[name] = Column(np.concatenate(ids)[order], tags)
    passage.find_documents()
    return passage
