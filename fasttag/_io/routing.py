"""`lang="auto"`: send each text, or each document of a file, to the model of its language."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice
from tempfile import SpooledTemporaryFile

import numpy as np
from numpy.typing import NDArray

from fasttag._io.passages import Passage, map_passages, merge, number_sentences
from fasttag._io.reading import Input
from fasttag._io.text_files import STANDARD_INPUT
from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.batch import Column, TokenBatch
from fasttag._text.layers import NO_TAG

Parts = list[tuple[Pipeline, Passage]]
"""For each language, its model and its texts."""

_MAX_READ_WHOLE = 2000  # characters. A longer text is named by a sample
_MAX_SAMPLED, _MAX_SAMPLED_WORDS = 64, 40
_MAX_HELD_BYTES = 1 << 23  # of a document whose language is not yet known. More waits on disk
_MAX_PIPED_PASSAGES = 16


class _Sample:
    """Sentences from all through a text, which are the same however the text comes in pieces."""

    def __init__(self) -> None:
        self.sentences: list[str] = []
        self.n_met, self.step = 0, 1

    def add(self, words: TokenBatch, sentences: NDArray[np.int64]) -> _Sample:
        first, self.n_met = self.n_met, self.n_met + len(sentences)
        while self.n_met > _MAX_SAMPLED * self.step:
            self.sentences, self.step = self.sentences[::2], 2 * self.step
        offsets = words.sentence_offsets()
        for i in sentences[-first % self.step :: self.step]:
            tokens = range(offsets[i], offsets[i + 1])[:_MAX_SAMPLED_WORDS]
            self.sentences.append(" ".join(words.word(k)[:_MAX_READ_WHOLE] for k in tokens))
        return self

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


class Router:
    """The English model finds the texts that are not English, and a subclass names those."""

    def __init__(self, english: Pipeline) -> None:
        self.english = english
        self.n_documents: Counter[str] = Counter()
        """How many documents of each language `tag_passages` has met."""

    def identify(self, texts: Iterable[str]) -> list[str]:
        """Return the code of each text's language."""
        raise NotImplementedError

    def pipeline_for(self, lang: str) -> Pipeline:
        raise NotImplementedError

    def split(self, texts: TokenBatch, line_sentences: bool) -> tuple[list[str], Parts]:
        """Return each text's language, and the texts cut. Each token of `texts` is a whole text."""
        found = self.english.segment(texts, line_sentences=line_sentences)
        langs = self._languages(found.batch, found.text_offsets, texts.word)
        if set(langs) <= {"en"}:
            return langs, [(self.english, Passage.of_texts(found, np.arange(len(langs))))]
        return langs, self._cut(texts.word, langs, line_sentences)

    def tag_passages(
        self,
        source: Input,
        passages: Iterable[Passage],
        tag: Callable[[Passage, Pipeline], Passage],
        n_threads: int,
    ) -> Iterator[Passage]:
        """Tag and number the passages. `tag` adds the layers to one that has its words."""
        tagged = map_passages(
            partial(self._tag, source, tag), self._with_languages(source, passages), n_threads
        )
        for passage in number_sentences(tagged):
            if (passage.begins_document or source.is_interactive) and passage.words.n_tokens:
                self.n_documents.update(passage.langs)
            yield passage

    def _languages(
        self, words: TokenBatch, text_offsets: NDArray[np.int64], text_at: Callable[[int], str]
    ) -> list[str]:
        """Return each text's language. It is English if the English model finds half of it so."""
        langs = ["en"] * (len(text_offsets) - 1)
        if words.has_foreign:
            sizes = words.foreign_sizes()
            foreign = np.flatnonzero(
                np.diff(np.append(0, sizes.cumsum())[text_offsets]) > 0
            ).tolist()

            def sample_of(i: int) -> str:
                if len(text := text_at(i)) <= _MAX_READ_WHOLE:
                    return text
                start, stop = text_offsets[i : i + 2]
                return _Sample().add(words, start + np.flatnonzero(sizes[start:stop] > 0)).text

            for i, lang in zip(foreign, self.identify(map(sample_of, foreign)), strict=True):
                langs[i] = lang
        return langs

    def _cut(self, text_at: Callable[[int], str], langs: list[str], line_sentences: bool) -> Parts:
        """Cut each language's texts together, with that language's model.

        A layer of the English model that another lacks is blank, so any mixture fits one table.
        """
        numbers, parts = defaultdict(list), []
        for i, lang in enumerate(langs):
            numbers[lang].append(i)
        for lang, places in numbers.items():
            pipeline = self.pipeline_for(lang)
            found = pipeline.segment(
                TokenBatch([map(text_at, places)]), line_sentences=line_sentences
            )
            for layer in self.english.all_layers:
                if layer not in pipeline.all_layers:
                    blank = "O" if self.english.runner.has_spans(layer) else NO_TAG
                    found.batch.columns[layer] = Column(np.zeros(found.batch.n_tokens), [blank])
            parts.append((pipeline, Passage.of_texts(found, np.array(places))))
        return parts

    def _with_languages(self, source: Input, passages: Iterable[Passage]) -> Iterator[Passage]:
        """Give all the passages of one long document the language of the whole."""
        if source.is_interactive:
            yield from passages
            return
        for _, document in groupby(passages, lambda x: (x.file_number, x.first_row)):
            own = iter(document)
            first = list(islice(own, 2))
            if len(first) == 1:
                yield from first
                continue
            # A pipe may never end, so its start must decide.
            n_more = _MAX_PIPED_PASSAGES if first[0].path == STANDARD_INPUT else None
            lang = yield from self._with_one_language(source, chain(first, islice(own, n_more)))
            yield from (replace(passage, langs=[lang]) for passage in own)

    def _with_one_language(
        self, source: Input, passages: Iterable[Passage]
    ) -> Generator[Passage, None, str]:
        """Read the passages, then yield them with their language, and return that."""
        sample, excess, waiting = _Sample(), 0, []
        with SpooledTemporaryFile(_MAX_HELD_BYTES) as texts:
            for passage in passages:
                words = source.find_words(replace(passage), self.english).words
                sizes = words.foreign_sizes()
                excess += sizes.sum()
                sample.add(words, np.flatnonzero(sizes > 0))
                size = texts.write((passage.text or "").encode("utf-8", "surrogatepass"))
                waiting.append((replace(passage, text=None), size))
            (lang,) = self.identify([sample.text]) if excess > 0 else ["en"]
            texts.seek(0)
            for passage, size in waiting:
                text = texts.read(size).decode("utf-8", "surrogatepass")
                yield replace(passage, text=text, langs=[lang])
        return lang

    def _languages_in(self, passage: Passage) -> list[str]:
        return self._languages(passage.words, passage.document_offsets(), passage.document_text)

    def _tag(
        self, source: Input, tag: Callable[[Passage, Pipeline], Passage], passage: Passage
    ) -> Passage:
        passage.langs = passage.langs or self._languages_in(
            source.find_words(passage, self.english)
        )
        if set(passage.langs) == {"en"}:
            if passage.starts is None:
                source.find_words(passage, self.english)
            return tag(passage, self.english)
        parts = self._cut(passage.document_text, passage.langs, source.line_sentences)
        merge([tag(part, pipeline) for pipeline, part in parts], passage)
        shifts = passage.for_each_word(passage.origins().clip(0))
        assert passage.starts is not None and passage.ends is not None
        return replace(passage, starts=passage.starts + shifts, ends=passage.ends + shifts)
