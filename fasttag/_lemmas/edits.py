"""How a word becomes its lemma: edits, which are rules, and changes, which are stored answers."""

from __future__ import annotations

from difflib import SequenceMatcher
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from fasttag._formats.model_file import Sections, get_array, require
from fasttag._sparse.name_index import NameIndex

MAX_CHANGE_BYTES = 1 + 4 * 48  # what the compiled code has room for


class Edit(NamedTuple):
    """What to strip and add at each end. The middle of the word, never empty, is kept."""

    old_start: str = ""
    new_start: str = ""
    old_end: str = ""
    new_end: str = ""


IDENTITY = Edit()


def edit_between(word: str, lemma: str) -> Edit | None:
    """Return the edit that keeps the most letters, or None if the two have none in common."""
    start, lemma_start, size = 0, 0, len(commonprefix([word, lemma]))
    if 2 * size < min(len(word), len(lemma)):
        start, lemma_start, size = SequenceMatcher(None, word, lemma, False).find_longest_match()
    if not size:
        return None
    ends = word[start + size :], lemma[lemma_start + size :]
    return Edit(word[:start], lemma[:lemma_start], *ends)


def change_between(word: str, lemma: str) -> str:
    """Return how many letters to strip from the word's end, as a character, and what to add.

    Many words share a change, so a dictionary of changes is far smaller than one of lemmas.
    """
    n_kept = len(lemma) if word.startswith(lemma) else len(commonprefix([word, lemma]))
    return chr(len(word) - n_kept) + lemma[n_kept:]


def read_changes(section: Sections, *, are_lemmas: bool = False) -> NameIndex:
    """Read stored changes, or whole lemmas as the changes that strip every letter."""
    text = get_array(section, "text", np.uint8)
    sizes = get_array(section, "sizes", np.int64, below=MAX_CHANGE_BYTES + 1 - are_lemmas)
    require(sizes.all(), "a lemma is empty")
    if are_lemmas:
        text, sizes = np.insert(text, np.cumsum(sizes) - sizes, 127), sizes + 1
    require((text[np.cumsum(sizes) - sizes] < 128).all(), "a change is malformed")
    return NameIndex.from_section({"text": text, "sizes": sizes})
