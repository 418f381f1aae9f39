"""The output formats that write a sentence's words together."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from json.encoder import encode_basestring_ascii
from typing import Any

import numpy as np

from fasttag._batches.batch import TokenBatch
from fasttag._batches.column import Column
from fasttag._batches.spans import are_span_tags
from fasttag._files.escapes import for_xml
from fasttag._files.passages import Passage
from fasttag._files.reading import Input
from fasttag._files.rows import as_json, as_json_array, as_text, json_members
from fasttag._files.writer import Field, Writer
from fasttag._formats.conllu import COLUMNS, MISC, with_attribute
from fasttag._formats.sentence import LEMMA
from fasttag._view import PAGE_START, as_html, sentences_html

Spell = Callable[[list[Any]], Iterable[str]]

BREAK = re.compile(r"[\t\r\n]")
_ODD_SPACE = re.compile(r"[\t\r\n]|  ")
_ANY_LINE_END = re.compile("[\t\r\n\v\f\x1c-\x1e\x85\u2028\u2029]")
_NEW_DOCUMENT = re.compile(rb"\s*(?:#[^\r\n]*\s+)*?# newdoc")


@dataclass(frozen=True)
class Target:
    """An output format for one job. `render` runs on many threads, and `write` on one."""

    source: Input
    format: str
    layers: list[str]
    """The names of the passages' columns."""
    of_spans: bool = False
    has_confidences: bool = False
    has_langs: bool = False

    def render(self, passage: Passage) -> Any:
        raise NotImplementedError

    def write(self, rendered: Iterable[Any], stream: Any) -> None:
        for data in rendered:
            stream.write(data)
            stream.flush()

    def goes_on(self, passage: Passage) -> bool:
        """Return whether its last sentence is a line that was too long for one passage."""
        return passage.is_cut and (self.source.kind == "tokens" or self.source.line_sentences)

    def kept_names(self, taken: Iterable[str]) -> list[str]:
        """Return the kept columns' names, with `doc_` before each that the output has taken.

        `lang` follows them, if each document has its own.
        """
        lang = ["lang"] if self.has_langs else []
        names = {*taken, "id", *lang}
        return [f"doc_{x}" if x in names else x for x in self.source.keep_columns] + lang


class SentenceLines(Target):
    """A sentence a line: its text, its tokens, its lemmas, or its words with their tags."""

    def render(self, passage: Passage) -> bytes:
        openings = None
        if self.source.has_ids:
            rows = _on_one_line(replace(passage, langs=[]))
            openings = by_document(passage, ("\t".join(row) + "\t" for row in rows))
        mark = "" if self.format == "lemmas" else "/"
        writer = Writer(passage, [field(mark, c) for c in passage.columns.values()], (), openings)
        if self.format == "sentences":
            output = writer.sentences()
        else:
            output = writer.inline(with_words=self.format != "lemmas")
        is_joined = output and self.goes_on(passage) and not self.source.has_ids
        return output[:-1] + b" " if is_joined else output


class Columns(Target):
    def render(self, passage: Passage) -> bytes:
        output = Writer(passage, [field("\t", c) for c in passage.columns.values()]).lines()
        return output[:-1] if self.goes_on(passage) else output


class Vertical(Target):
    """Each document closes the one before it, and `write` closes the last."""

    def render(self, passage: Passage) -> bytes:
        fields = [field("\t", column, spell=_as_xml) for column in passage.columns.values()]
        names = ["id", *(re.sub(r"\W|^(?=\d)", "_", name) for name in self.kept_names(()))]
        values = for_xml(TokenBatch(_on_one_line(passage)), True).to_lists()
        attributes = ("".join(map(' {}="{}"'.format, names, row)) for row in values)
        starts = (f"</text>\n<text{text}>\n<s>\n" for text in attributes)
        escaped = replace(passage, words=for_xml(passage.words))
        openings = at_documents(passage, starts, "<s>\n")
        output = Writer(escaped, fields, (), openings).lines(b"</s>\n")
        return output if passage.n_sentences_before else output.removeprefix(b"</text>\n")

    def write(self, rendered: Iterable[bytes], stream: Any) -> None:
        if sum(map(stream.write, rendered)):
            stream.write(b"</text>\n")


class JsonObjects(Target):
    """An object for each sentence: one a line, or all in one array."""

    def render(self, passage: Passage) -> bytes:
        first, *others = passage.columns.values()
        fields = [field(',"tag":[' if others else ',"tag":', first, spell=as_json_strings)]
        for i, column in enumerate(others, 1):
            closing = "]" if i == len(others) else ""
            fields.append(field(",", column, closing, spell=as_json_strings))
        openings = by_document(passage, self.openings(passage, ["text", "tokens"]))
        return Writer(passage, fields, (), openings).jsonl()

    def write(self, rendered: Iterable[bytes], stream: Any) -> None:
        super().write(as_json_array(rendered) if self.format == "json" else rendered, stream)

    def openings(self, passage: Passage, later_keys: list[str]) -> list[str]:
        """Return how each document's objects begin."""
        file = f'"file":{as_json(passage.path)},' if len(self.source.files) > 1 else ""
        if not self.source.has_ids:
            return [f'{{"lang":"{lang}",{file}' for lang in passage.langs] or ["{" + file]
        names = ["id", *self.kept_names(["file", *later_keys])]
        return [f"{{{members}{file}" for members in json_members(names, document_values(passage))]


