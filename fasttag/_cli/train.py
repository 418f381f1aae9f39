"""`fasttag train`: the options of `fasttag.train`, as flags."""

from __future__ import annotations

from typing import Any

import click

from fasttag._cli import options
from fasttag._io.outputs import STANDARD_OUTPUT, check_output
from fasttag._models import train as recipe


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.INPUT_FILE)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option(
    "--dev",
    type=options.INPUT_FILE,
    multiple=True,
    help="Held-out sentences, for early stopping and calibration.",
)
@click.option(
    "--algorithm", type=click.Choice(list(recipe.ALGORITHMS)), help="[default: perceptron]"
)
@options.layers(
    "The layers of tags to learn, such as upos,xpos,feats. [default: upos; ner for spans]"
)
@options.corpus_format
@click.option(
    "--init", metavar="MODEL", help="Continue from this model; a language's code names its model."
)
@click.option("--after", metavar="MODEL", help="Add the layers to this model, as later stages.")
@click.option("--lang", metavar="LANG", help="The files' language, whose word lists help lemmas.")
@click.option(
    "--lexicon",
    "lexicons",
    type=options.INPUT_FILE,
    multiple=True,
    help="Lines of a word and its class, to use as features.",
)
@click.option("--order", type=click.IntRange(1, 2), help="How many earlier tags a tag depends on.")
@click.option("--max-iter", type=click.IntRange(1), help="The most passes or iterations.")
@click.option("--l2", type=click.FloatRange(0), help="The L2 penalty (loglinear, crf).")
@click.option("--l1", type=click.FloatRange(0), help="The L1 penalty (loglinear, crf).")
@click.option("--max-features", type=click.IntRange(1), help="Keep only the strongest features.")
@click.option("--bio", is_flag=True, help="Forbid I-X except after B-X or I-X.")
@click.option("--seed", type=click.IntRange(0), help="Seeds the random choices. [default: 0]")
@click.option("--no-segmenter", is_flag=True, help="Do not learn to split raw text.")
@click.option("--no-lemmas", is_flag=True, help="Do not learn lemmas.")
@click.option("--no-noun-phrases", is_flag=True, help="Do not learn noun phrases.")
@options.jobs
@options.offsets
@options.encoding
@options.skip_bad
@options.quiet
def train(files: tuple[str, ...], output: str, skip_bad: bool, **settings: Any) -> None:
    """Train a tagger on FILES of tagged sentences, or of texts with spans."""
    if output == STANDARD_OUTPUT:
        raise click.UsageError("-o needs the name of a file")
    check_output(output, [*files, *settings["dev"], *settings["lexicons"]])
    for stage in ("segmenter", "lemmas", "noun_phrases"):
        settings[stage] = not settings.pop(f"no_{stage}")
    with options.skipping(skip_bad) as on_error:
        tagger = recipe.train(files, skip_bad=on_error or False, **settings)
        tagger.save(output)
        if not settings["quiet"]:
            click.echo(f"Wrote {output}", err=True)
