"""`fasttag train`: fit a tagger, and a segmenter, on files read once as a stream."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any

import click

from fasttag._cli import options
from fasttag._cli.models import match_layers, open_word_tagger
from fasttag._cli.outputs import STANDARD_OUTPUT, check_output
from fasttag._cli.progress import TrainingProgress
from fasttag._formats.corpus import DEFAULT_LAYERS, stream_sentences
from fasttag._formats.lexicon import read_lexicon
from fasttag._formats.sentence import Sentence
from fasttag._formats.text_files import OnError
from fasttag._taggers import interface
from fasttag._taggers.loglinear import CRFTagger, LogLinearTagger
from fasttag._taggers.perceptron import PerceptronTagger

_TAGGERS = {"perceptron": PerceptronTagger, "loglinear": LogLinearTagger, "crf": CRFTagger}
_SEGMENTER_WORDS = 500_000
"""The segmenter learns from no more than this, so that memory does not grow with the corpus."""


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
@click.option("--init", metavar="MODEL", help="Continue from this model; en is the bundled one.")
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
    format: str,
    init: str | None,
    lexicons: tuple[str, ...],
    bio: bool,
    seed: int | None,
    no_segmenter: bool,
    encoding: str,
    skip_bad: bool,
    quiet: bool,
    **settings: Any,
) -> None:
    """Train a tagger on FILES of tagged sentences."""
    if output == STANDARD_OUTPUT:
        raise click.UsageError("-o needs the name of a file")
    check_output(output, [*files, *dev, *lexicons])

    if init:
        fixed = {"algorithm": algorithm, "order": settings["order"], "lexicon": lexicons}
        fixed["max-features"] = settings["max_features"]
        for name in filter(fixed.get, fixed):
            raise click.UsageError(f"--{name} does not apply with --init, which decides it")
        tagger = open_word_tagger(init)
        matched = match_layers(interface.pipeline_of(tagger), layers, format)
        # Left unnamed, the layer is checked against the tags.
        layer, columns = tuple(matched) if layers else None, tuple(matched.values())
    else:
        tagger = _TAGGERS[algorithm or "perceptron"]()
        layer, columns = None, layers or (DEFAULT_LAYERS[format],)
    label_layers = columns[0] if len(columns) == 1 else columns

    settings["layers"] = None if init else label_layers
    learns_segmenter = (
        format == "conllu" and not no_segmenter and not (init and tagger.info()["has_segmenter"])
    )
    settings["random_state"] = seed
    settings["forbidden_transitions"] = "bio" if bio else None
    settings["lexicons"] = _read_lexicons(lexicons, encoding) or None
    _configure(tagger, settings)

    def read(paths: tuple[str, ...], on_error: OnError) -> Iterator[Sentence]:
        return stream_sentences(paths, format, columns, encoding=encoding, on_error=on_error)

    def examples(sentences: Iterable[Sentence]) -> Iterator[tuple[list[str], list[Any]]]:
        return ((sentence.words, sentence.labels(label_layers)) for sentence in sentences)

    sample: list[Sentence] = []
    with options.skipping(skip_bad) as on_error, TrainingProgress(quiet=quiet) as progress:
        held_out = list(examples(read(dev, on_error))) if dev else None
        if held_out == []:
            raise ValueError(f"{', '.join(dev)} has no sentences")
        sentences = progress.reading(read(files, on_error))
        if learns_segmenter:
            sentences = _keeping_first(sentences, sample)
        interface.train(
            tagger,
            examples(sentences),
            held_out,
            resume=bool(init),
            layer=layer,
            on_progress=progress.passed,
        )
        if learns_segmenter:
            progress.begin("Training the segmenter")
            interface.train_segmenter(tagger, sample, seed or 0)
        tagger.save(output)
        progress.say(f"Wrote {output}")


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


def _keeping_first(sentences: Iterable[Sentence], sample: list[Sentence]) -> Iterator[Sentence]:
    n_words = 0
    for sentence in sentences:
        if n_words < _SEGMENTER_WORDS:
            sample.append(dataclasses.replace(sentence, columns={}))
            n_words += len(sentence.words)
        yield sentence
