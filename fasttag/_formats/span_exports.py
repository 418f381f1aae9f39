"""Texts with spans by character offsets, as Doccano, Prodigy and Label Studio export them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_TEXT_KEYS = ("text", "data")
_SPAN_KEYS = ("spans", "label", "labels", "entities", "annotations")
_ANSWERS = ("accept", "reject", "ignore")
_INTEGER = re.compile(r"-?[0-9]{1,18}")

JsonObject = dict[str, Any]


class CharacterSpan(NamedTuple):
    start: int
    end: int
    label: str
    text: str | None = None
    """What the export says that the span covers, if it does."""


def are_span_records(records: Sequence[JsonObject]) -> bool:
    """Return True if a file's first records hold texts with spans, and not tagged tokens."""
    for tokens in map(records[0].get, ("tokens", "words", "token", "word", "form", "text")):
        first = tokens[0] if isinstance(tokens, list) and tokens else {}
        if not isinstance(first, dict) or "tag" in first:
            return False
    return any(_is_task(r) or r.get("answer") in _ANSWERS or _span_lists(r) for r in records)


def reason_to_leave_out(record: JsonObject) -> str | None:
    """Return why a record is not a complete annotation of its text, or None if it is one."""
    if record.get("answer") in ("reject", "ignore"):
        return "rejected or ignored"
    if record.get("_view_id") in ("ner", "spans", "pos"):  # Prodigy's yes-or-no interfaces
        return "only a yes or no to one span"
    if not (_annotations(record) if _is_task(record) else record.get("annotation_id", True)):
        return "skipped or not yet labelled"
    return None


def text_and_spans(record: JsonObject, layer: str) -> tuple[str, list[CharacterSpan]]:
    """Return a record's text and spans, or raise `LookupError` with what is wrong."""
    if _is_task(record):
        chosen = max(reversed(_annotations(record)), key=lambda a: bool(a.get("ground_truth")))
        results = [r for r in _objects(chosen.get("result")) if r.get("type", "labels") == "labels"]
        fields, items = record["data"], [result.get("value") for result in results]
    else:
        lists = _span_lists(record)
        fields = record
        items = lists.get(layer) or [item for spans in lists.values() for item in spans]
    texts = [fields[key] for key in _TEXT_KEYS if isinstance(fields.get(key), str)]
    if not texts and _is_task(record):  # a project may call its text anything
        texts = sorted((x for x in fields.values() if isinstance(x, str)), key=len, reverse=True)
    if not texts:
        raise LookupError("the spans have no text: expected it under the key 'text'")
    return texts[0], [span for item in items for span in _read_spans(item)]


def as_label(value: Any) -> str:
    """Return a JSON or Parquet label as a string. JSON's numbers come as a subclass of `str`."""
    if (type(value) is str and value) or _INTEGER.fullmatch(str(value)):
        return str(value)
    raise LookupError(f"a label must be a string or an integer, not {value!r:.60}")


def _is_task(record: JsonObject) -> bool:
    """Return True for a task of Label Studio's full JSON."""
    return isinstance(record.get("data"), dict) and bool({"annotations", "completions"} & {*record})


def _annotations(task: JsonObject) -> list[JsonObject]:
    """Return the annotations of a Label Studio task, without the cancelled or skipped ones."""
    found = _objects(task.get("annotations") or task.get("completions"))
    return [item for item in found if not (item.get("was_cancelled") or item.get("skipped"))]


def _objects(value: Any) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _span_lists(record: JsonObject) -> dict[str, list[Any]]:
    """Return the lists of spans by key. Label Studio's short JSON may use any key."""
    return {
        key: value
        for key, value in record.items()
        if isinstance(value, list)
        and value
        and isinstance(value[0], dict | list)
        and (key in _SPAN_KEYS or (key != "tokens" and _has_offsets_and_label(value[0])))
    }


def _has_offsets_and_label(item: JsonObject | list[Any]) -> bool:
    if isinstance(item, list):
        return len(item) == 3 and type(item[2]) is str and bool(_INTEGER.fullmatch(str(item[0])))
    return "start" in item and ("label" in item or "labels" in item)


def _read_spans(item: Any) -> list[CharacterSpan]:
    """Read `[start, end, label]` or an object, which gives a span for each of its labels."""
    fields = item if isinstance(item, dict) else {}
    if isinstance(item, list):
        fields = dict(zip(("start", "end", "label"), item, strict=False))
    if fields.get("answer") in ("reject", "ignore"):
        return []
    start, end = (str(fields.get(x, fields.get(f"{x}_offset"))) for x in ("start", "end"))
    start, end = start.removesuffix(".0"), end.removesuffix(".0")  # as pandas may write them
    if not (_INTEGER.fullmatch(start) and _INTEGER.fullmatch(end)):
        raise LookupError(f"a span needs whole numbers for its start and end, not {item!r:.80}")
    labels = fields.get("labels")
    if not (isinstance(labels, list) and labels):
        labels = [fields.get("labels", fields.get("label"))]
    text = fields["text"] if isinstance(fields.get("text"), str) else None
    return [CharacterSpan(int(start), int(end), as_label(label), text) for label in labels]
