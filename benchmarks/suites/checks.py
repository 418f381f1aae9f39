"""Hard English, in two model-labelled sets that only measure, beside spaCy's en_core_web_sm."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import spacy

import fasttag
from benchmarks.bench import Bench
from benchmarks.report import Table, Target, at_least

MARK = re.compile(r"/([A-Z|]+)\b")

Analysis = tuple[list[str], list[tuple[str, int, str]]]
"""A text's sentences, and each word's text, end and tag."""
Analyser = Callable[[str], Analysis]


def run(bench: Bench) -> Iterator[Table | Target]:
    if bench.checks is None:
        return
    nlp = spacy.load("en_core_web_sm")
    with_spacy = partial(with_pipeline, nlp)
    columns = {"Group": "", "fasttag": ".1f", "spaCy": ".1f"}

    analysers = partial(with_fasttag, line_sentences=True), with_spacy
    ours, theirs = (tags_right(bench.checks / "tags.txt", each) for each in analysers)
    yield Table("Marked words, UPOS", columns, [[k, ours[k], theirs[k]] for k in ours])
    yield at_least(94, "Marked words", ours["all"])
    yield at_least(88, "The worst group", min(ours.values()))

    analysers = with_fasttag, with_spacy
    ours, theirs = (cuts_right(bench.checks / "segments.jsonl", each) for each in analysers)
    yield Table("Texts cut right", columns, [["all", ours["all"], theirs["all"]]])
    yield at_least(93, "Texts cut right", ours["all"])


def with_fasttag(text: str, *, line_sentences: bool = False) -> Analysis:
    sentences = fasttag.tag_text(text, line_sentences=line_sentences)
    return [s.text for s in sentences], [(t.text, t.end, t.tag) for s in sentences for t in s]


def with_pipeline(nlp: Any, text: str) -> Analysis:
    doc = nlp(text)
    words = [(t.text, t.idx + len(t), t.pos_) for t in doc if not t.is_space]
    return [sentence.text.strip() for sentence in doc.sents], words


def tags_right(path: Path, analyse: Analyser) -> dict[str, float]:
    """A line is `#group`, or a sentence in which some words are marked `word/TAG|TAG`."""
    results: dict[str, list[bool]] = defaultdict(list)
    group = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if re.fullmatch(r"#\S+", line):
            group = line[1:]
            continue
        tags = {end: tag for _, end, tag in analyse(MARK.sub("", line))[1]}
        for mark in MARK.finditer(line):
            end = len(MARK.sub("", line[: mark.start()]))
            results[group].append(tags.get(end) in mark[1].split("|"))
    return percentages(results)


def cuts_right(path: Path, analyse: Analyser) -> dict[str, float]:
    """A line has a `text`, its `sentences`, and perhaps `tokens` among its words."""
    results: dict[str, list[bool]] = defaultdict(list)
    for check in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        sentences, words = analyse(check["text"])
        has_words = {*check.get("tokens", ())} <= {word for word, _, _ in words}
        results[check["kind"]].append(has_words and sentences == check["sentences"])
    return percentages(results)


def percentages(results: dict[str, list[bool]]) -> dict[str, float]:
    everything = [is_right for group in results.values() for is_right in group]
    return {name: 100 * fmean(x) for name, x in {"all": everything, **results}.items()}
