"""Copies of a sentence as other people would write it, so that the model knows those ways too."""

from __future__ import annotations

import random
from collections.abc import Iterator

Row = tuple[str, str, str]
"""A word, its UPOS and its XPOS."""

CASES = ((str.lower, 0.2), (str.upper, 0.05), (str.capitalize, 0.05))
CURLY_QUOTES = {('"', "``"): "“", ('"', "''"): "”"}
CURLY_SHARE = 0.3


def respellings(rows: list[Row], rng: random.Random) -> Iterator[list[Row]]:
    """Each kind of copy with its probability, where it differs from the sentence."""
    copies = [
        [(change(word), upos, xpos) for word, upos, xpos in rows]
        for change, share in CASES
        if rng.random() < share
    ]
    if rng.random() < CURLY_SHARE:
        copies.append([(CURLY_QUOTES.get((w, xpos), w), upos, xpos) for w, upos, xpos in rows])
    return (copy for copy in copies if copy != rows)
