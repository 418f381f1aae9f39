"""Make whole spaCy documents: tokens, sentences, tags, lemmas, features and noun phrases."""

from __future__ import annotations

from functools import cache
from typing import Any, cast

from spacy.attrs import NORM, ORTH
from spacy.tokens import Doc
from spacy.util import get_lang_class
from spacy.vocab import Vocab

from fasttag._batches.batch import TokenBatch
from fasttag._formats.layers import NOUN_PHRASES
from fasttag.integrations.spacy._annotator import Annotator, sentence_starts
from fasttag.integrations.spacy._spans import TaggedDoc, keep_chunks, span_offsets
from fasttag.integrations.spacy._tokens import spacy_tokens


def make_docs(annotator: Annotator, vocab: Vocab, texts: list[str], with_names: bool) -> list[Doc]:
    """Return a document for each text. `with_names` also finds names, for the component `ner`."""
    pipeline = annotator.current(vocab).pipeline
    words = pipeline.segment(TokenBatch([texts]))
    first_words = words.batch.sentence_offsets()[words.text_offsets]
    spelled, rows = spacy_tokens(texts, first_words, words.starts, words.ends)
    docs: list[Doc] = [TaggedDoc(vocab, tokens, spaces) for tokens, spaces in spelled]
    if len(rows):
        annotator.write(docs, words.batch, rows, sentence_starts(words.batch, rows, docs))
    for doc, (tokens, spaces) in zip(docs, spelled, strict=True):
        _set_norms(doc, tokens, spaces)
    if NOUN_PHRASES in pipeline.derived_layers:
        chunks = span_offsets(pipeline, words, NOUN_PHRASES)
        for doc, text, offsets in zip(docs, texts, chunks, strict=True):
            keep_chunks(doc, text, offsets)
    if with_names and pipeline.name_layer:
        names = span_offsets(pipeline, words, pipeline.name_layer)
        for doc, offsets in zip(docs, names, strict=True):
            cast(TaggedDoc, doc).name_offsets = offsets
    return docs


def _set_norms(doc: Doc, tokens: list[str], spaces: list[bool]) -> None:
    """Set `norm_` as spaCy's tokenizer does for its exceptions, such as `ca` and `n't`."""
    rules = _norm_rules(doc.lang_ or "xx")
    for stop in [i for i, token in enumerate(tokens, 1) if token in rules]:
        for start in range(max(stop - 3, 0), stop):
            norms = rules[tokens[stop - 1]].get(tuple(tokens[start:stop]))
            if norms and not any(spaces[start : stop - 1]):
                for i, norm in norms:
                    doc[start + i].norm_ = norm
                break


@cache
def _norm_rules(lang: str) -> dict[str, dict[tuple[str, ...], Any]]:
    """Return each exception's (position, norm) pairs, keyed by its last token, then all tokens."""
    rules: dict[str, dict[tuple[str, ...], Any]] = {}
    for pieces in get_lang_class(lang).Defaults.tokenizer_exceptions.values():
        if norms := [(i, piece[NORM]) for i, piece in enumerate(pieces) if NORM in piece]:
            rules.setdefault(pieces[-1][ORTH], {})[tuple(piece[ORTH] for piece in pieces)] = norms
    return rules
