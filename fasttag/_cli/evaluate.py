"""`fasttag evaluate`: score a tagger on gold sentences."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from itertools import chain, islice
from typing import Any

import click
import numpy as np

from fasttag._cli import options, reports
from fasttag._cli.models import match_layers, open_word_tagger, require_segmenter
from fasttag._cli.outputs import check_output
from fasttag._cli.scores import Accuracy, Calibration, LayerScores, match_summary
from fasttag._cli.streams import standard_output
from fasttag._formats.corpus import stream_sentences
from fasttag._formats.sentence import LEMMA, NO_TAG, Sentence
from fasttag._taggers.interface import Pipeline, pipeline_of
from fasttag._text.batch import TokenBatch
from fasttag._text.column import Column

_BATCH_SENTENCES = 1000


@click.command()
@click.argument("gold", nargs=-1, required=True, type=options.INPUT_FILE)
@options.model
@options.layers("The layers of tags to score. [default: the model's]")
@options.corpus_format
@click.option("--raw", is_flag=True, help="Start from the raw text, as CoNLL 2018 does.")
@options.as_json
@click.option("--plot", metavar="FILE", help="Draw the confusion matrix and calibration curve.")
@options.encoding
@options.skip_bad
def evaluate(
    gold: tuple[str, ...],
    model: str | None,
    layers: tuple[str, ...] | None,
    format: str,
    raw: bool,
    as_json: bool,
    plot: str | None,
    encoding: str,
    skip_bad: bool,
) -> None:
    """Score a model on GOLD files of tagged sentences."""
    if raw and format != "conllu":
        raise click.UsageError("--raw needs CoNLL-U, which records the text")
    if raw and plot:
        raise click.UsageError("--plot needs gold tokens: leave out --raw")
    if plot:
        if not find_spec("matplotlib"):
            raise click.ClickException("--plot needs matplotlib: pip install matplotlib")
        from fasttag._cli import plots

        plots.picture_format(plot)
        check_output(plot, [*gold, model])

    standard_output()
    pipeline = pipeline_of(open_word_tagger(model))
    matched = match_layers(pipeline, layers, format)
    with options.skipping(skip_bad) as on_error:
        columns = [*matched.values()]
        sentences = stream_sentences(gold, format, columns, encoding=encoding, on_error=on_error)
        if (first := next(sentences, None)) is None:
            raise ValueError(f"{', '.join(gold)} has no sentences")
        sentences = chain([first], sentences)
        if raw:
            report = _score_raw_text(pipeline, matched, sentences)
        else:
            evaluation = _Evaluation(pipeline, matched, calibrates=bool(plot))
            while batch := list(islice(sentences, _BATCH_SENTENCES)):
                evaluation.add(batch)
            report = evaluation.report()
            for column, scores in evaluation.layers.items():
                if scores.foreign_share() > 0.5:
                    problem = f"most gold tags are not among the model's {column} tags"
                    click.echo(f"Warning: {problem}: choose a layer with --layers", err=True)

    if plot:
        plots.draw(plot, evaluation.layers, evaluation.calibrations)
    if as_json:
        click.echo(json.dumps(report, indent=2))
    elif raw:
        reports.print_raw_report(report)
    else:
        reports.print_report(report)


class _Evaluation:
    """Scores on gold tokens, by the name that each layer has in the gold files."""

    def __init__(self, pipeline: Pipeline, matched: Mapping[str, str], *, calibrates: bool) -> None:
        self._pipeline, self._matched = pipeline, matched
        self._overall = Accuracy()
        self.layers = {name: LayerScores(pipeline.tag_set(own)) for own, name in matched.items()}
        self.calibrations = {name: Calibration() for name in self.layers if calibrates}

    def add(self, sentences: list[Sentence]) -> None:
        batch = TokenBatch(sentence.words for sentence in sentences)
        offsets = batch.sentence_offsets()
        words = Column.of(word for sentence in sentences for word in sentence.words)
        is_unknown = ~np.array(list(map(self._pipeline.knows, words.tags)))[words.ids]
        all_right = np.ones(batch.n_tokens, bool)
        for layer, name in self._matched.items():
            predicted = [str(tag) for tag in self._pipeline.column(batch, layer).to_list()]
            gold = [tag for sentence in sentences for tag in sentence.tags(name)]
            if name == LEMMA:  # where the treebank gives none, any is right
                gold = [p if g == NO_TAG else g for g, p in zip(gold, predicted, strict=True)]
            is_right = self.layers[name].add(gold, predicted, is_unknown, offsets)
            all_right &= is_right
            if self.calibrations:
                self.calibrations[name].add(self._pipeline.confidences(batch, [layer]), is_right)
        self._overall.add(all_right, is_unknown, offsets)

    def report(self) -> dict[str, Any]:
        layers = {column: scores.summary() for column, scores in self.layers.items()}
        for column, calibration in self.calibrations.items():
            layers[column]["calibration_error"] = calibration.error()
        return {
            "sentences": self._overall.n_sentences,
            "tokens": self._overall.n_tokens,
            "unknown_tokens": self._overall.n_unknown,
            **self._overall.summary(),
            "layers": layers,
        }


def _score_raw_text(
    pipeline: Pipeline, matched: Mapping[str, str], sentences: Iterator[Sentence]
) -> dict[str, Any]:
    from fasttag._pipeline.raw_scores import Matches, score_raw

    def tag(words: TokenBatch) -> dict[str, list[str]]:
        return {name: pipeline.column(words, own).to_list() for own, name in matched.items()}

    def summary(matches: Matches) -> dict[str, Any]:
        return match_summary(matches.n_right, matches.n_predicted, matches.n_gold)

    require_segmenter(pipeline, "leave out --raw")
    scores = score_raw(sentences, pipeline.require_segmenter(), tag)
    return {
        "tokens": summary(scores.tokens),
        "sentences": summary(scores.sentences),
        "words": summary(scores.words),
        "layers": {column: summary(matches) for column, matches in scores.layers.items()},
    }
