"""The output formats of `fasttag tag`: each turns a tagged passage into bytes."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from json.encoder import encode_basestring_ascii
from typing import Any

from fasttag._cli.passages import Passage
from fasttag._cli.writer import Field, Writer
from fasttag._formats.conllu import COLUMNS
from fasttag._text.batch import TokenBatch
from fasttag._text.column import Column

Render = Callable[[Passage], bytes]
Spell = Callable[[list[Any]], Iterable[str]]

_BREAK = re.compile(r"[\t\r\n]")


def inline(*, mends_cuts: bool) -> Render:
    """With `mends_cuts`, a line that was too long for one passage is still written as one."""

    def render(passage: Passage) -> bytes:
        output = Writer(passage, [_field("/", c) for c in passage.columns.values()]).inline()
        return output[:-1] + b" " if mends_cuts and passage.is_cut and output else output

    return render


def tsv(*, mends_cuts: bool) -> Render:
    def render(passage: Passage) -> bytes:
        output = Writer(passage, [_field("\t", c) for c in passage.columns.values()]).tsv()
        return output[:-1] if mends_cuts and passage.is_cut else output

    return render


def jsonl(*, names_files: bool) -> Render:
    def render(passage: Passage) -> bytes:
        first, *others = passage.columns.values()
        fields = [_field(',"tag":' + "[" * bool(others), first, spell=_as_json)]
        for i, column in enumerate(others, 1):
            fields.append(_field(",", column, "]" * (i == len(others)), spell=_as_json))
        opening = f'{{"file":{json.dumps(passage.path)},' if names_files else "{"
        return Writer(passage, fields).jsonl(opening.encode())

    return render


def new_conllu(*, has_paragraphs: bool) -> Render:
    def render(passage: Passage) -> bytes:
        fields, blanks = [], ""
        for layer in COLUMNS:
            if layer in passage.columns:
                fields.append(_field(blanks + "\t", passage.columns[layer]))
            blanks = "" if layer in passage.columns else blanks + "\t_"
        misc = [_field(f"{name}=", c, "|") for name, c in _in_misc(passage.columns).items()]
        return Writer(passage, fields, misc).conllu(
            f"{blanks}\t_\t_\t_\t".encode(),
            passage.n_sentences_before,
            has_paragraphs,
            not passage.follows_cut,
        )

    return render


def retagged_conllu(*, joins_files: bool) -> Render:
    """The input, with only the passage's layers changed."""

    def render(passage: Passage) -> bytes:
        columns = {
            layer: Column(column.ids, list(_as_text(column.tags))).to_list()
            for layer, column in passage.columns.items()
        }
        if passage.confidences is not None:
            columns["Confidence"] = [f"{p:.4f}" for p in passage.confidences.tolist()]
        texts, end = [], 0
        for block in passage.blocks:
            start, end = end, end + len(block.word_lines)
            text = block.retagged({layer: tags[start:end] for layer, tags in columns.items()})
            texts.append(_joinable(text, block.lines[-1]) if joins_files else text)
        return "".join(texts).encode()

    return render


def check_tags(tag_sets: Mapping[str, Sequence[Any]], format: str) -> None:
    """Refuse, before any output, a tag that the format cannot hold."""
    for layer, tags in tag_sets.items():
        is_in_misc = format == "conllu" and layer not in COLUMNS
        for tag in map(str, tags) if format != "jsonl" else ():
            if not tag or _BREAK.search(tag) or (is_in_misc and "|" in tag):
                raise ValueError(f"the tag {tag!r} cannot be written as {format}: use --to jsonl")


def _in_misc(columns: Mapping[str, Column]) -> dict[str, Column]:
    return {layer: column for layer, column in columns.items() if layer not in COLUMNS}


def _as_text(tags: list[Any]) -> Iterable[str]:
    """A lemma may have a line break in it, where its word does."""
    texts = list(map(str, tags))
    return (_BREAK.sub(" ", text) for text in texts) if _BREAK.search("".join(texts)) else texts


def _as_json(tags: list[Any]) -> Iterable[str]:
    return map(encode_basestring_ascii, map(str, tags))


def _field(before: str, column: Column, after: str = "", *, spell: Spell = _as_text) -> Field:
    return Field(column.ids, TokenBatch([[f"{before}{tag}{after}" for tag in spell(column.tags)]]))


def _joinable(text: str, last_line: str) -> str:
    """One file's last sentence must not run into the next file's first."""
    text = text.removeprefix("\ufeff")
    return text if last_line.isspace() else text.rstrip("\r\n") + "\n\n"