class NewConllu(Target):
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
        if self.source.has_ids or self.has_langs:
            names = self.kept_names(()) if self.has_langs else passage.kept
            keys = ["newdoc id", *(f"meta::{' '.join(name.split())}" for name in names)]
            comments = ("".join(map("# {} = {}\n".format, keys, x)) for x in _on_one_line(passage))
            openings = at_documents(passage, comments)
        has_paragraphs = self.source.kind == "text" and not self.source.line_sentences
        return Writer(passage, fields, misc, openings).conllu(
            f"{blanks}\t_\t_\t_\t".encode(), has_paragraphs, not passage.follows_cut
        )


class RetaggedConllu(Target):
    """The input, with only the passage's layers changed."""

    def render(self, passage: Passage) -> bytes:
        assert passage.rows is not None
        columns = {name: Column(c.ids, _unbroken(c.tags)) for name, c in passage.columns.items()}
        in_misc = {x: columns.pop(x).to_list() for x in passage.columns if x not in COLUMNS}
        if passage.confidences is not None:
            in_misc["Confidence"] = [f"{p:.4f}" for p in passage.confidences.tolist()]
        changes = [(COLUMNS[name], column.ids, column.tags) for name, column in columns.items()]
        if in_misc:
            cells = passage.rows.column(MISC)
            for name, values in in_misc.items():
                cells = [with_attribute(x, name, y) for x, y in zip(cells, values, strict=True)]
            changes.append((MISC, np.arange(len(cells), dtype=np.int32), cells))
        output = passage.rows.replaced(changes)
        if self.source.has_ids or len(self.source.files) > 1:
            output = _joinable(output)
        if self.source.has_ids and passage.begins_document and not _NEW_DOCUMENT.match(output):
            return f"# newdoc id = {_on_one_line(passage)[0][0]}\n".encode() + output
        return output


class HtmlPage(Target):
    """Sentences with their tags and spans, under a heading for each document."""

    def render(self, passage: Passage) -> bytes:
        columns = passage.columns
        spans = {name: x for name, x in columns.items() if name != LEMMA and are_span_tags(x.tags)}
        tags = [column for name, column in columns.items() if name not in spans]
        paragraphs = list(sentences_html(passage.words, tags, spans))
        if self.source.has_ids or len(self.source.files) > 1:
            titles = [as_html(" · ".join(map(as_text, x))) for x in document_values(passage)]
            last = None if passage.begins_document else 0
            for i, document in enumerate(passage.documents.tolist()):
                if paragraphs[i] and document != last:
                    paragraphs[i], last = f"<h2>{titles[document]}</h2>\n{paragraphs[i]}", document
        return "".join(paragraphs).encode()

    def write(self, rendered: Iterable[bytes], stream: Any) -> None:
        super().write(chain([PAGE_START.encode()], rendered), stream)


def document_values(passage: Passage) -> Iterable[tuple[Any, ...]]:
    """Return each document's id, kept values and language."""
    return zip(*passage.document_columns(), strict=True)


def as_json_strings(tags: list[Any]) -> Iterable[str]:
    return map(encode_basestring_ascii, map(str, tags))


def _unbroken(tags: list[Any]) -> list[str]:
    """Return the tags as text on one line: a lemma may have a line break where its word does."""
    texts = list(map(str, tags))
    if not _ODD_SPACE.search("".join(texts)):
        return texts
    return [" ".join(text.split()) or " " if _ODD_SPACE.search(text) else text for text in texts]


def _as_xml(tags: list[Any]) -> Iterable[str]:
    return for_xml(TokenBatch([map(str, tags)])).to_lists()[0]


def _on_one_line(passage: Passage) -> list[list[str]]:
    return [[_ANY_LINE_END.sub(" ", as_text(x)) for x in row] for row in document_values(passage)]


def field(before: str, column: Column, after: str = "", *, spell: Spell = _unbroken) -> Field:
    return Field(column.ids, TokenBatch([[f"{before}{tag}{after}" for tag in spell(column.tags)]]))


def by_document(passage: Passage, texts: Iterable[str]) -> Field:
    """Give each sentence the text of its document."""
    return Field(passage.documents, TokenBatch([texts]))


def at_documents(passage: Passage, texts: Iterable[str], otherwise: str = "") -> Field:
    """Give each document's text to its first sentence, and `otherwise` to the others."""
    with_words = np.flatnonzero(passage.has_words)
    changes = np.diff(passage.documents[with_words], prepend=-1 if passage.begins_document else 0)
    firsts, ids = with_words[changes > 0], np.zeros_like(passage.documents)
    ids[firsts] = 1 + passage.documents[firsts]
    return Field(ids, TokenBatch([[otherwise, *texts]]))


def _joinable(conllu: bytes) -> bytes:
    """End the text with a blank line, so that its last sentence does not run into the next file."""
    conllu = conllu.removeprefix(codecs.BOM_UTF8)
    *_, last_line = conllu[-100:].splitlines() or [b""]
    return conllu.rstrip(b"\r\n") + b"\n\n" if last_line.strip() else conllu
