"""The prose of documents, web pages, mail and subtitles: the text that a reader of them sees."""

from __future__ import annotations

import html
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from typing import Any

from fasttag._core.atomic import StrPath
from fasttag._io.text_files import FormatError, read_bytes, read_text, valid_text
from fasttag._text.folding import BLOCK_TAGS

NEEDS_EXTRA = "it needs the markup extra: pip install 'fasttag-nlp[markup]'"
MAX_UNPACKED = 1 << 28
"""The most bytes of XML in a Word file or a workbook."""

_HIDDEN = (
    "script,style,noscript,template,svg,iframe,rt,rp,datalist,noembed,noframes,[hidden],"
    '[style*="display:none" i],[style*="display: none" i]'
)
_BLOCKS = ",".join(
    [*BLOCK_TAGS, "button,dialog,dir,hgroup,legend,listing,marquee,menu,search,textarea,xmp"]
)
_BREAK = "\u2029"
_EMPTY_ELEMENT = r"<(\w[\w:-]*)((?:\s[^<>]*)?)/>"
_CDATA = r"<!\[CDATA\[([^\]<]*(?:(?:\](?!\]>)|<(?!!\[CDATA))[^\]<]*)*)\]\]>"
_FRONT_MATTER = r"(?s)\A(---|\+\+\+)[ \t]*\n[\w-]+ *[:=].*?\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
_LINE_BREAK_TAG = r"(?i)<br\s*/?>"


def read_prose(path: StrPath, format: str, encoding: str) -> str:
    """Return the text of a file in one of `MARKUP_FORMATS`."""
    try:
        if format in _FROM_BYTES:
            data = b"".join(read_bytes(path))
            return valid_text(_FROM_BYTES[format](data)) if data else ""
        source = "".join(read_text(path, encoding)).replace("\r\n", "\n").replace("\r", "\n")
        return _FROM_TEXT[format](source) if source.strip() else ""
    except (FormatError, OSError):
        raise
    except ImportError:
        problem = NEEDS_EXTRA
    except Exception as error:  # each library has its own ways to fail on a damaged file
        problem = f"it cannot be read as {format}: {error}"
    advice = '; or, to tag it as it is, `format="text"`' if format not in ("docx", "pdf") else ""
    raise FormatError(path, 0, problem + advice)


def checked_archive(data: bytes) -> io.BytesIO:
    """Return the bytes as a file, unless they are an archive that unpacks past the limit."""
    from zipfile import ZipFile

    with ZipFile(file := io.BytesIO(data)) as archive:
        if (
            sum(x.file_size for x in archive.infolist() if "/media/" not in x.filename)
            > MAX_UNPACKED
        ):
            raise ValueError(f"it unpacks to over {MAX_UNPACKED:,} bytes, so split it")
    return file


def _from_html(source: str, hidden: str = _HIDDEN) -> str:
    from selectolax.lexbor import LexborHTMLParser

    # HTML's parser takes XHTML's `<script/>` for the start of a script, and CDATA for a comment.
    source = re.sub(_CDATA, lambda section: html.escape(section[1]), source)
    page = LexborHTMLParser(re.sub(_EMPTY_ELEMENT, r"<\1\2></\1>", source))
    for node in reversed(page.css(hidden)):
        if node.tag not in ("html", "body"):  # which a script would show
            node.decompose(recursive=False)
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    blocks = page.root.text().split(_BREAK) if page.root else []
    return "\n\n".join(filter(None, (" ".join(block.split()) for block in blocks)))


def _from_markdown(source: str) -> str:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    return _from_html(parser.render(re.sub(_FRONT_MATTER, "", source)), f"{_HIDDEN},pre")


def _from_docx(data: bytes) -> str:
    import mammoth

    result = mammoth.convert_to_html(checked_archive(data), convert_image=lambda image: [])
    return _from_html(result.value, f'{_HIDDEN},a[href^="#footnote-"],a[href^="#endnote-"]')


