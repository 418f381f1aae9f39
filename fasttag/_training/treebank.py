"""Make the plan that suits a treebank, from 6,000 words to millions, and run it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from fasttag._formats.layers import LEMMA, NO_TAG, NOUN_PHRASES
from fasttag._formats.sentence import Sentence
from fasttag._stage_training.default_features import MAX_TAGS_READ
from fasttag._taggers.perceptron import PerceptronTagger
from fasttag._training.plan import DESCRIPTIONS, TrainingPlan, one_or_several, train_pipeline
from fasttag._training.progress import TrainingProgress

TAG_LAYERS = ("upos", "xpos", "feats")

# The number of passes is chosen so that training sees about so many words in all.
WORDS_TO_SEE = 3_000_000
# A stage with thousands of XPOS tags scores every one, so a word costs it several times as much.
XPOS_WORDS_TO_SEE = 600_000
MIN_PASSES, MAX_PASSES = 3, 25
# Only the commonest labels are kept: a sentence with any other is left out.
MAX_LABELS = 4000


@dataclass
class TreebankCounts:
    """The counts of labels and sentences in the training files."""

    labels: Counter[tuple[str, ...]] = field(default_factory=Counter)
    n_sentences: int = 0
    n_without_final_mark: int = 0

    def add(self, sentence: Sentence) -> None:
        self.labels.update(zip(*map(sentence.tags, TAG_LAYERS), strict=True))
        self.n_sentences += 1
        self.n_without_final_mark += sentence.tags("upos")[-1] != "PUNCT"

    def first_layers(self) -> tuple[str, ...]:
        """Return the first stage's layers. Hundreds of XPOS tags would slow every token."""
        layers = [layer for layer in TAG_LAYERS if self.has(layer)]
        is_large = len(self.label_counts(("xpos",))) > MAX_TAGS_READ
        return tuple(layer for layer in layers if not (layer == "xpos" and is_large))

    def n_passes(self, n_words_to_see: int) -> int:
        return min(max(n_words_to_see // self.labels.total(), MIN_PASSES), MAX_PASSES)

    def has(self, layer: str) -> bool:
        return bool(self.label_counts((layer,)).keys() - {(NO_TAG,)})

    def label_counts(self, layers: Sequence[str]) -> Counter[tuple[str, ...]]:
        counts: Counter[tuple[str, ...]] = Counter()
        for label, count in self.labels.items():
            counts[tuple(label[TAG_LAYERS.index(layer)] for layer in layers)] += count
        return counts


def train_on_treebank(
    read: Callable[[], Iterable[Sentence]],
    dev: Sequence[Sentence],
    lang: str | None,
    progress: TrainingProgress,
) -> tuple[PerceptronTagger, list[str]]:
    """Return a tagger, and notes on what the treebank cannot teach. `read` is called twice."""
    progress.begin("Reading the treebank")
    counts = TreebankCounts()
    for sentence in read():
        counts.add(sentence)
    first = counts.first_layers()
    later: dict[str, dict[str, int]] = {LEMMA: {}, NOUN_PHRASES: {}}
    if counts.has("xpos") and "xpos" not in first:
        later = {"xpos": {"max_iter": counts.n_passes(XPOS_WORDS_TO_SEE)}} | later
    common = dict(counts.label_counts(first).most_common(MAX_LABELS))

    progress.begin(f"Learning {', '.join(first)} from {counts.labels.total():,} words")
    n_passes = counts.n_passes(WORDS_TO_SEE)
    tagger = PerceptronTagger(layers=one_or_several(first), max_iter=n_passes, patience=5)
    plan = TrainingPlan(first=first, later=later, has_segmenter=True, lang=lang)
    sentences = (s for s in read() if all(label in common for label in s.labels(first)))
    train_pipeline(tagger, plan, sentences, dev, progress)

    learned = tagger.layers_ + tagger.derived_layers_
    notes = [
        f"The treebank gives no {what}" for x, what in DESCRIPTIONS.items() if x not in learned
    ]
    if counts.n_without_final_mark > counts.n_sentences / 2:
        notes.append("Most of its sentences end with no mark, so their ends are largely guesses")
    if not dev:
        notes.append("It has no dev set, so confidence is not calibrated")
    return tagger, notes
