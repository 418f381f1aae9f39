"""Options that several subcommands share."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from fasttag._io.formats import CORPUS_FORMATS, OFFSET_UNITS
from fasttag._io.text_files import FormatError, OnError

INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)

_MAX_SKIPS_SHOWN = 5
_KEYWORD = re.compile(r'`(\w+)=(?:"(\w+)"|(True|False))?`')


def _split_layers(ctx: click.Context, param: Any, value: str | None) -> tuple[str, ...] | None:
    if value is None:
        return None
    names = tuple(name.strip() for name in value.split(","))
    if not all(names) or len(set(names)) < len(names):
        raise click.BadParameter("give different names with commas between, as in upos,xpos")
    return names


def _check_jobs(ctx: click.Context, param: click.Parameter, value: int) -> int:
    if value == 0 or abs(value) > 1024:
        raise click.BadParameter("give a number of threads up to 1024, or -1 for all cores")
    return value


def layers(help: str) -> Callable[[Any], Any]:
    return click.option("--layers", metavar="NAME,...", callback=_split_layers, help=help)


model = click.option(
    "-m", "--model", metavar="MODEL", help="A model file. [default: the bundled English model]"
)
lang = click.option(
    "--lang", metavar="LANG", help="An installed language, such as pt. [default: en]"
)
any_lang = click.option(
    "--lang",
    metavar="LANG",
    help="An installed language, such as pt, or auto for each document's own. [default: en]",
)
terms = click.option(
    "--terms",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False),
    help="Add the layer term, from a file with a term, a tab and its label on each line.",
)
corpus_format = click.option(
    "--format",
    type=click.Choice(CORPUS_FORMATS),
    help="The format of the tagged files. [default: as each is named]",
)
offsets = click.option(
    "--offsets",
    type=click.Choice(OFFSET_UNITS),
    help="What the offsets of spans count. [default: the unit that fits the file]",
)
encoding = click.option(
    "--encoding", metavar="NAME", default="utf-8", show_default=True, help="The input's encoding."
)
skip_bad = click.option("--skip-bad", is_flag=True, help="Leave out, name and count the bad parts.")
jobs = click.option(
    "-j",
    "--jobs",
    "n_jobs",
    type=int,
    callback=_check_jobs,
    metavar="N",
    default=1,
    show_default=True,
    help="Threads to use; -1 for all cores.",
)
quiet = click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")


def with_flags(message: str, command: click.Command | None = None) -> str:
    """Replace each keyword in a message, such as `to="csv"`, by the command's flag: --to csv."""
    context = click.get_current_context(silent=True)  # a worker thread has none
    command = command or (context.command if context else None)
    parameters = {parameter.name: parameter for parameter in command.params} if command else {}

    def flag(keyword: re.Match[str]) -> str:
        name, value, truth = keyword.groups()
        if name not in parameters:
            return keyword[0]
        flags = parameters[name].secondary_opts if truth == "False" else parameters[name].opts
        return " ".join([*flags[-1:], value] if value else flags[-1:])

    return _KEYWORD.sub(flag, message)


@contextmanager
def skipping(enabled: bool, unit: str = "sentence") -> Iterator[OnError]:
    """Yield the `on_error` callback for --skip-bad, and print the number skipped at the end.

    Every bad row or part is named in a warning, but only the first few bad sentences are.
    """
    n_skipped = 0

    def skip(error: FormatError) -> None:
        nonlocal n_skipped
        n_skipped += 1
        if n_skipped <= _MAX_SKIPS_SHOWN or unit != "sentence":
            click.echo(f"Warning: {with_flags(str(error))}", err=True)

    yield skip if enabled else None
    if n_skipped:
        click.echo(f"Skipped {n_skipped:,} bad {unit}{'s' if n_skipped > 1 else ''}.", err=True)
