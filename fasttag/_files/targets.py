"""The base of all output formats, and those formats that write sentence by sentence."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from json.encoder import encode_basestring_ascii
from typing import Any

import numpy as np

from fasttag._batches.batch import Column, TokenBatch, are_span_tags
from fasttag._files.escapes import for_xml
from fasttag._files.passages import Passage
from fasttag._files.reading import Input
from fasttag._files.rows import as_json, as_json_array, as_text, json_members
from fasttag._files.writer import Field, Writer
from fasttag._formats.conllu import COLUMNS, MISC, with_attribute
from fasttag._formats.layers import LEMMA
from fasttag._view import PAGE_START, as_html, sentences_html

Escape = Callable[[list[Any]], Iterable[str]]

TAB_OR_NEWLINE = re.compile(r"[\t\r\n]")
_ODD_SPACE = re.compile(r"[\t\r\n]|  ")
_ANY_LINE_END = re.compile("[\t\r\n\v\f\x1c-\x1e\x85\u2028\u2029]")
_NEW_DOCUMENT = re.compile(rb"\s*(?:#[^\r\n]*\s+)*?# newdoc")


@dataclass(frozen=True)
class Target:
    """An output format, set up for one job.

    `render` formats one passage, and runs on many threads. `write` takes the results in order, on
    one thread.
    """

    source: Input
    format: str
    layers: list[str]
    """The names of the passages' columns."""
    writes_spans: bool = False
    has_confidences: bool = False
    has_langs: bool = False

    def render(self, passage: Passage) -> Any:
        raise NotImplementedError

    def write(self, rendered: Iterable[Any], stream: Any) -> None:
        for data in rendered:
            stream.write(data)
            stream.flush()

    def ends_mid_line(self, passage: Passage) -> bool:
        """Return True if the last sentence is a long line that continues in the next passage."""
        return passage.is_cut and (self.source.kind == "tokens" or self.source.line_sentences)

    def kept_names(self, taken: Iterable[str]) -> list[str]:
        """Return the kept columns' names, with `doc_` before any that is in `taken`.

        If documents have languages, `lang` comes last.
        """
        lang = ["lang"] if self.has_langs else []
        names = {*taken, "id", *lang}
        return [f"doc_{x}" if x in names else x for x in self.source.keep_columns] + lang


class SentenceLines(Target):
    """A sentence a line: its text, its tokens, its lemmas, or its words with their tags."""

    def render(self, passage: Passage) -> bytes:
        openings = None
        if self.source.has_ids:
            rows = _document_cells(replace(passage, langs=[]))
            openings = by_document(passage, ("\t".join(row) + "\t" for row in rows))
        mark = "" if self.format == "lemmas" else "/"
        writer = Writer(
            passage, [tag_field(mark, c) for c in passage.columns.values()], (), openings
        )
        if self.format == "sentences":
            output = writer.sentences()
        else:
            output = writer.inline(with_words=self.format != "lemmas")
        is_joined = output and self.ends_mid_line(passage) and not self.source.has_ids
        return output[:-1] + b" " if is_joined else output


class Columns(Target):
    """A column file: a word and its tags on each line, with no header and no quoting."""

    def render(self, passage: Passage) -> bytes:
        output = Writer(passage, [tag_field("\t", c) for c in passage.columns.values()]).lines()
        return output[:-1] if self.ends_mid_line(passage) else output


class Vertical(Target):
    """Vertical text. Each document writes the `</text>` of the one before, and `write` the last."""

    def render(self, passage: Passage) -> bytes:
        fields = [tag_field("\t", column, escape=_as_xml) for column in passage.columns.values()]
        names = ["id", *(re.sub(r"\W|^(?=\d)", "_", name) for name in self.kept_names(()))]
        values = for_xml(TokenBatch(_document_cells(passage)), True).to_lists()
        attributes = ("".join(map(' {}="{}"'.format, names, row)) for row in values)
        starts = (f"</text>\n<text{text}>\n<s>\n" for text in attributes)
        escaped = replace(passage, words=for_xml(passage.words))
        openings = at_document_starts(passage, starts, "<s>\n")
        output = Writer(escaped, fields, (), openings).lines(b"</s>\n")
        return output if passage.n_sentences_before else output.removeprefix(b"</text>\n")

    def write(self, rendered: Iterable[bytes], stream: Any) -> None:
        if sum(map(stream.write, rendered)):
            stream.write(b"</text>\n")


