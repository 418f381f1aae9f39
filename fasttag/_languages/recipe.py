"""One way to train a whole pipeline that suits every treebank, from 6,000 words to millions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fasttag._formats.conllu import read_conllu
from fasttag._formats.sentence import LEMMA, NO_TAG, NOUN_PHRASES, Sentence
from fasttag._pipeline.layer_designs import MAX_TAGS_READ
from fasttag._taggers.course import Course, Reporter, teach
from fasttag._taggers.perceptron import PerceptronTagger

TAG_LAYERS = ("upos", "xpos", "feats")

WORDS_TO_SEE = 3_000_000
# A stage with thousands of XPOS tags scores every one, so a word costs it several times as much.
XPOS_WORDS_TO_SEE = 600_000
MIN_PASSES, MAX_PASSES = 3, 25
# Sentences with rarer labels than so many are left out.
MAX_LABELS = 4000

_WHAT = {"xpos": "XPOS tags", "feats": "features", LEMMA: "lemmas", NOUN_PHRASES: "noun phrases"}


@dataclass
class Survey:
    """What one reading of the training files shows."""

    labels: Counter[tuple[str, ...]] = field(default_factory=Counter)
    n_sentences: int = 0
    n_unmarked_ends: int = 0

    def add(self, sentence: Sentence) -> None:
        self.labels.update(zip(*map(sentence.tags, TAG_LAYERS), strict=True))
        self.n_sentences += 1
        self.n_unmarked_ends += sentence.tags("upos")[-1] != "PUNCT"

    def first_layers(self) -> tuple[str, ...]:
        """Hundreds of XPOS tags would slow every token, so they get a later stage."""
        layers = [layer for layer in TAG_LAYERS if self.has(layer)]
        is_large = len(self.counts(("xpos",))) > MAX_TAGS_READ
        return tuple(layer for layer in layers if not (layer == "xpos" and is_large))

    def passes(self, n_words_to_see: int) -> int:
        return min(max(n_words_to_see // self.labels.total(), MIN_PASSES), MAX_PASSES)

    def has(self, layer: str) -> bool:
        return bool(self.counts((layer,)).keys() - {(NO_TAG,)})

    def counts(self, layers: Sequence[str]) -> Counter[tuple[str, ...]]:
        counts: Counter[tuple[str, ...]] = Counter()
        for label, count in self.labels.items():
            counts[tuple(label[TAG_LAYERS.index(layer)] for layer in layers)] += count
        return counts


def train_pipeline(
    train: Sequence[Path], dev: Sequence[Path], reporter: Reporter
) -> tuple[PerceptronTagger, list[str]]:
    """With notes on what the treebank cannot teach."""
    reporter.begin("Reading the treebank")
    survey = Survey()
    for sentence in sentences_of(train):
        survey.add(sentence)
    first = survey.first_layers()
    later = ["xpos"] * (survey.has("xpos") and "xpos" not in first) + [LEMMA, NOUN_PHRASES]
    common = dict(survey.counts(first).most_common(MAX_LABELS))

    reporter.begin(f"Learning {', '.join(first)} from {survey.labels.total():,} words")
    layers = first if len(first) > 1 else first[0]
    tagger = PerceptronTagger(layers=layers, max_iter=survey.passes(WORDS_TO_SEE), patience=5)
    passes = {"xpos": survey.passes(XPOS_WORDS_TO_SEE)}
    teach(
        tagger,
        Course(first=layers, later=later, later_passes=passes, has_segmenter=True),
        (s for s in sentences_of(train) if all(label in common for label in s.labels(first))),
        list(sentences_of(dev)) or None,
        reporter,
    )

    learned = tagger.layers_ + tagger.derived_layers_
    notes = [
        f"The treebank gives no {what}" for layer, what in _WHAT.items() if layer not in learned
    ]
    if survey.n_unmarked_ends > survey.n_sentences / 2:
        notes.append("Most of its sentences end with no mark, so their ends are largely guesses")
    if not dev:
        notes.append("It has no dev set, so confidence is not calibrated")
    return tagger, notes


def sentences_of(paths: Sequence[Path]) -> Iterator[Sentence]:
    return (sentence for path in paths for sentence in read_conllu(path))
