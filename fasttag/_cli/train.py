"""`fasttag train`: fit a pipeline, or more of one, on files read once as a stream."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any

import click

from fasttag._cli import options
from fasttag._cli.models import match_layers, open_word_tagger
from fasttag._cli.outputs import STANDARD_OUTPUT, check_output
from fasttag._formats.corpus import TREEBANK_FORMATS, default_layer, stream_sentences
from fasttag._formats.lexicon import read_lexicon
from fasttag._formats.naming import corpus_format
from fasttag._formats.sentence import LEMMA, NOUN_PHRASES, Sentence
from fasttag._formats.text_files import OnError
from fasttag._taggers.course import Course, teach
from fasttag._taggers.interface import pipeline_of
from fasttag._taggers.loglinear import CRFTagger, LogLinearTagger
from fasttag._taggers.perceptron import PerceptronTagger
from fasttag._taggers.progress import TrainingProgress

_TAGGERS = {"perceptron": PerceptronTagger, "loglinear": LogLinearTagger, "crf": CRFTagger}


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.INPUT_FILE)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@click.option(
    "--dev",
    type=options.INPUT_FILE,
    multiple=True,
    help="Held-out sentences, for early stopping and calibration.",
)
@click.option("--algorithm", type=click.Choice(list(_TAGGERS)), help="[default: perceptron]")
@options.layers("The layers of tags to learn, such as upos,xpos,feats. [default: upos]")
@options.corpus_format
@click.option(
    "--init", metavar="MODEL", help="Continue from this model; a language's code names its model."
)
@click.option("--after", metavar="MODEL", help="Add the layers to this model, as later stages.")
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
@options.encoding
@options.skip_bad
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
def train(
    files: tuple[str, ...],
    output: str,
    dev: tuple[str, ...],
    algorithm: str | None,
    layers: tuple[str, ...] | None,
    format: str | None,
    init: str | None,
    after: str | None,
    lexicons: tuple[str, ...],
    bio: bool,
    seed: int | None,
    no_segmenter: bool,
    no_lemmas: bool,
    no_noun_phrases: bool,
    encoding: str,
    skip_bad: bool,
    quiet: bool,
    **settings: Any,
) -> None:
    """Train a tagger on FILES of tagged sentences."""
    if output == STANDARD_OUTPUT:
        raise click.UsageError("-o needs the name of a file")
    check_output(output, [*files, *dev, *lexicons])

    kind = format or corpus_format(files[0], encoding)
    columns = layers or (default_layer(kind),)
    word_classes = _read_lexicons(lexicons, encoding) or None
    if after:
        fixed = {name: settings.pop(name) for name in ("order", "max_features", "l1", "l2")}
        _refuse_with("after", {"init": init, "algorithm": algorithm, **fixed})
        tagger = open_word_tagger(after)
        course = Course(first=None, later=columns, later_lexicons=word_classes)
        for name in columns:
            pipeline_of(tagger).require_room_for(name)
    elif init:
        fixed = {name: settings[name] for name in ("order", "max_features")}
        _refuse_with("init", {"algorithm": algorithm, "lexicon": lexicons, **fixed})
        tagger = open_word_tagger(init)
        matched = match_layers(pipeline_of(tagger), layers, kind)
        columns = tuple(matched.values())
        # Left unnamed, the layer is checked against the tags.
        course = Course(first=_label(columns), resumes=True, resumed=layers and tuple(matched))
    else:
        tagger = _TAGGERS[algorithm or "perceptron"]()
        unwanted = {LEMMA: no_lemmas, NOUN_PHRASES: no_noun_phrases}
        later = [name for name in unwanted if name in columns or not unwanted[name]]
        later = [name for name in later if name in columns or kind in TREEBANK_FORMATS]
        first = tuple(name for name in columns if name not in later) or (default_layer(kind),)
        course, columns = (
            Course(first=_label(first), later=later),
            tuple(dict.fromkeys(first + columns)),
        )
        settings |= {"layers": course.first, "lexicons": word_classes}
    if kind in TREEBANK_FORMATS and not no_segmenter:
        has_one = bool(init or after) and pipeline_of(tagger).segmenter is not None
        course = dataclasses.replace(course, has_segmenter=not has_one)
    rule = "bio" if bio and not after else None  # a later stage has that rule wherever it fits
    _configure(tagger, settings | {"random_state": seed, "forbidden_transitions": rule})

    def read(paths: tuple[str, ...], on_error: OnError) -> Iterator[Sentence]:
        return stream_sentences(paths, format, columns, encoding=encoding, on_error=on_error)

    with options.skipping(skip_bad) as on_error, TrainingProgress(quiet=quiet) as progress:
        held_out = list(read(dev, on_error)) if dev else None
        if held_out == []:
            raise ValueError(f"{', '.join(dev)} has no sentences")
        teach(tagger, course, progress.reading(read(files, on_error)), held_out, progress)
        tagger.save(output)
        progress.say(f"Wrote {output}")


def _label(layers: tuple[str, ...]) -> str | tuple[str, ...]:
    return layers[0] if len(layers) == 1 else layers


def _refuse_with(option: str, others: Mapping[str, Any]) -> None:
    for name in (name for name, value in others.items() if value not in (None, ())):
        flag = name.replace("_", "-")
        raise click.UsageError(f"--{flag} does not apply with --{option}, which decides it")


def _configure(tagger: Any, settings: Mapping[str, Any]) -> None:
    given = {name: value for name, value in settings.items() if value is not None}
    for name in sorted(given.keys() - tagger.get_params().keys()):
        flag = name.replace("_", "-")
        algorithm = next(key for key, kind in _TAGGERS.items() if kind is type(tagger))
        raise click.UsageError(f"--{flag} does not apply to the {algorithm} algorithm")
    tagger.set_params(**given)


def _read_lexicons(paths: Iterable[str], encoding: str) -> dict[str, dict[str, str]]:
    """Each is named after its file."""
    lexicons = {}
    for path in paths:
        name = PurePath(path.removesuffix(".gz")).stem
        if name in lexicons:
            raise click.UsageError(f"two lexicon files are named {name}: rename one")
        lexicons[name] = read_lexicon(path, encoding=encoding)
    return lexicons
