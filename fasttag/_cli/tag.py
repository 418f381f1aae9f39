"""`fasttag tag`: the options of `tag_file`, and its progress."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

from fasttag._cli import options
from fasttag._cli.inputs import input_options
from fasttag._cli.progress import with_progress
from fasttag._files.formats import OUTPUT_FORMATS
from fasttag._files.outputs import STANDARD_OUTPUT
from fasttag._files.reading import Input
from fasttag._files.tagging import tag_input


@click.command()
@options.model
@click.option(
    "--lang",
    metavar="LANG",
    help="An installed language, such as pt, or auto for each document's own. [default: en]",
)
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
def tag(source: Input, output: str, **keywords: Any) -> None:
    """Tag FILES or folders, or standard input."""
    watch = partial(with_progress, source, output)
    for message in tag_input(source, output, watch=watch, **keywords):
        click.echo(message, err=True)
