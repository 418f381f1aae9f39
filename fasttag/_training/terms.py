"""Add a user's terms to a pipeline, from Python or from a file."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from fasttag._core.atomic import StrPath
from fasttag._core.checks import callers_level
from fasttag._io.text_files import FormatError, display_name, read_lines
from fasttag._pipeline.pipeline import Pipeline
from fasttag._pipeline.term_stage import MAX_TERM_LENGTH, MAX_TERMS, TermStage
from fasttag._text.batch import Column, TokenBatch
from fasttag._text.layers import TERMS

_MAX_REPORTED = 5
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')  # a cell as a spreadsheet writes it


@dataclass
class TermList:
    """Terms with their labels, as they were given."""

    terms: list[str]
    labels: list[str]
    place_of: Callable[[int], str]
    """Says where a term was listed, for a message."""

    @classmethod
    def of(cls, by_label: Mapping[str, Iterable[str]]) -> TermList:
        if not isinstance(by_label, Mapping):
            example = '{"DRUG": ["folic acid"]}'
            raise TypeError(f"terms must be a dict such as {example}, not {by_label!r:.60}")
        terms: list[str] = []
        labels: list[str] = []
        for label, own in by_label.items():
            if not isinstance(label, str):
                raise TypeError(f"terms[{label!r}]: a label must be a str")
            if isinstance(own, str | bytes) or not isinstance(own, Iterable):
                raise TypeError(f"terms[{label!r}] must be a list of terms, not {own!r:.40}")
            listed = sorted(own, key=str) if isinstance(own, set | frozenset) else own
            terms += islice(listed, MAX_TERMS + 1 - len(terms))
            labels += [label] * (len(terms) - len(labels))
        return cls(terms, labels, lambda i: f"terms[{labels[i]!r}][{i - labels.index(labels[i])}]")

    @classmethod
    def read(cls, path: StrPath) -> TermList:
        """Read a file with a term, a tab and its label on each line."""
        terms: list[str] = []
        labels, numbers = [], []
        rows = ((n, _cells(line)) for n, line in read_lines(path, "utf-8"))
        for number, cells in islice((row for row in rows if row[1] != [""]), MAX_TERMS + 2):
            if len(cells) != 2:
                problem = f"expected a term, a tab and its label, but found {len(cells) - 1} tabs"
                raise FormatError(path, number, problem)
            if terms or [cell.lower() for cell in cells] != ["term", "label"]:
                terms.append(cells[0])
                labels.append(cells[1])
                numbers.append(number)
        if not terms:
            raise FormatError(path, 0, "it lists no terms")
        return cls(terms, labels, lambda i: f"{display_name(path)}, line {numbers[i]}")

    def refuse(self, index: int, problem: str, error: type[Exception] = ValueError) -> Exception:
        return error(f"{self.place_of(index)}: {problem}")


def with_terms(pipeline: Pipeline, new: TermList, ignore_case: bool = False) -> Pipeline:
    """Return the pipeline with these terms beside any that it has."""
    pipeline.require_room_for(TERMS)
    old = TermStage([], Column([], []), np.zeros(0, np.uint8))
    if TERMS in pipeline.derived_layers:
        if not isinstance(stage := pipeline.stage_of(TERMS).opened(), TermStage):
            raise ValueError(f"this model has a trained layer {TERMS!r}, which terms would replace")
        old = stage
    if len(old.lines) + len(new.terms) > MAX_TERMS:
        raise new.refuse(MAX_TERMS - len(old.lines), f"a model holds at most {MAX_TERMS:,} terms")
    given = Column.of(new.labels)
    for label in given.tags:
        if not label.strip() or not label.strip().isprintable():
            raise new.refuse(new.labels.index(label), f"{label!r} cannot be a label")
    labels = old.labels.to_list() + given.with_tags([x.strip() for x in given.tags]).to_list()
    ignores_case = np.append(old.ignores_case, np.full(len(new.terms), ignore_case, np.uint8))
    stage = TermStage(old.lines + _cut(pipeline, new), Column.of(labels), ignores_case)
    _report_conflicts(stage, new)
    return pipeline.with_stage(stage)


def _cells(line: str) -> list[str]:
    cells = line.rstrip().split("\t")
    if '"' not in line:
        return cells
    return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(cell)) else cell for cell in cells]


def _cut(pipeline: Pipeline, new: TermList) -> list[str]:
    """Return each term with a tab between its tokens."""
    for i, term in enumerate(new.terms):
        if not isinstance(term, str):
            raise new.refuse(i, f"a term must be a str, not {term!r:.40}", TypeError)
        if len(term) > MAX_TERM_LENGTH:
            raise new.refuse(i, f"a term has at most {MAX_TERM_LENGTH} characters")
    texts = [" ".join(term.split()) for term in new.terms]
    if pipeline.segmenter is None:
        lines = [text.replace(" ", "\t") for text in texts]
    else:
        cut = pipeline.segment(TokenBatch([texts]), line_sentences=True)
        is_word = np.ones(cut.batch.n_tokens, np.uint8)
        is_word[np.concatenate(cut.batch.markup())] = False
        sentences = map("\t".join, cut.batch.select(is_word).to_lists())
        lines = [next(sentences) if n else "" for n in np.diff(cut.text_offsets).tolist()]
    if "" in lines:
        raise new.refuse(lines.index(""), "the term is empty")
    return lines


def _report_conflicts(stage: TermStage, new: TermList) -> None:
    """Warn of each new term that was listed before under another label, which it then loses."""
    nodes, ids, n_old = stage.trie.nodes, stage.labels.ids, len(stage.lines) - len(new.terms)
    order = nodes.argsort(kind="stable")
    is_changed = (np.diff(nodes[order]) == 0) & (np.diff(ids[order]) != 0) & (order[1:] >= n_old)
    pairs = sorted(zip(order[1:][is_changed] - n_old, order[:-1][is_changed], strict=True))
    problems = [
        f"{new.place_of(later)}: {new.terms[later]!r} was listed as "
        f"{stage.labels.tags[ids[earlier]]}, and is now {new.labels[later].strip()}"
        for later, earlier in pairs[:_MAX_REPORTED]
    ]
    if len(pairs) > _MAX_REPORTED:
        problems.append(f"and {len(pairs) - _MAX_REPORTED:,} more terms have two labels")
    if problems:
        warnings.warn("; ".join(problems), stacklevel=callers_level())
