"""The output format that shows tagged text as one page."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any

from fasttag._batches.spans import are_span_tags
from fasttag._files.passages import Passage
from fasttag._files.rows import as_text
from fasttag._files.targets import Target, document_values
from fasttag._formats.sentence import LEMMA
from fasttag._view import PAGE_START, as_html, sentences_html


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
