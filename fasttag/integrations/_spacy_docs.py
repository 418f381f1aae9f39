"""Read spaCy's documents and write their tags, as whole arrays."""

from __future__ import annotations

from functools import partial
from itertools import accumulate, chain, pairwise, repeat
from typing import Any

import numpy as np
from spacy.attrs import IDS, POS, TAG
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, MorphAnalysis
from spacy.vocab import Vocab

from fasttag._taggers.interface import AnyTagger, pipeline_of
from fasttag._text.batch import TokenBatch
from fasttag.integrations._spacy_sentences import COLUMNS, split_sentences

COLUMN_IDS = [IDS[name] for name in COLUMNS]
IS_SPACE = COLUMNS.index("IS_SPACE")
NO_VALUE = "_"


class Annotator:
    """A tagger with each label's attributes in one vocabulary. One more label is whitespace."""

    def __init__(self, tagger: AnyTagger, vocab: Vocab) -> None:
        self.tagger, self.vocab = tagger, vocab
        self.pipeline = pipeline_of(tagger)
        layers = self.pipeline.layers
        tag_layer = next(name for name in ("xpos", "upos", layers[0]) if name in layers)
        tags = [str(tag) for tag in self._tags_by_label(tag_layer)]
        self.tags = tuple(sorted(set(tags)))
        self.attributes, self.columns = ["tag"], [TAG]
        # These strings must outlive any `memory_zone` that the first call happens to be in.
        add_string = partial(vocab.strings.add, allow_transient=False)  # type: ignore[call-arg]
        values = [list(map(add_string, (*tags, "_SP")))]

        upos = self._tags_by_label("upos") if "upos" in layers else tags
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
            self.morphs = [
                MorphAnalysis(vocab, feats) for feats in (*self._tags_by_label("feats"), "")
            ]

    def annotate(self, docs: list[Doc]) -> None:
        if self.pipeline is not pipeline_of(
            self.tagger
        ):  # trained further, so the labels may differ
            vars(self).update(vars(Annotator(self.tagger, self.vocab)))
        docs = [doc for doc in docs if len(doc)]
        if not docs:
            return
        arrays = [doc.to_array(COLUMN_IDS) for doc in docs]
        sentences = chain.from_iterable(map(split_sentences, arrays, repeat(self.vocab.strings)))
        is_word = np.concatenate(arrays)[:, IS_SPACE] == 0
        labels = np.full(len(is_word), len(self.values) - 1)
        labels[is_word] = self.pipeline.column(TokenBatch(sentences), None).ids

        values, bounds = self.values[labels], accumulate(map(len, docs), initial=0)
        for doc, (start, stop) in zip(docs, pairwise(bounds), strict=True):
            doc.from_array(self.columns, values[start:stop])
            if self.morphs:  # `from_array` would parse each token's features again
                for token, label in zip(doc, labels[start:stop].tolist(), strict=True):
                    token.morph = self.morphs[label]

    def _tags_by_label(self, layer: str) -> list[Any]:
        return self.pipeline.column(TokenBatch(), layer).tags
