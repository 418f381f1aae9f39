"""`fasttag tag`: the options of `tag_file`, and its progress."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

from fasttag._cli import options
from fasttag._cli.inputs import input_options, with_progress
from fasttag._io.output_formats import OUTPUT_FORMATS
from fasttag._io.outputs import STANDARD_OUTPUT
from fasttag._io.reading import Input
from fasttag._io.tagging import tag_input
from fasttag._models.tag_file import missing_languages, open_for_files


@click.command()
@options.model
@options.any_lang
@options.terms
@input_options
@click.option(
    "--to",
    type=click.Choice(list(OUTPUT_FORMATS)),
    help="[default: as the output file is named; conllu from conllu; otherwise inline]",
)
@options.layers("The layers of tags to write. [default: all in CoNLL-U, otherwise the first]")
@click.option("--spans", metavar="LAYER", help="Write this layer's spans, such as np, one a row.")
@click.option("--confidence", is_flag=True, help="Add each tag's probability (TSV by default).")
@click.option("-o", "--output", metavar="FILE", default=STANDARD_OUTPUT, help="Write to a file.")
@options.jobs
def tag(
    source: Input,
    output: str,
    model: str | None,
    lang: str | None,
    terms: str | None,
    **keywords: Any,
) -> None:
    """Tag FILES or folders, or standard input."""
    opened = open_for_files(model, lang, source, output, terms)
    tag_input(source, output, opened, watch=partial(with_progress, source, output), **keywords)
    for message in missing_languages(opened):
        click.echo(message, err=True)
