"""Teach a tagger a whole pipeline from a corpus: its first stage, a segmenter, and later stages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from fasttag._formats.sentence import LEMMA, NO_TAG, NOUN_PHRASES, Sentence
from fasttag._segmenter.segmenter import Segmenter
from fasttag._segmenter.typing_errors import has_errors
from fasttag._taggers.trainable import TrainableTagger
from fasttag._text.column import Layer, layer_names
from fasttag._text.sentences import Example

if TYPE_CHECKING:
    from fasttag._tagging.features.vocabulary import Lexicons

SAMPLE_WORDS = 500_000
"""What follows the first stage learns from no more, so that memory stays bounded."""

_DESCRIPTIONS = {LEMMA: "lemmas", NOUN_PHRASES: "noun phrases"}


class Reporter:
    """Is told how training goes. This one says nothing."""

    def say(self, message: str) -> None:
        pass

    def begin(self, step: str) -> None:
        pass

    def advanced(self, n_done: int, n_in_all: int | None) -> None:
        pass

    def passed(self, n_done: int, n_at_most: int, dev_score: float | None) -> None:
        pass


@dataclass(frozen=True, kw_only=True)
class Course:
    """Layers are named as the corpus names them."""

    first: Layer
    """The first stage's; None leaves that stage as it is."""
    resumed: Layer = None
    """With `resumes`, the model's own names for them, if they are known."""
    resumes: bool = False
    later: Sequence[str] = ()
    """A stage for each, in order. One that the corpus lacks is left out."""
    later_lexicons: Lexicons | None = None
    later_passes: Mapping[str, int] = field(default_factory=dict)
    """By layer, in place of the tagger's `max_iter`."""
    has_segmenter: bool = False


def teach(
    tagger: TrainableTagger,
    course: Course,
    sentences: Iterable[Sentence],
    dev: Sequence[Sentence] | None,
    reporter: Reporter,
) -> None:
    """The sentences are read once."""
    sample: list[Sentence] = []
    if course.first is None:
        if not (sample := list(sentences)):
            raise ValueError("there is nothing to learn from: the files have no sentences")
    else:
        if course.later or course.has_segmenter:
            sentences = _keeping_first(sentences, sample, course.later)
        tagger._train(
            _examples(sentences, course.first),
            _examples(dev, course.first) if dev else None,
            resume=course.resumes,
            layer=course.resumed,
            on_progress=reporter.passed,
        )
    if course.has_segmenter:
        reporter.begin("Training the segmenter")
        segmenter = Segmenter.train(sample, random_state=tagger.random_state)
        tagger._adopt(replace(tagger._current(), segmenter=segmenter))
    for layer in course.later:
        what = _DESCRIPTIONS.get(layer, f"{layer} tags")
        if not (own := having(layer, sample)):
            reporter.say(f"The files give no {what}, so the model has none")
            continue
        reporter.begin(f"Learning {what}")
        own_dev = having(layer, dev or ())
        tagger._train_layer(
            layer,
            _examples(own, layer),
            _examples(own_dev, layer) if own_dev else None,
            lexicons=course.later_lexicons,
            max_iter=course.later_passes.get(layer),
            on_progress=reporter.passed,
        )


def having(layer: str, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """Those that can teach a layer. A sentence with no tree has no phrases, and not none."""
    tagged = [sentence for sentence in sentences if set(sentence.tags(layer)) - {NO_TAG}]
    return tagged if layer in _DESCRIPTIONS or not tagged else sentences


def _examples(sentences: Iterable[Sentence], layers: str | Sequence[str]) -> Iterator[Example]:
    names = layers if isinstance(layers, str) else layer_names(layers)
    return ((sentence.words, sentence.labels(names)) for sentence in sentences)


def _keeping_first(
    sentences: Iterable[Sentence], sample: list[Sentence], layers: Sequence[str]
) -> Iterator[Sentence]:
    n_words = 0
    for sentence in sentences:
        if n_words < SAMPLE_WORDS:
            columns: dict[str, Sequence[str]] = {layer: sentence.tags(layer) for layer in layers}
            if has_errors(sentence):
                columns = {**sentence.columns, **columns}  # typing errors, for the segmenter
            sample.append(replace(sentence, columns=columns))
            n_words += len(sentence.words)
        yield sentence
