"""Make spaCy's documents, or read those that it made, and write their tags as whole arrays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate, chain, pairwise, repeat
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDS, LEMMA, MORPH, NORM, ORTH, POS, SENT_START, TAG
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, MorphAnalysis
from spacy.util import get_lang_class
from spacy.vocab import Vocab

from fasttag._models.trainable import TrainableTagger
from fasttag._pipeline.pipeline import pipeline_of
from fasttag._text.batch import TagTableCache, TokenBatch
from fasttag._text.layers import NO_TAG, NOUN_PHRASES
from fasttag.integrations._loops import COLUMNS, spacy_tokens, split_sentences
from fasttag.integrations.spacy._spans import (
    TaggedDoc,
    chunk_spans,
    entity_spans,
    keep_chunks,
    span_offsets,
)

COLUMN_IDS = [IDS[name] for name in COLUMNS]
IS_SPACE = COLUMNS.index("IS_SPACE")


class DocWriter:
    """Writes a tagger's first layers, and the later ones in `derived`, into spaCy documents."""

    def __init__(self, tagger: TrainableTagger, vocab: Vocab, derived: Sequence[str] = ()) -> None:
        self.tagger, self.vocab, self.derived = tagger, vocab, derived
        self.pipeline = pipeline = pipeline_of(tagger)
        wanted = [*derived, "xpos"] if derived else []
        later = [layer for layer in wanted if layer in pipeline.derived_layers]
        self.layers = layers = [*pipeline.layers, *later]
        self.tag_layer = next(name for name in ("xpos", "upos", layers[0]) if name in layers)
        self.tags = tuple(sorted(map(str, pipeline.tag_set(self.tag_layer) or ())))
        self.pos_layer: str | None = "upos" if "upos" in layers else self.tag_layer
        if unknown := set(pipeline.tag_set(self.pos_layer) or ()) - {*POS_IDS, NO_TAG}:
            if "upos" in layers:
                raise ValueError(
                    f"spaCy's pos_ takes only Universal Dependencies' tags, and this model's upos "
                    f"layer has {min(map(str, unknown))!r}: train it with that layer named xpos"
                )
            self.pos_layer = None
        optional = {"pos": self.pos_layer, "morph": "feats" in layers, "lemma": "lemma" in layers}
        self.attributes = ["tag", *filter(optional.get, optional)]
        self._tables: dict[int, TagTableCache] = defaultdict(TagTableCache)

    def current(self, vocab: Vocab) -> DocWriter:
        """Return this annotator, rebuilt if the tagger was retrained or the vocabulary differs."""
        if self.pipeline is not pipeline_of(self.tagger) or vocab is not self.vocab:
            vars(self).update(vars(DocWriter(self.tagger, vocab, self.derived)))
        return self

    def annotate(self, docs: list[Doc], *, set_sentences: bool = False) -> None:
        """Tag the documents' own tokens."""
        if not (docs := [doc for doc in docs if len(doc)]):
            return
        self.current(docs[0].vocab)
        arrays = [doc.to_array(COLUMN_IDS) for doc in docs]
        sentences = chain.from_iterable(map(split_sentences, arrays, repeat(self.vocab.strings)))
        is_word = np.concatenate(arrays)[:, IS_SPACE] == 0
        words, rows = TokenBatch(sentences), np.where(is_word, is_word.cumsum() - 1, -1)
        self.write(docs, words, rows, sentence_starts(words, rows, docs) if set_sentences else {})

    def write(
        self, docs: list[Doc], words: TokenBatch, rows: NDArray[Any], known: dict[int, NDArray[Any]]
    ) -> None:
        """Set the documents' tags, and the attributes in `known`.

        `rows[i]` is the index in `words` of token i, or -1 if that token is whitespace.
        """
        # These strings must outlive any `memory_zone` that the first call happens to be in.
        add_string = partial(self.vocab.strings.add, allow_transient=False)  # type: ignore[call-arg]
        look_up = partial(self._look_up, words, rows)
        tags = look_up(TAG, self.tag_layer, lambda tag: add_string(str(tag)), "_SP")
        values = known | {TAG: tags}
        if self.pos_layer:
            values[POS] = look_up(POS, self.pos_layer, lambda tag: POS_IDS.get(tag, 0), "SPACE")
        if "lemma" in self.layers:
            lemmas = self.pipeline.column(words, "lemma").to_list()
            hashes = np.array([*map(self.vocab.strings.add, lemmas), 0], np.uint64)[rows]
            if (is_space := rows < 0).any():
                hashes[is_space] = np.concatenate([doc.to_array("ORTH") for doc in docs])[is_space]
            values[LEMMA] = hashes
        morphs = None
        if "feats" in self.layers:
            morphs = look_up(MORPH, "feats", partial(MorphAnalysis, self.vocab), "").tolist()
        table: Any = np.stack(list(values.values()), axis=1)
        bounds = pairwise(accumulate(map(len, docs), initial=0))
        for doc, (start, stop) in zip(docs, bounds, strict=True):
            doc.from_array(list(values), table[start:stop])
            if morphs:  # `from_array` would look each token's features up again, as text
                for token, morph in zip(doc, morphs[start:stop], strict=True):
                    token.morph = morph

    def _look_up(
        self,
        words: TokenBatch,
        rows: NDArray[Any],
        attribute: int,
        layer: str,
        convert: Callable[[Any], Any],
        space_tag: str,
    ) -> NDArray[Any]:
        """Return an attribute's value for each token, converting each distinct tag only once."""

        def convert_all(tags: list[Any]) -> NDArray[Any]:
            kind = object if attribute == MORPH else np.uint64
            return np.fromiter(map(convert, (*tags, space_tag)), kind)

        column = self.pipeline.column(words, layer)
        table = self._tables[attribute].get(convert_all, column.tags)
        return table[np.append(column.ids, [-1])[rows]]


def sentence_starts(words: TokenBatch, rows: NDArray[Any], docs: list[Doc]) -> dict[int, Any]:
    """Return `SENT_START`: 1 for a token that starts a sentence, and -1 for any other.

    Whitespace at the start of a document joins its first sentence.
    """
    is_first = np.zeros(words.n_tokens + 1, bool)
    is_first[words.sentence_offsets()] = True
    starts = np.where(np.append(is_first[rows] & (rows >= 0), False), 1, -1)
    firsts = list(accumulate(map(len, docs), initial=0))
    word_positions = np.flatnonzero(np.append(rows >= 0, True))
    starts[word_positions[word_positions.searchsorted(firsts)]] = -1
    starts[firsts] = 1
    return {SENT_START: starts[:-1].astype(np.uint64)}


def make_docs(annotator: DocWriter, vocab: Vocab, texts: list[str], with_names: bool) -> list[Doc]:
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
        chunks = span_offsets(words, chunk_spans(pipeline, words.batch), words.text_offsets)
        for doc, text, offsets in zip(docs, texts, chunks, strict=True):
            keep_chunks(doc, text, offsets)
    if with_names and pipeline.entity_layers:
        names = span_offsets(words, entity_spans(pipeline, words.batch), words.text_offsets)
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
