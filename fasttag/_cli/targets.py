"""The output formats of `fasttag tag` that write a sentence's words together."""

from __future__ import annotations

import codecs
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from json.encoder import encode_basestring_ascii
from typing import Any

import numpy as np

from fasttag._cli.escapes import for_xml
from fasttag._cli.passages import Passage
from fasttag._cli.writer import Field, Writer
from fasttag._formats.conllu import COLUMNS, Block, blocks_of
from fasttag._formats.tables import Number
from fasttag._text.batch import TokenBatch
from fasttag._text.column import Column

Spell = Callable[[list[Any]], Iterable[str]]

_NEW_DOCUMENT = re.compile(rb"\s*(?:#[^\r\n]*\s+)*?# newdoc")
_BREAK = re.compile(r"[\t\r\n]")
_ANY_LINE_END = re.compile("[\t\r\n\v\f\x1c-\x1e\x85\u2028\u2029]")


@dataclass(frozen=True, kw_only=True)
class Target:
    """`render` runs on many threads, and `write` on one."""

    has_ids: bool
    names_files: bool
    mends_cuts: bool
    """Whether a line that was too long for one passage is still written as one."""

    def render(self, passage: Passage) -> Any:
        raise NotImplementedError

    def write(self, rendered: Iterable[Any], stream: Any) -> None:
        for data in rendered:
            stream.write(data)
            stream.flush()


class Inline(Target):
    def render(self, passage: Passage) -> bytes:
        openings = by_document(passage, "{}\t", _on_one_line(passage.ids)) if self.has_ids else None
        output = Writer(
            passage, [field("/", c) for c in passage.columns.values()], openings=openings
        ).inline()
        return output[:-1] + b" " if self.mends_cuts and passage.is_cut and output else output


class Columns(Target):
    def render(self, passage: Passage) -> bytes:
        output = Writer(passage, [field("\t", c) for c in passage.columns.values()]).lines()
        return output[:-1] if self.mends_cuts and passage.is_cut else output


class Vertical(Target):
    """Each document closes the one before it, and `write` closes the last."""

    def render(self, passage: Passage) -> bytes:
        fields = [field("\t", column, spell=_as_xml) for column in passage.columns.values()]
        ids = for_xml(TokenBatch([_on_one_line(passage.ids)]), True).to_lists()[0]
        openings = at_documents(passage, '</text>\n<text id="{}">\n<s>\n', ids, otherwise="<s>\n")
        escaped = replace(passage, words=for_xml(passage.words))
        output = Writer(escaped, fields, openings=openings).lines(b"</s>\n")
        return output if passage.n_sentences_before else output.removeprefix(b"</text>\n")

    def write(self, rendered: Iterable[bytes], stream: Any) -> None:
        if sum(map(stream.write, rendered)):
            stream.write(b"</text>\n")


class JsonLines(Target):
    def render(self, passage: Passage) -> bytes:
        first, *others = passage.columns.values()
        fields = [field(',"tag":' + "[" * bool(others), first, spell=as_json)]
        for i, column in enumerate(others, 1):
            fields.append(field(",", column, "]" * (i == len(others)), spell=as_json))
        openings = by_document(passage, "{}", self.openings(passage))
        return Writer(passage, fields, openings=openings).jsonl()

    def openings(self, passage: Passage) -> list[str]:
        """For each document, how its objects begin."""
        file = f'"file":{json.dumps(passage.path)},' if self.names_files else ""
        if not self.has_ids:
            return ["{" + file]
        return [f'{{"id":{_as_spelled(id)},{file}' for id in passage.ids]


@dataclass(frozen=True, kw_only=True)
class JsonArray(Target):
    lines: Target

    def render(self, passage: Passage) -> bytes:
        return self.lines.render(passage).replace(b"\n", b",\n")[:-2]

    def write(self, rendered: Iterable[bytes], stream: Any) -> None:
        stream.write(b"[")
        for i, data in enumerate(filter(None, rendered)):
            stream.write((b",\n" if i else b"\n") + data)
        stream.write(b"\n]\n")


@dataclass(frozen=True, kw_only=True)
class NewConllu(Target):
    has_paragraphs: bool

    def render(self, passage: Passage) -> bytes:
        fields, blanks = [], ""
        for layer in COLUMNS:
            if layer in passage.columns:
                fields.append(field(blanks + "\t", passage.columns[layer]))
            blanks = "" if layer in passage.columns else blanks + "\t_"
        misc = [
            field(f"{name}=", c, "|") for name, c in passage.columns.items() if name not in COLUMNS
        ]
        openings = None
        if self.has_ids:
            openings = at_documents(passage, "# newdoc id = {}\n", _on_one_line(passage.ids))
        return Writer(passage, fields, misc, openings).conllu(
            f"{blanks}\t_\t_\t_\t".encode(), self.has_paragraphs, not passage.follows_cut
        )