class JsonObjects(Target):
    """An object for each sentence: one a line, or all in one array."""

    def render(self, passage: Passage) -> bytes:
        first, *others = passage.columns.values()
        fields = [tag_field(',"tag":[' if others else ',"tag":', first, escape=as_json_strings)]
        for i, column in enumerate(others, 1):
            closing = "]" if i == len(others) else ""
            fields.append(tag_field(",", column, closing, escape=as_json_strings))
        openings = by_document(passage, self.openings(passage, ["text", "tokens"]))
        return Writer(passage, fields, (), openings).jsonl()

    def write(self, rendered: Iterable[bytes], stream: Any) -> None:
        super().write(as_json_array(rendered) if self.format == "json" else rendered, stream)

    def openings(self, passage: Passage, later_keys: list[str]) -> list[str]:
        """Return, for each document, the text with which each of its JSON objects begins."""
        file = f'"file":{as_json(passage.path)},' if len(self.source.files) > 1 else ""
        if not self.source.has_ids:
            return [f'{{"lang":"{lang}",{file}' for lang in passage.langs] or ["{" + file]
        names = ["id", *self.kept_names(["file", *later_keys])]
        return [f"{{{members}{file}" for members in json_members(names, document_values(passage))]


class NewConllu(Target):
    """CoNLL-U that is built from raw text or tokens."""

    def render(self, passage: Passage) -> bytes:
        fields, blanks = [], ""
        for layer in COLUMNS:
            if layer in passage.columns:
                fields.append(tag_field(blanks + "\t", passage.columns[layer]))
            blanks = "" if layer in passage.columns else blanks + "\t_"
        misc = [
            tag_field(f"{name}=", c, "|")
            for name, c in passage.columns.items()
            if name not in COLUMNS
        ]
        openings = None
        if self.source.has_ids or self.has_langs:
            names = self.kept_names(()) if self.has_langs else passage.kept
            keys = ["newdoc id", *(f"meta::{' '.join(name.split())}" for name in names)]
            comments = (
                "".join(map("# {} = {}\n".format, keys, x)) for x in _document_cells(passage)
            )
            openings = at_document_starts(passage, comments)
        has_paragraphs = self.source.kind == "text" and not self.source.line_sentences
        return Writer(passage, fields, misc, openings).conllu(
            f"{blanks}\t_\t_\t_\t".encode(), has_paragraphs, not passage.follows_cut
        )


class RetaggedConllu(Target):
    """CoNLL-U that copies its input, and changes only the passage's layers."""

    def render(self, passage: Passage) -> bytes:
        assert passage.rows is not None
        columns = {
            name: Column(c.ids, _without_breaks(c.tags)) for name, c in passage.columns.items()
        }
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
            output = _with_final_blank_line(output)
        if self.source.has_ids and passage.begins_document and not _NEW_DOCUMENT.match(output):
            return f"# newdoc id = {_document_cells(passage)[0][0]}\n".encode() + output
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


def _without_breaks(tags: list[Any]) -> list[str]:
    """Return the tags as text on one line: a lemma may have a line break where its word does."""
    texts = list(map(str, tags))
    if not _ODD_SPACE.search("".join(texts)):
        return texts
    return [" ".join(text.split()) or " " if _ODD_SPACE.search(text) else text for text in texts]


def _as_xml(tags: list[Any]) -> Iterable[str]:
    return for_xml(TokenBatch([map(str, tags)])).to_lists()[0]


def _document_cells(passage: Passage) -> list[list[str]]:
    """Return each document's id, kept values and language as texts without tabs or line ends."""
    return [[_ANY_LINE_END.sub(" ", as_text(x)) for x in row] for row in document_values(passage)]


def tag_field(
    before: str, column: Column, after: str = "", *, escape: Escape = _without_breaks
) -> Field:
    """Return a field that writes each word's escaped tag between `before` and `after`."""
    return Field(column.ids, TokenBatch([[f"{before}{tag}{after}" for tag in escape(column.tags)]]))


def by_document(passage: Passage, texts: Iterable[str]) -> Field:
    """Return a field that writes a document's text for each of its sentences."""
    return Field(passage.documents, TokenBatch([texts]))


def at_document_starts(passage: Passage, texts: Iterable[str], otherwise: str = "") -> Field:
    """Return a field with a document's text for its first sentence, and `otherwise` for others."""
    with_words = np.flatnonzero(passage.has_words)
    changes = np.diff(passage.documents[with_words], prepend=-1 if passage.begins_document else 0)
    firsts, ids = with_words[changes > 0], np.zeros_like(passage.documents)
    ids[firsts] = 1 + passage.documents[firsts]
    return Field(ids, TokenBatch([[otherwise, *texts]]))


def _with_final_blank_line(conllu: bytes) -> bytes:
    """End the text with a blank line, so that its last sentence does not run into the next file."""
    conllu = conllu.removeprefix(codecs.BOM_UTF8)
    *_, last_line = conllu[-100:].splitlines() or [b""]
    return conllu.rstrip(b"\r\n") + b"\n\n" if last_line.strip() else conllu
