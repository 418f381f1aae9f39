"""Make whole spaCy documents: tokens, sentences, tags, lemmas, features and noun phrases."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, SENT_START
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from fasttag._formats.sentence import NOUN_PHRASES
from fasttag._segmenter.segmented import Segmented
from fasttag._taggers.interface import AnyTagger
from fasttag._text.batch import TokenBatch
from fasttag._text.column import Column
from fasttag._text.spans import find_spans
from fasttag.integrations._spacy_docs import Annotator
from fasttag.integrations._spacy_tokens import spacy_tokens

CHUNKS = "fasttag_noun_chunks"
"""The key in `Doc.user_data` of the phrases' offsets, which no merging of tokens changes."""


class DocMaker:
    def __init__(self, tagger: AnyTagger, vocab: Vocab) -> None:
        self.annotator = Annotator(tagger, vocab, derived=("feats", "lemma"))

    def make(self, texts: list[str]) -> list[Doc]:
        annotator = self.annotator.current()
        words = annotator.pipeline.require_segmenter().segment_batch(TokenBatch([texts]))
        spelled, rows = spacy_tokens(words, texts)
        docs = [Doc(annotator.vocab, tokens, spaces) for tokens, spaces in spelled]
        if len(rows):
            starts = {SENT_START: _sentence_starts(words, rows, docs)}
            annotator.write(docs, words.batch, rows, starts)
        if NOUN_PHRASES in annotator.pipeline.derived_layers:
            column = annotator.pipeline.column(words.batch, NOUN_PHRASES)
            for doc, offsets in zip(docs, _phrase_offsets(words, column), strict=True):
                doc.user_data[CHUNKS] = offsets
        return docs


def noun_chunks(doclike: Doc | Span) -> Iterator[tuple[int, int, Any]]:
    doc = doclike.doc
    if CHUNKS not in doc.user_data and len(doc):
        raise ValueError(
            "this document has no noun phrases: its model lacks the layer np, or it was not made "
            "from a text, or it came from a DocBin without store_user_data=True"
        )
    first, stop = (doclike.start, doclike.end) if isinstance(doclike, Span) else (0, len(doc))
    label = doc.vocab.strings.add("NP")
    offsets = doc.to_array([IDX]).ravel().tolist()  # `char_span` would make tokens for each phrase
    for start, end in doc.user_data.get(CHUNKS, ()):
        left, right = bisect_right(offsets, start) - 1, bisect_left(offsets, end)
        if first <= left < right <= stop:
            first = right
            yield left, right, label


def _sentence_starts(words: Segmented, rows: NDArray[Any], docs: list[Doc]) -> NDArray[np.uint64]:
    """1 or -1 for each token. Whitespace that begins a document belongs to its first sentence."""
    offsets = words.batch.sentence_offsets()
    is_first = np.zeros(words.batch.n_tokens + 1, bool)
    is_first[offsets] = True
    is_first[offsets[words.text_offsets]] = False
    starts = np.where(np.append(is_first[rows], False), 1, -1)
    starts[list(accumulate(map(len, docs), initial=0))] = 1
    return starts[:-1].astype(np.uint64)


def _phrase_offsets(words: Segmented, column: Column) -> Iterator[list[tuple[int, int]]]:
    """For each text, where its phrases start and end."""
    offsets = words.batch.sentence_offsets()
    spans = find_spans(column, offsets)
    starts, ends = words.starts[spans.starts].tolist(), words.ends[spans.stops - 1].tolist()
    for first, stop in pairwise(spans.starts.searchsorted(offsets[words.text_offsets]).tolist()):
        yield _apart(starts[first:stop], ends[first:stop])


def _apart(starts: list[int], ends: list[int]) -> list[tuple[int, int]]:
    """Two phrases may each have a word of one fused token: the first keeps it."""
    pairs = [(-1, -1), *zip(starts, ends, strict=True)]
    return [pair for before, pair in pairwise(pairs) if pair[0] >= before[1]]
