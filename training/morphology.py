"""The design of the English stage for morphological features.

A word and its tags fix most of them. The nearest subject decides a verb's person and number, and
the nearest auxiliary or verb its form and voice.
"""

from __future__ import annotations

import copy
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.sparse import csr_array, vstack

from fasttag import Template
from fasttag._batches.batch import TokenBatch
from fasttag._linear_chain.features.template_features import TemplateFeatures
from fasttag._linear_chain.features.vocabulary import FIRST_VALUE
from fasttag._linear_chain.model.weight_matrix import WeightMatrix
from fasttag._pipeline.pipeline import Pipeline
from fasttag._sparse.name_index import NameIndex
from fasttag._stage_training.first_stage import TaggerConfig

# The others are one token in 800, and would make every row of scores longer.
N_BUNDLES = 112

# A word or tag is sure of its features if the stage gives it the same ones so often.
SURE_SHARE = 0.995
MIN_USES = 5
SURE, UNSURE = "sure", "unsure"

SUBJECTS = {
    **{word: word for word in ("i", "we", "you", "they", "there")},
    **dict.fromkeys(("he", "she", "it"), "he"),
    **dict.fromkeys(("u", "ya"), "you"),
    **dict.fromkeys(("xpos=NN", "xpos=NNP"), "singular"),
    **dict.fromkeys(("xpos=NNS", "xpos=NNPS", "these", "those"), "plural"),
}
PRONOUNS = {word: kind for word, kind in SUBJECTS.items() if kind not in ("singular", "plural")}
VERBS = {
    word: kind
    for kind, words in {
        "be": "be am is are was were been being 'm 're",
        "'s": "'s s",
        "have": "have has had having 've 'd",
        "get": "get gets got gotten getting",
        "do": "do does did",
        "to": "xpos=TO",
        "modal": "xpos=MD",
        "please": "please",
        "let": "let",
        **{tag: f"xpos={tag}" for tag in ("VB", "VBD", "VBG", "VBN", "VBP", "VBZ")},
    }.items()
    for word in words.split()
}


def feature_design() -> TaggerConfig:
    subject, pronoun = ("nearest:subject", -8), ("nearest:pronoun", -8)
    verb, tag = ("nearest:verb", -8), ("xpos", 0)
    # With none at another offset, a word that its own record settles costs one lookup.
    singles = [(name, 0) for name in ("lower", "xpos", "word", "upos", "shape")]
    singles += [("suffix2", 0), ("suffix3", 0)]
    contexts = [
        [("xpos", -1)],
        [("xpos", 1)],
        [("lower", -1)],
        [("lower", 1)],
        [verb],
        [subject, ("upos", -1)],
        [subject, verb],
        [pronoun, ("upos", -1)],
        [("upos", -1), ("nearest:subject", 3)],
    ]
    return TaggerConfig(
        layers="feats",
        order=1,
        templates=[
            *map(Template, singles),
            *(Template(tag, *context) for context in contexts),
            Template(("lower", 0), subject),
            Template(("lower", 0), ("upos", -1), ("upos", 1)),
        ],
        lexicons={"subject": SUBJECTS, "pronoun": PRONOUNS, "verb": VERBS},
        max_features=200_000,
    )


def common_bundles(labels: list[list[str]]) -> list[list[str]]:
    """A rare bundle of features gives way to the common one that is most like it."""
    ranked = [bundle for bundle, _ in Counter(chain(*labels)).most_common()]
    pairs = {bundle: set(bundle.split("|")) - {"_"} for bundle in ranked}
    nearest = {
        bundle: min(ranked[:N_BUNDLES], key=lambda common: len(pairs[common] ^ pairs[bundle]))
        for bundle in ranked
    }
    return [[nearest[bundle] for bundle in sentence] for sentence in labels]


def with_sure_words(pipeline: Pipeline, sentences: list[list[str]]) -> Pipeline:
    """Add a lexicon whose weights settle the words to which context makes no difference."""
    stage = pipeline.require_tagger("feats", "a lexicon")
    model, features = stage.model, stage.model.features
    vocabulary = copy.deepcopy(features.vocabulary)
    vocabulary.tables[SURE] = NameIndex()
    vocabulary.set_lexicon(SURE, _sure_lexicon(pipeline, sentences))
    bundles = [bundle for bundle in vocabulary.tables[SURE] if bundle not in ("", UNSURE)]
    values = np.array([[FIRST_VALUE + vocabulary.tables[SURE].get(b)] for b in bundles], np.int32)
    grown = TemplateFeatures(
        [*features.templates, Template((SURE, 0))], vocabulary, [*features.values, values]
    )

    # Each bundle is also a part of itself. The right one gains, and all the others lose.
    old, labels = model.weights, model.labels
    sure = np.zeros((len(bundles), len(labels.parts)), np.int32)
    sure[:, -len(labels.wholes) :] = -127
    for row, bundle in zip(sure, bundles, strict=True):
        row[labels.parts_of[labels.index[bundle,]][-1]] = 127
    matrix = csr_array((old.values, old.parts, old.starts))
    matrix = vstack([matrix[: len(features)], csr_array(sure), matrix[len(features) :]], "csr")
    weights = WeightMatrix(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data
    )
    return pipeline.with_stage(
        replace(stage, model=replace(model, features=grown, weights=weights))
    )


def _sure_lexicon(pipeline: Pipeline, sentences: list[list[str]]) -> dict[str, str]:
    """A word's own entry overrules its tag's."""
    rows = pipeline.column(TokenBatch(sentences), ("xpos", "feats")).to_list()
    by_tag, by_word = defaultdict(Counter), defaultdict(Counter)
    for word, (tag, bundle) in zip(chain(*sentences), rows, strict=True):
        by_tag[tag][bundle] += 1
        by_word[word.lower()][tag, bundle] += 1
    usual = {tag: counts.most_common(1)[0][0] for tag, counts in by_tag.items()}
    usual = {tag: b for tag, b in usual.items() if by_tag[tag][b] > 0.9 * by_tag[tag].total()}
    lexicon = {f"xpos={tag}": bundle for tag, bundle in usual.items()}
    for word, counts in by_word.items():
        bundles = Counter(bundle for _, bundle in counts.elements())
        ((bundle, n),) = bundles.most_common(1)
        n_against = sum(k for (tag, value), k in counts.items() if usual.get(tag, value) != value)
        n_by_tag = sum(k for (tag, value), k in counts.items() if usual.get(tag) == value)
        if n_by_tag < n >= max(MIN_USES, SURE_SHARE * counts.total()) and "Verb" not in bundle:
            lexicon[word] = bundle
        elif n_against > (1 - SURE_SHARE) * counts.total():
            lexicon[word] = UNSURE
    return lexicon
