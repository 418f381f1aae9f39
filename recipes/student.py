"""The English model's first stage, which learns from the treebank and from the teacher's labels."""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import fasttag
from fasttag import Corpus, PerceptronTagger, Template
from fasttag._pipeline.pipeline import Pipeline
from fasttag._training.config import TaggerConfig
from fasttag._training.stages import TrainingRun, train_first_stage
from recipes.copies import (
    Row,
    as_headline,
    as_question,
    respellings,
    with_acronym,
    with_emoji,
    with_old_it,
)
from recipes.ensemble import Ensemble
from recipes.lexicons import english_lexicons, verb_lexicon
from recipes.nltk_style import read_nltk_style
from recipes.pruning import Selection, hurried, pruned

LAYERS = ("upos", "xpos")
FOREIGN = ("X", "FW")  # the label of a sentence in another language

# People's labels count for more than the teacher's.
TREEBANK_REPEATS = 6
NLTK_STYLE_SHARE = 0.7
RESPELLED_SHARE = 0.5

# Tagging is quickest when a row of label scores fills four vectors. The treebank's other 38 pairs
# of tags are one token in 500.
N_LABELS = 64
# Each feature is a row to lay out when the model opens, however few its weights.
N_FEATURES, N_WEIGHTS = 100_000, 950_000
N_PASSES = 14
# Any less, and questions are settled before the conjunctions can show that they lack a verb.
CAUTION = 0.7

# Neighbours are seen by class: one of these commonest words, or else by what its kind shares.
N_COMMON_WORDS = 3000
NEAR, WIDE = (-1, 1), (-2, -1, 1, 2)
CLASS_OFFSETS = {"common": WIDE, "shape": NEAR, "ambiguity": WIDE, "cluster6": WIDE}


def templates(lexicons: Iterable[str]) -> list[Template]:
    spelling = ["word", "lower", "shape", "length", "first_part", "last_part"]
    spelling += [*(f"prefix{n}" for n in range(1, 5)), *(f"suffix{n}" for n in range(1, 6))]
    verb_before, verb_after = ("nearest:verb", -7), ("nearest:verb", 7)
    return [
        Template(),
        *(Template((name, 0)) for name in (*spelling, "ambiguity", *lexicons)),
        *(Template((name, i)) for name, offsets in CLASS_OFFSETS.items() for i in offsets),
        *(Template(("lower", 0), (name, i)) for name in ("lower", "ambiguity") for i in NEAR),
        *(Template(("cluster", i), ("shape", 0)) for i in NEAR),
        Template(("shape", -1), ("shape", 0), ("shape", 1)),
        Template(("casing", 0), ("capitals", 0), ("shape", 0)),
        # No window can see that a clause still lacks its verb: "Where does the bus stop?"
        Template(verb_before, ("inflection", 0), verb_after),
        Template(verb_before, ("ambiguity", -1), ("inflection", 0), ("ambiguity", 1)),
    ]


def train_student(train: Path, dev: Path, labelled: Sequence[list[Row]]) -> PerceptronTagger:
    rng = random.Random(0)
    corpus, held_out = (fasttag.read_corpus(path, layers=LAYERS) for path in (train, dev))
    sentences = [*_treebank_copies(train, corpus, rng), *_labelled_copies(labelled, rng)]
    labels = common_labels(corpus, {row[1:] for rows in sentences for row in rows})
    lexicons, rows = english_lexicons(), [*chain(*_rows(corpus), *labelled)]
    tagger = PerceptronTagger(
        layers=LAYERS,
        templates=templates(lexicons),
        lexicons=lexicons | {"verb": verb_lexicon(rows), "common": _commonest(rows)},
        max_features=N_WEIGHTS,
        margin=2.0,
        dropout=0.22,
    )
    examples = (
        ([word for word, _, _ in rows], [labels[row[1:]] for row in rows]) for rows in sentences
    )
    member = replace(tagger._learner(), max_iter=N_PASSES, tagging_beam=1)
    learner = Selection(Ensemble(member, 2), Ensemble(member, 4, first_seed=10), N_FEATURES)
    run = TrainingRun(examples, zip(held_out.tokens, held_out.labels, strict=True), learner)
    config = TaggerConfig(layers=LAYERS, templates=tagger.templates, lexicons=tagger.lexicons)
    pipeline = pruned(Pipeline(train_first_stage(config, run)), LAYERS[0], N_FEATURES, N_WEIGHTS)
    pipeline = hurried(pipeline, LAYERS[0], candidate_beam=1.75, caution=CAUTION)
    return tagger._adopt(pipeline)


def common_labels(
    corpus: Corpus, used: set[tuple[str, str]]
) -> dict[tuple[str, str], tuple[str, str]]:
    """Return the label to teach for each in use. A rare one yields to its UPOS's commonest."""
    ranked = [label for label, _ in Counter(chain(*corpus.labels)).most_common()]
    ranked += sorted(used.difference(ranked))
    by_upos, by_xpos = ({label[i]: label for label in reversed(ranked)} for i in (0, 1))
    kept = list(dict.fromkeys([FOREIGN, *by_upos.values(), *by_xpos.values(), *ranked]))[:N_LABELS]
    return {label: label if label in kept else by_upos[label[0]] for label in ranked}


def _commonest(rows: Iterable[Row]) -> dict[str, str]:
    counts = Counter(re.sub(r"\d", "0", word.lower()) for word, _, _ in rows)
    return {word: word for word, _ in counts.most_common(N_COMMON_WORDS)}


def _treebank_copies(path: Path, corpus: Corpus, rng: random.Random) -> Iterator[list[Row]]:
    """Copies follow their original, so that ambiguity classes hold them all out together."""
    for rows, nltk_rows in zip(_rows(corpus), read_nltk_style(path), strict=True):
        yield from [rows] * TREEBANK_REPEATS
        yield from respellings(rows, rng)
        if nltk_rows != rows and rng.random() < NLTK_STYLE_SHARE:
            yield nltk_rows


def _labelled_copies(labelled: Sequence[list[Row]], rng: random.Random) -> Iterator[list[Row]]:
    for rows in labelled:
        copy = next(respellings(rows, rng), rows) if rng.random() < RESPELLED_SHARE else rows
        yield with_emoji(copy, rng)
        for reworded in (as_headline, as_question, with_acronym, with_old_it):
            if other := reworded(rows, rng):
                yield other


def _rows(corpus: Corpus) -> Iterator[list[Row]]:
    for words, labels in zip(corpus.tokens, corpus.labels, strict=True):
        yield [(word, *label) for word, label in zip(words, labels, strict=True)]
