"""Read spaCy's documents and write their tags, as whole arrays."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IS_PUNCT, IS_SPACE, ORTH, POS, SENT_START, SPACY, TAG
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.strings import get_string_id
from spacy.tokens import Doc, MorphAnalysis
from spacy.vocab import Vocab

from fasttag._tagging.trainable import TrainableTagger

COLUMNS = [ORTH, SENT_START, IS_SPACE, IS_PUNCT, SPACY]
FULL_STOPS = np.array(list(map(get_string_id, ".!?。！？؟।")), np.uint64)
NO_VALUE = "_"


class Annotator:
    """A tagger with each label's attributes in one vocabulary. One more label is whitespace."""

    def __init__(self, tagger: TrainableTagger, vocab: Vocab) -> None:
        self.tagger, self.vocab = tagger, vocab
        self.model = tagger._model
        layers = tagger.layers_
        tag_layer = next(name for name in ("xpos", "upos", layers[0]) if name in layers)
        tags = [str(tag) for tag in tagger._tags(tag_layer)]
        self.tags = tuple(sorted(set(tags)))
        self.attributes, self.columns = ["tag"], [TAG]
        # These strings must outlive any `memory_zone` that the first call happens to be in.
        values = [[vocab.strings.add(tag, allow_transient=False) for tag in (*tags, "_SP")]]

        upos = tagger._tags("upos") if "upos" in layers else tags
        unknown = set(upos) - {*POS_IDS, NO_VALUE}
        if unknown and "upos" in layers:
            raise ValueError(
                f"spaCy's pos_ takes only Universal Dependencies' tags, and this model's upos "
                f"layer has {min(map(str, unknown))!r}: train it with that layer named xpos"
            )
        if not unknown:
            self.attributes.append("pos")
            self.columns.append(POS)
            values.append([POS_IDS.get(tag, 0) for tag in (*upos, "SPACE")])
        self.values = np.array(values, np.uint64).T.copy()

        self.morphs = []
        if "feats" in layers:
            self.attributes.append("morph")
            self.morphs = [MorphAnalysis(vocab, feats) for feats in (*tagger._tags("feats"), "")]

    def annotate(self, docs: list[Doc]) -> None:
        if self.model is not self.tagger._model:  # trained further, so the labels may differ
            vars(self).update(vars(Annotator(self.tagger, self.vocab)))
        docs = [doc for doc in docs if len(doc)]
        if not docs:
            return
        doc_offsets = np.cumsum([0, *map(len, docs)])
        labels = self._labels(np.concatenate([doc.to_array(COLUMNS) for doc in docs]), doc_offsets)
        values, bounds = self.values[labels], doc_offsets.tolist()
        for doc, start, stop in zip(docs, bounds, bounds[1:], strict=False):
            doc.from_array(self.columns, values[start:stop])
            if self.morphs:  # `from_array` would parse each token's features again
                for token, label in zip(doc, labels[start:stop].tolist(), strict=True):
                    token.morph = self.morphs[label]

    def _labels(self, tokens: NDArray[np.uint64], doc_offsets: NDArray[np.int64]) -> NDArray:
        """The tagger never sees whitespace, which no treebank has as a token."""
        orths, given_starts, is_space, is_punct, has_space = tokens.T
        text_of, is_word = self.vocab.strings.__getitem__, is_space == 0

        # Where spaCy knows whether a token starts a sentence, it is 1 or -1.
        is_start = _follows_full_stop(orths, is_punct != 0, has_space != 0)
        for space in np.flatnonzero(is_space).tolist():
            is_start[space] |= text_of(int(orths[space])).count("\n") > 1
        is_start = np.where(given_starts, given_starts == 1, is_start)
        is_start[doc_offsets[:-1]] = True

        words = list(map(text_of, orths[is_word].tolist()))
        bounds = [*(np.cumsum(is_word) - is_word)[is_start].tolist(), len(words)]
        labels = np.full(len(tokens), len(self.values) - 1)
        sentences = map(words.__getitem__, map(slice, bounds, bounds[1:]))
        labels[is_word] = self.tagger._predictor.label_ids(sentences)
        return labels


def _follows_full_stop(
    orths: NDArray[np.uint64], is_punct: NDArray[np.bool_], has_space: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Whether each token is the first after a full stop and the punctuation attached to that."""
    is_stop = (orths == FULL_STOPS[:, None]).any(axis=0)
    is_attached = np.zeros(len(orths), bool)
    is_attached[1:] = is_punct[1:] & ~has_space[:-1]
    anchors = np.maximum.accumulate(np.arange(len(orths)) * (is_stop | ~is_attached))
    follows = np.zeros(len(orths), bool)
    follows[1:] = is_stop[anchors[:-1]] & ~is_attached[1:]
    return follows
