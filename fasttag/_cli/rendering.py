"""The output formats of `fasttag tag`: each turns a tagged passage into bytes."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence

from fasttag._cli.passages import Passage
from fasttag._cli.writer import Writer
from fasttag._text.batch import TokenBatch

Render = Callable[[Passage], bytes]
Labels = Sequence[tuple[str, ...]]
"""For each label id, its tag in each chosen layer."""


def inline(labels: Labels, *, mends_cuts: bool) -> Render:
    """With `mends_cuts`, a line that was too long for one passage is still written as one."""
    _require_unbroken(labels, "inline")
    endings = _batch("/" + "/".join(tags) for tags in labels)

    def render(passage: Passage) -> bytes:
        output = Writer(passage, endings).inline()
        return output[:-1] + b" " if mends_cuts and passage.is_cut and output else output

    return render


def tsv(labels: Labels, *, mends_cuts: bool) -> Render:
    _require_unbroken(labels, "tsv")
    endings = _batch("\t" + "\t".join(tags) for tags in labels)

    def render(passage: Passage) -> bytes:
        output = Writer(passage, endings).tsv()
        return output[:-1] if mends_cuts and passage.is_cut else output

    return render


def jsonl(labels: Labels, *, names_files: bool) -> Render:
    values = (tags[0] if len(tags) == 1 else tags for tags in labels)
    endings = _batch(',"tag":' + json.dumps(value, separators=(",", ":")) for value in values)

    def render(passage: Passage) -> bytes:
        opening = f'{{"file":{json.dumps(passage.path)},' if names_files else "{"
        return Writer(passage, endings).jsonl(opening.encode())

    return render


def new_conllu(labels: Labels, layers: Sequence[str], *, has_paragraphs: bool) -> Render:
    _require_treebank_tags(labels, layers)
    rows = (dict(zip(layers, tags, strict=True)) for tags in labels)
    endings = _batch(
        f"\t_\t{row.get('upos', '_')}\t{row.get('xpos', '_')}\t{row.get('feats', '_')}\t_\t_\t_\t"
        for row in rows
    )
    return lambda passage: Writer(passage, endings).conllu(
        passage.n_sentences_before, has_paragraphs, not passage.follows_cut
    )


def retagged_conllu(labels: Labels, layers: Sequence[str], *, joins_files: bool) -> Render:
    """The input, with only these layers changed."""
    _require_treebank_tags(labels, layers)

    def render(passage: Passage) -> bytes:
        assert passage.label_ids is not None
        ids = passage.label_ids.tolist()
        columns = {layer: [labels[i][n] for i in ids] for n, layer in enumerate(layers)}
        confidences = [] if passage.confidences is None else passage.confidences.tolist()
        misc = [f"Confidence={confidence:.4f}" for confidence in confidences]
        texts, end = [], 0
        for block in passage.blocks:
            start, end = end, end + len(block.word_lines)
            tags = {layer: column[start:end] for layer, column in columns.items()}
            text = block.retagged(tags, misc[start:end])
            texts.append(_joinable(text, block.lines[-1]) if joins_files else text)
        return "".join(texts).encode()

    return render


def _joinable(text: str, last_line: str) -> str:
    """One file's last sentence must not run into the next file's first."""
    text = text.removeprefix("\ufeff")
    return text if last_line.isspace() else text.rstrip("\r\n") + "\n\n"


def _batch(endings: Iterable[str]) -> TokenBatch:
    return TokenBatch([endings])


def _require_unbroken(labels: Labels, format: str) -> None:
    for tag in (tag for tags in labels for tag in tags):
        if not tag or any(character in tag for character in "\t\r\n"):
            raise ValueError(f"the tag {tag!r} cannot be written as {format}: use --to jsonl")


def _require_treebank_tags(labels: Labels, layers: Sequence[str]) -> None:
    from fasttag._formats.conllu import COLUMNS

    _require_unbroken(labels, "conllu")
    if unknown := [layer for layer in layers if layer not in COLUMNS]:
        raise ValueError(
            f"CoNLL-U has no column for the layer {unknown[0]!r}: "
            "choose others with --layers, or use --to tsv"
        )
