"""Turn spans by character offsets into BIO tags, on the tokens that a model cuts."""

from __future__ import annotations

import re
import warnings
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

from fasttag._formats.atomic import StrPath
from fasttag._formats.sentence import Sentence
from fasttag._formats.span_exports import (
    CharacterSpan,
    JsonObject,
    reason_to_leave_out,
    text_and_spans,
)
from fasttag._formats.text_files import FormatError, OnError, display_name, report

TagText = Callable[[str], Sequence[Sequence[Any]]]
"""A tagger's `tag_text`: it gives sentences of tokens that have `text`, `start` and `end`."""

_MAX_LOCATIONS_SHOWN = 20
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
_WHITESPACE = re.compile(r"\s|\\[nr]")  # Label Studio spells out a span's line breaks


def read_span_records(
    path: StrPath,
    records: Iterable[tuple[int, JsonObject]],
    layers: Sequence[str],
    on_error: OnError,
    tag_text: TagText | None,
    unit: str,
) -> Iterator[Sentence]:
    """Yield the tagged sentences, and then warn of the texts and spans that did not fit.

    `unit` is what the records' numbers count: "line" or "row".
    """
    name = display_name(path)
    if tag_text is None:
        raise ValueError(
            f"{name} has spans by character offsets, so a model must cut its texts into tokens: "
            "read it with read_corpus(tagger=)"
        )
    if len(layers) != 1:
        raise ValueError(f"{name} has one layer of spans, not {', '.join(layers)}")
    locations: dict[str, list[str]] = defaultdict(list)
    has_spans = False
    for number, record in records:
        if reason := reason_to_leave_out(record):
            locations[f"texts left out as {reason}"].append(f"{unit} {number}")
            continue
        try:
            text, spans = text_and_spans(record, layers[0])
            sentences = tag_text(text)
            tokens = list(chain(*sentences))
            spans = _with_python_offsets(text, spans, tokens)
        except LookupError as error:
            report(FormatError(path, number, error.args[0], unit), on_error)
            continue
        tags, misfits = _bio_tags(spans, tokens)
        for problem, (start, end, *_) in misfits:
            locations[problem].append(f"{unit} {number} at {start}-{end} {text[start:end]!r:.40}")
        has_spans |= bool(spans)
        # No sentence ends inside a span.
        ends = accumulate(map(len, sentences))
        edges = [0, *(i for i in ends if i == len(tags) or not tags[i].startswith("I-"))]
        for first, stop in pairwise(edges):
            yield Sentence([t.text for t in tokens[first:stop]], {layers[0]: tags[first:stop]})
    for problem, found in locations.items():
        more = ", and more" if len(found) > _MAX_LOCATIONS_SHOWN else ""
        shown = ", ".join(found[:_MAX_LOCATIONS_SHOWN])
        warnings.warn(f"{name}: {problem}: {len(found):,} ({shown}{more})", stacklevel=2)
    if not has_spans:
        raise ValueError(f"{name} has no accepted text with a labelled span")


def _with_python_offsets(
    text: str, spans: list[CharacterSpan], tokens: Sequence[Any]
) -> list[CharacterSpan]:
    """Return the spans with Python's offsets, and without whitespace at their ends.

    Doccano counts an emoji as two characters, as JavaScript does, but keeps the offsets of
    imported spans as they were. So a text takes the reading that fits its tokens better.
    """
    astral = [match.start() + i for i, match in enumerate(_BEYOND_16_BITS.finditer(text))]
    from_utf16 = [
        s._replace(
            start=s.start - bisect_left(astral, s.start), end=s.end - bisect_left(astral, s.end)
        )
        for s in spans
    ]
    readings = [[_trimmed(text, span) for span in reading] for reading in (spans, from_utf16)]
    starts, ends = {token.start for token in tokens}, {token.end for token in tokens}
    best = max(
        readings,
        key=lambda reading: (
            None not in reading,
            sum((s.start in starts) + (s.end in ends) for s in reading if s),
        ),
    )
    if None in best:
        start, end, _, quoted = spans[best.index(None)]
        problem = f"is not {quoted!r:.40} in" if quoted else "is not inside"
        raise LookupError(
            f"the span {start}-{end} {problem} the text, which has {len(text)} "
            "characters: was the text changed after it was labelled?"
        )
    return list(filter(None, best))


def _trimmed(text: str, span: CharacterSpan) -> CharacterSpan | None:
    """Return the span without whitespace at its ends, or None if it does not match the text."""
    covered = text[span.start : span.end]
    if span.start < 0 or span.end > len(text) or span.end <= span.start:
        return None
    if span.text is not None and _WHITESPACE.sub("", span.text) != _WHITESPACE.sub("", covered):
        return None
    start = span.end - len(covered.lstrip())
    return span._replace(start=start, end=start + len(covered.strip()), text=None)


def _bio_tags(
    spans: Iterable[CharacterSpan], tokens: Sequence[Any]
) -> tuple[list[str], list[tuple[str, CharacterSpan]]]:
    """Return a tag for each token, and each span that did not fit, with what was done to it."""
    starts, ends = [token.start for token in tokens], [token.end for token in tokens]
    tags, misfits = ["O"] * len(tokens), []
    for span in sorted(dict.fromkeys(spans), key=lambda s: (s.start - s.end, s.start)):
        first, stop = bisect_right(ends, span.start), bisect_left(starts, span.end)
        if first >= stop:
            misfits.append(("spans left out because they cover no token", span))
        elif any(tags[i] != "O" for i in range(first, stop)):
            misfits.append(("spans left out because they overlap one as long or longer", span))
        else:
            tags[first:stop] = [f"B-{span.label}"] + [f"I-{span.label}"] * (stop - first - 1)
            if (starts[first], ends[stop - 1]) != (span.start, span.end):
                misfits.append(("spans that miss token edges, widened to whole tokens", span))
    return tags, misfits