class RetaggedConllu(Target):
    """The input, with only the passage's layers changed."""

    def render(self, passage: Passage) -> bytes:
        changes_misc = passage.confidences is not None or not passage.columns.keys() <= set(COLUMNS)
        if passage.rows is None or changes_misc:
            output = self._from_blocks(passage)
        else:
            output = passage.rows.retagged(
                (place, column.ids, TokenBatch([_as_text(column.tags)]))
                for layer, place in COLUMNS.items()
                if (column := passage.columns.get(layer))
            )
        if self.names_files or self.has_ids:
            output = _joinable(output)
        if self.has_ids and passage.begins_document and not _NEW_DOCUMENT.match(output):
            return f"# newdoc id = {_on_one_line(passage.ids)[0]}\n".encode() + output
        return output

    def _from_blocks(self, passage: Passage) -> bytes:
        columns = {
            layer: Column(column.ids, list(_as_text(column.tags))).to_list()
            for layer, column in passage.columns.items()
        }
        if passage.confidences is not None:
            columns["Confidence"] = [f"{p:.4f}" for p in passage.confidences.tolist()]
        blocks: Iterable[Block] = passage.blocks
        if passage.rows is not None:
            lines = io.StringIO(passage.rows.data.decode(), newline="")
            blocks = blocks_of(passage.path, enumerate(lines), None)
        texts, end = [], 0
        for block in blocks:
            start, end = end, end + len(block.word_lines)
            texts.append(block.retagged({name: tags[start:end] for name, tags in columns.items()}))
        return "".join(texts).encode()


def check_tags(tag_sets: Mapping[str, Sequence[Any]], format: str) -> None:
    """Refuse, before any output, a tag that the format cannot hold."""
    for layer, tags in tag_sets.items():
        is_in_misc = format == "conllu" and layer not in COLUMNS
        for tag in map(str, tags) if format in ("inline", "tsv", "conllu", "vrt") else ():
            if not tag or _BREAK.search(tag) or (is_in_misc and "|" in tag):
                raise ValueError(f"the tag {tag!r} cannot be written as {format}: use --to jsonl")


def _as_text(tags: list[Any]) -> Iterable[str]:
    """A lemma may have a line break in it, where its word does."""
    texts = list(map(str, tags))
    return (_BREAK.sub(" ", text) for text in texts) if _BREAK.search("".join(texts)) else texts


def as_json(tags: list[Any]) -> Iterable[str]:
    return map(encode_basestring_ascii, map(str, tags))


def _as_xml(tags: list[Any]) -> Iterable[str]:
    return for_xml(TokenBatch([map(str, tags)])).to_lists()[0]


def _as_spelled(id: Any) -> str:
    if type(id) is str:
        return encode_basestring_ascii(id)
    return str(id) if type(id) in (int, Number) else json.dumps(id, default=str)


def _on_one_line(ids: list[Any]) -> list[str]:
    texts = ["" if id is None else str(id) for id in ids]
    return (
        [_ANY_LINE_END.sub(" ", t) for t in texts]
        if _ANY_LINE_END.search("".join(texts))
        else texts
    )


def field(before: str, column: Column, after: str = "", *, spell: Spell = _as_text) -> Field:
    return Field(column.ids, TokenBatch([[f"{before}{tag}{after}" for tag in spell(column.tags)]]))


def by_document(passage: Passage, form: str, texts: Iterable[str]) -> Field:
    """For each sentence, its document's text."""
    return Field(passage.documents, TokenBatch([map(form.format, texts)]))


def at_documents(passage: Passage, form: str, texts: Iterable[str], otherwise: str = "") -> Field:
    """The same, but only for the first sentence of each."""
    has_words = np.flatnonzero(np.diff(passage.words.sentence_offsets()))
    own = passage.documents[has_words]
    firsts = has_words[np.diff(own, prepend=-1 if passage.begins_document else 0) > 0]
    ids = np.zeros_like(passage.documents)
    ids[firsts] = 1 + passage.documents[firsts]
    return Field(ids, TokenBatch([[otherwise, *map(form.format, texts)]]))


def _joinable(conllu: bytes) -> bytes:
    """One file's last sentence must not run into the next file's first."""
    conllu = conllu.removeprefix(codecs.BOM_UTF8)
    *_, last_line = conllu[-100:].splitlines() or [b""]
    return conllu.rstrip(b"\r\n") + b"\n\n" if last_line.strip() else conllu