def _from_pdf(data: bytes) -> str:
    import pypdfium2

    pages = []
    with closing(pypdfium2.PdfDocument(data)) as document:
        for page in document:
            with closing(page), closing(page.get_textpage()) as layer:
                pages.append(layer.get_text_range())
    # PDFium marks a hyphen that ends a line, and joins the lines.
    text = re.sub("[\x02\ufffe]", "-\n", "\n".join(pages).replace("\r\n", "\n"))
    if not text.strip():
        raise ValueError("it has no text, so if it is a scan, run OCR on it")
    return text


def _from_mail(data: bytes) -> str:
    from email import message_from_bytes, policy

    return "\n\n".join(_texts_in_mail(message_from_bytes(data, policy=policy.default)))


def _texts_in_mail(part: Any) -> Iterator[str]:
    """Yield each text that a reader is shown: a picture may part two, or one may be forwarded."""
    kind = part.get_content_type()
    if part.is_attachment():
        return
    if kind == "multipart/alternative" and part.is_multipart():
        versions = sorted(part.get_payload(), key=lambda x: x.get_content_type() != "text/plain")
        texts = ([*_texts_in_mail(version)] for version in versions)
        yield from next((own for own in texts if "".join(own).strip()), ())
    elif part.is_multipart() and (kind == "message/rfc822" or kind.startswith("multipart/")):
        for inner in part.get_payload():
            yield from _texts_in_mail(inner)
    elif kind.startswith("multipart/") and part.get_payload().strip():
        raise ValueError("its parts are not marked as its header says")
    elif kind in ("text/plain", "text/html"):
        if part.get_content_charset() is None:
            part.set_param("charset", "utf-8")
        text = part.get_content().replace("\r\n", "\n")
        yield _from_html(text) if kind == "text/html" else text


def _from_srt(source: str) -> str:
    from pysubs2 import SSAFile

    # The library takes the number that ends a cue for the next one's, so the last needs one too.
    lines = re.sub(_LINE_BREAK_TAG, " ", source) + "\n\n0"
    if not (cues := SSAFile.from_string(lines, format_="srt")):
        raise ValueError("no line has a cue's times")
    return _join_cues([cue.plaintext for cue in cues])


def _from_vtt(source: str) -> str:
    import webvtt

    # Rolling captions begin with a line of one space, which does not end the cue.
    source = re.sub(
        r"(?m)^([^\n>]*-->.*\n)[ \t]+\n(?=.)", r"\1", re.sub(_LINE_BREAK_TAG, " ", source)
    )
    source = re.sub(r"<rt>[^<]*(?:</rt>)?", "", source)
    return _join_cues([cue.text for cue in webvtt.from_string(source).captions])


def _join_cues(texts: list[str]) -> str:
    """Return a line for each cue. In rolling captions, each leaves out what it repeats."""
    cues = [[x for line in text.split("\n") if (x := " ".join(line.split()))] for text in texts]
    repeats = [0, *(_overlap(*pair) for pair in pairwise(cues))]
    rolls = 4 * sum(0 < n < len(cue) for n, cue in zip(repeats, cues, strict=False)) >= len(cues)
    lines = (" ".join(cue[n * rolls :]) for n, cue in zip(repeats, cues, strict=False))
    return "\n".join(filter(None, (" ".join(html.unescape(line).split()) for line in lines)))


def _overlap(before: Sequence[str], cue: Sequence[str]) -> int:
    return next((n for n in range(min(len(cue), 4), 0, -1) if before[-n:] == cue[:n]), 0)


_FROM_TEXT: dict[str, Callable[[str], str]] = {
    "html": _from_html,
    "markdown": _from_markdown,
    "srt": _from_srt,
    "vtt": _from_vtt,
}
_FROM_BYTES: dict[str, Callable[[bytes], str]] = {
    "docx": _from_docx,
    "pdf": _from_pdf,
    "eml": _from_mail,
}
MARKUP_FORMATS = (*_FROM_TEXT, *_FROM_BYTES)
BINARY_FORMATS = ("docx", "pdf", "xlsx", "parquet")
