"""What `search`, `count` and `collocates` share: their options, their model and their tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

import click

from fasttag._cli import options
from fasttag._cli.inputs import input_options, with_progress
from fasttag._io.output_formats import choose_format
from fasttag._io.outputs import STANDARD_OUTPUT, standard_output
from fasttag._io.passages import Passage
from fasttag._io.rows import as_list, write_table
from fasttag._io.tables import TABLE_FORMATS
from fasttag._io.tagged_input import TaggedInput
from fasttag._io.text_files import OnError
from fasttag._models.tag_file import missing_languages, open_for_files
from fasttag._search.conditions import WORD
from fasttag._search.files import search_files
from fasttag._search.query import Found, Query
from fasttag._text.layers import LEMMA

_TOP_ON_A_TERMINAL = 20

by_option = click.option(
    "--by",
    metavar="LAYER",
    help="Any layer, word or full_name. [default: lemma; word in columns or trees]",
)
top_option = click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help=f"Items in each list. [default: all, or {_TOP_ON_A_TERMINAL} on a terminal]",
)


@dataclass
class Search:
    """The options that the three commands share."""

    source: TaggedInput
    on_error: OnError
    model: str | None
    lang: str | None
    terms: str | None
    format: str | None
    """The table's format, or None if the rows are for someone at a terminal."""
    output: str
    n_jobs: int

    def run(
        self, query: Query | None, by: str = WORD, *, streams: bool = False
    ) -> Iterator[tuple[Passage, Found]]:
        """Check the query and return its results. If `streams`, they are written as they come."""
        opened = open_for_files(self.model, self.lang, self.source, self.output, self.terms)
        watch = partial(with_progress, self.source, self.output if streams else None)
        results = search_files(
            self.source,
            query,
            opened,
            by=by,
            n_jobs=self.n_jobs,
            on_error=self.on_error,
            watch=watch,
        )

        def with_missing_languages() -> Iterator[tuple[Passage, Found]]:
            yield from results
            for message in missing_languages(opened):
                click.echo(message, err=True)

        return with_missing_languages()

    def layer_to_count(self, by: str | None) -> str:
        may_lack_lemmas = any(file.format in ("columns", "trees") for file in self.source.files)
        return by or (WORD if may_lack_lemmas else LEMMA)

    def top(self, top: int | None) -> int | None:
        return top or (_TOP_ON_A_TERMINAL if self.format is None else None)

    def write(self, lists: Iterable[tuple[str, list[Any]]], headings: Mapping[str, str]) -> None:
        """Write the lists' columns as one table or, on a terminal, each under its title."""
        if self.format is not None:
            write_table((columns for _, columns in lists), headings, self.output, self.format)
            return
        from fasttag._cli.tables import print_table

        shapes = {"string": "{}", "int64": "{:,}", "double": "{:,.1f}"}
        for title, columns in lists:
            cells = {
                name: map(shapes[kind].format, as_list(column))
                for (name, kind), column in zip(headings.items(), columns, strict=False)
                if name != "group"
            }
            print_table(title, list(cells), list(map(list, zip(*cells.values(), strict=True))))


def search_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a command, which gets them as `job`."""

    @options.model
    @options.any_lang
    @options.terms
    @partial(input_options, input_class=TaggedInput)
    @click.option(
        "--to",
        type=click.Choice(list(TABLE_FORMATS)),
        help="[default: as the output file is named; otherwise tsv, unless on a terminal]",
    )
    @click.option(
        "-o", "--output", metavar="FILE", default=STANDARD_OUTPUT, help="Write to a file."
    )
    @options.jobs
    @wraps(command)
    def run(to: str | None, output: str, **given: Any) -> None:
        is_shown = to is None and output == STANDARD_OUTPUT and standard_output().isatty()
        format = None if is_shown else choose_format(to, output, "tsv", TABLE_FORMATS)
        names = "source", "on_error", "model", "lang", "terms", "n_jobs"
        shared = {name: given.pop(name) for name in names}
        command(job=Search(format=format, output=output, **shared), **given)

    return run
