"""`fasttag evaluate`: score models or predictions on gold sentences, and find errors."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

import click

from fasttag._cli import options, reports
from fasttag._evaluation.evaluate import Evaluation, evaluate_systems
from fasttag._evaluation.scoring import MistakeFilter
from fasttag._files.outputs import check_output, standard_output
from fasttag._formats.corpus import CorpusFiles
from fasttag._formats.naming import named_format
from fasttag._languages.opening import open_word_tagger

_ERRORS_SHOWN = 50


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
@options.layers("The layers of tags to score. [default: the model's that the files have]")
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
    names = [*models, *langs, *predictions]
    n_errors = errors or (_ERRORS_SHOWN if gold_tag or predicted_tag else 0)
    if len(names) > 2:
        raise click.UsageError("give one model or file of predictions, or two to compare")
    if raw and n_errors:
        raise click.UsageError("--errors needs gold tokens: leave out --raw")
    if suspects and (names or raw or plot or n_errors):
        problem = "trains its own models, and takes no other, nor --raw, --plot or --errors"
        raise click.UsageError(f"--suspects {problem}")
    if plot:
        check_output(plot, [*gold, *models])
    standard_output()

    with options.skipping(skip_bad) as on_error:
        files = CorpusFiles(gold, format, encoding, on_error)
        taggers = [open_word_tagger(model) for model in models]
        taggers += [open_word_tagger(None, lang) for lang in langs]
        # With no model to score, the English one cuts the texts of spans into tokens.
        tag_text = open_word_tagger(None).tag_text if files.has_offsets and not taggers else None
        if suspects:
            report = _suspects_report(files, layers or (files.default_layer,), suspects, tag_text)
        else:
            given = [
                CorpusFiles([x], named_format(x) or format, encoding, on_error) for x in predictions
            ]
            wanted = MistakeFilter(n_errors, gold_tag, predicted_tag)
            systems = [*taggers, *given] or [open_word_tagger(None)]
            result = evaluate_systems(
                files, systems, layers, wanted, raw=raw, plot=plot, tag_text=tag_text
            )
            report = _report(result, names, lists_errors=bool(n_errors))
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        reports.print_report(report)


def _report(result: Evaluation, names: list[str], *, lists_errors: bool) -> dict[str, Any]:
    """Return the scores and errors of one system, or those of two systems with their names."""
    systems = []
    for scores in filter(None, (result.baseline, result)):
        report = {key: value for key, value in scores.to_dict().items() if key != "comparison"}
        if lists_errors:
            report["errors"] = list(map(asdict, scores.errors()))
        systems.append(report)
    if len(systems) == 1:
        return systems[0]
    named = [{"name": name, **report} for name, report in zip(names, systems, strict=True)]
    return {"systems": named} | ({"comparison": result.comparison} if result.comparison else {})


def _suspects_report(
    files: CorpusFiles, layers: tuple[str, ...], n: int, tag_text: Any
) -> dict[str, Any]:
    from fasttag._evaluation.suspects import find_suspects

    sentences = list(files.sentences(layers, tag_text))
    return {"suspects": [asdict(x) for layer in layers for x in find_suspects(sentences, layer, n)]}
