"""`fasttag evaluate`: score models or predictions on gold sentences, and find errors."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from itertools import chain
from typing import Any

import click

from fasttag._cli import options, reports
from fasttag._cli.models import match_layers, open_word_tagger, require_segmenter
from fasttag._cli.outputs import check_output
from fasttag._cli.streams import standard_output
from fasttag._evaluation.scores import match_summary
from fasttag._evaluation.scoring import MistakeFilter, Scoring, compare, score_all
from fasttag._evaluation.systems import GivenSystem, ModelSystem, System
from fasttag._formats.corpus import TREEBANK_FORMATS, default_layer, stream_sentences
from fasttag._formats.naming import corpus_format, named_format
from fasttag._formats.sentence import Sentence
from fasttag._formats.text_files import OnError
from fasttag._taggers.interface import pipeline_of
from fasttag._text.batch import TokenBatch

_ERRORS_SHOWN = 50

Report = dict[str, Any]


@dataclass(frozen=True)
class _Files:
    """How to read the gold files, and any of predictions."""

    format: str | None
    encoding: str
    on_error: OnError

    def read(self, paths: Sequence[str], layers: Sequence[str]) -> Iterator[Sentence]:
        options = {"encoding": self.encoding, "on_error": self.on_error}
        sentences = stream_sentences(paths, self.format, layers, **options)  # type: ignore[arg-type]
        if (first := next(sentences, None)) is None:
            raise ValueError(f"{', '.join(paths)} has no sentences")
        return chain([first], sentences)

    def predictions(self, path: str, layers: Sequence[str]) -> GivenSystem:
        files = _Files(named_format(path) or self.format, self.encoding, self.on_error)
        return GivenSystem(files.read([path], layers), layers, path)


@click.command()
@click.argument("gold", nargs=-1, required=True, type=options.INPUT_FILE)
@click.option(
    "-m",
    "--model",
    "models",
    metavar="MODEL",
    multiple=True,
    help="A model; give two to compare them. [default: the bundled English model]",
)
@click.option("--lang", "langs", metavar="LANG", multiple=True, help="An installed language.")
@click.option(
    "--predictions",
    type=options.INPUT_FILE,
    multiple=True,
    help="Score this file's tags, from any tool.",
)
@options.layers("The layers of tags to score. [default: the model's]")
@options.corpus_format
@click.option("--raw", is_flag=True, help="Start from the raw text, as CoNLL 2018 does.")
@click.option("--errors", type=click.IntRange(1), metavar="N", help="List the first N errors.")
@click.option("--gold-tag", metavar="TAG", help="List only errors with this gold tag.")
@click.option("--predicted-tag", metavar="TAG", help="List only errors with this predicted tag.")
@click.option(
    "--suspects",
    type=click.IntRange(1),
    metavar="N",
    help="List the N gold tags that cross-validation most surely contradicts.",
)
@options.as_json
@click.option("--plot", metavar="FILE", help="Draw the confusion matrix and calibration curve.")
@options.encoding
@options.skip_bad
def evaluate(
    gold: tuple[str, ...],
    models: tuple[str, ...],
    langs: tuple[str, ...],
    predictions: tuple[str, ...],
    layers: tuple[str, ...] | None,
    format: str | None,
    raw: bool,
    errors: int | None,
    gold_tag: str | None,
    predicted_tag: str | None,
    suspects: int | None,
    as_json: bool,
    plot: str | None,
    encoding: str,
    skip_bad: bool,
) -> None:
    """Score a model on GOLD files of tagged sentences."""
    kind = format or corpus_format(gold[0], encoding)
    names = [*models, *langs, *predictions]
    wanted = MistakeFilter(
        errors or _ERRORS_SHOWN * bool(gold_tag or predicted_tag), gold_tag, predicted_tag
    )
    _require(len(names) <= 2, "give one model or file of predictions, or two to compare")
    _require(not raw or kind in TREEBANK_FORMATS, "--raw needs CoNLL-U, which records the text")
    _require(not (raw and plot), "--plot needs gold tokens: leave out --raw")
    _require(not (raw and wanted.most), "--errors needs gold tokens: leave out --raw")
    _require(not (plot and (predictions or len(names) > 1)), "--plot draws one model")
    _require(
        not (suspects and (names or raw or plot or wanted.most)),
        "--suspects trains its own models, and takes no other, nor --raw, --plot or --errors",
    )
    draw = _drawing(plot, [*gold, *models]) if plot else None
    standard_output()

    with options.skipping(skip_bad) as on_error:
        files = _Files(format, encoding, on_error)
        if suspects:
            report = _find_suspects(files, gold, layers or (default_layer(kind),), suspects)
        else:
            chosen = [(model, None) for model in models] + [(None, lang) for lang in langs]
            systems, layers = _open(chosen if names else [(None, None)], layers, kind)
            systems += [files.predictions(path, layers) for path in predictions]
            sentences = files.read(gold, layers)
            if raw:
                whole = list(sentences)
                report = _joined(names, [_score_raw(own, layers, whole) for own in systems])
            else:
                scorings = [
                    Scoring(s, layers, wanted=wanted, calibrates=bool(plot)) for s in systems
                ]
                score_all(scorings, sentences)
                report = _joined(names, list(map(_report, scorings)))
                if len(scorings) > 1:
                    report["comparison"] = compare(*scorings)
    if draw:
        draw(scorings[0])
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        reports.print_report(report)


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise click.UsageError(problem)


def _drawing(path: str, inputs: Sequence[str]) -> Callable[[Scoring], None]:
    if not find_spec("matplotlib"):
        raise click.ClickException("--plot needs matplotlib: pip install matplotlib")
    from fasttag._cli import plots

    plots.picture_format(path)
    check_output(path, inputs)
    return lambda scoring: plots.draw(path, scoring.layers, scoring.calibrations)


def _open(
    chosen: Sequence[tuple[str | None, str | None]], layers: tuple[str, ...] | None, format: str
) -> tuple[list[System], tuple[str, ...]]:
    """With the layers to score: by default, those that the models have in common."""
    pipelines = [pipeline_of(open_word_tagger(*own)) for own in chosen]
    matches = [
        {name: own for own, name in match_layers(p, layers, format).items()} for p in pipelines
    ]
    if matches:
        layers = tuple(name for name in matches[0] if name in matches[-1])
        _require(bool(layers), "the models' layers differ: name one that both have, with --layers")
    layers = layers or (default_layer(format),)
    systems = zip(pipelines, matches, strict=True)
    return [ModelSystem(p, {name: own[name] for name in layers}) for p, own in systems], layers


def _report(scoring: Scoring) -> Report:
    for name, scores in scoring.layers.items():
        if scores.foreign_share() > 0.5:
            problem = f"most gold tags are not among the model's {name} tags"
            click.echo(f"Warning: {problem}: choose a layer with --layers", err=True)
    listed = {"errors": list(map(asdict, scoring.mistakes))} if scoring.wanted.most else {}
    return scoring.report() | listed


def _joined(names: Sequence[str], own: Sequence[Report]) -> Report:
    if len(own) == 1:
        return own[0]
    return {"systems": [{"name": name, **report} for name, report in zip(names, own, strict=True)]}


def _find_suspects(files: _Files, gold: Sequence[str], layers: Sequence[str], n: int) -> Report:
    from fasttag._evaluation.suspects import find_suspects

    sentences = list(files.read(gold, layers))
    return {"suspects": [asdict(own) for x in layers for own in find_suspects(sentences, x, n)]}


def _score_raw(system: System, layers: Sequence[str], gold: list[Sentence]) -> Report:
    from fasttag._evaluation.raw_scores import Matches, score_raw, score_sentences

    def summary(matches: Matches) -> dict[str, Any]:
        return match_summary(matches.n_right, matches.n_predicted, matches.n_gold)

    if isinstance(system, ModelSystem):
        pipeline, names = system.pipeline, system.layers

        def tag(words: TokenBatch) -> Mapping[str, list[str]]:
            return {name: pipeline.column(words, own).to_list() for name, own in names.items()}

        require_segmenter(pipeline, "leave out --raw")
        scores = score_raw(gold, pipeline.require_segmenter(), tag)
    else:
        assert isinstance(system, GivenSystem)
        scores = score_sentences(gold, list(system.sentences), layers)
    return {
        "tokens": summary(scores.tokens),
        "sentences": summary(scores.sentences),
        "words": summary(scores.words),
        "layers": {name: summary(matches) for name, matches in scores.layers.items()},
    }
