"""Make whole spaCy documents: tokens, sentences, tags, lemmas, features and noun phrases."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, SENT_START
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from fasttag._formats.sentence import NOUN_PHRASES
from fasttag._taggers.interface import AnyTagger
from fasttag._text.spans import find_spans
from fasttag.integrations._spacy_docs import Annotator
from fasttag.integrations._spacy_tokens import spacy_tokens

CHUNKS = "fasttag_noun_chunks"
"""The key in `Doc.user_data` of the phrases' offsets, which no merging of tokens changes."""


class DocMaker:
    def __init__(self, tagger: AnyTagger, vocab: Vocab) -> None:
        self.annotator = Annotator(tagger, vocab, derived=("feats", "lemma"))

    def __call__(self, text: str) -> Doc:
        annotator = self.annotator.current()
        words = annotator.pipeline.segment(text)
        texts, spaces, rows = spacy_tokens(words)
        doc = Doc(annotator.vocab, texts, spaces)
        if not texts:
            return doc
        offsets = words.batch.sentence_offsets()
        is_first = np.zeros(words.batch.n_tokens + 1, bool)
        is_first[offsets[1:-1]] = True
        starts: Any = np.where(is_first[rows], 1, -1)
        starts[0] = 1
        doc.from_array([SENT_START], starts.astype(np.uint64))
        annotator.write([doc], words.batch, rows)
        if NOUN_PHRASES in annotator.pipeline.derived_layers:
            spans = find_spans(annotator.pipeline.column(words.batch, NOUN_PHRASES), offsets)
            doc.user_data[CHUNKS] = _apart(words.starts[spans.starts], words.ends[spans.stops - 1])
        return doc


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


def _apart(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> list[tuple[int, int]]:
    """Two phrases may each have a word of one fused token: the first keeps it."""
    pairs = [(-1, -1), *zip(starts.tolist(), ends.tolist(), strict=True)]
    return [pair for before, pair in pairwise(pairs) if pair[0] >= before[1]]
