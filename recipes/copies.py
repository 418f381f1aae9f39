"""Copies of a sentence as other people would write it, so that the model knows those ways too."""

from __future__ import annotations

import random
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from recipes.lexicons import inflections
from recipes.names_lists import written_lines

Row = tuple[str, str, str]
"""A word, its UPOS and its XPOS."""

CASES = ((str.lower, 0.2), (str.upper, 0.05), (str.capitalize, 0.05))
CURLY_QUOTES = {('"', "``"): "“", ('"', "''"): "”"}
CURLY_SHARE = 0.3

EMOJI_SHARE = 0.025
_PICTURES = [(0x231A, 0x231C), (0x23E9, 0x23FB), (0x25FB, 0x25FF), (0x2600, 0x27C0)]
_PICTURES += [(0x2B05, 0x2B08), (0x2B1B, 0x2B1D), (0x2B50, 0x2B56), (0x1F1E6, 0x1FB00)]
EMOJI = [c for r in _PICTURES for c in map(chr, range(*r)) if unicodedata.category(c) == "So"]
_EMOJI = frozenset(EMOJI)

ACRONYM_SHARE = 0.4
_INITIALS = "AAAABBCCCCDDEEEFFGHHIIIJKLMMNNNOOPPRRSSSSTTUUVW"

OLD_IT_SHARE = 0.06

MAX_QUESTION = 12
_QUESTION_WORDS = ("Where", "When", "Why", "How")
_AUXILIARIES = {"VBZ": "does", "VBP": "do", "VBD": "did"}

MAX_HEADLINE = 14
_CLAUSE_STARTS = ("WP", "WRB", "WDT", "PRP", "EX", ",", "``", ":")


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


def with_emoji(rows: list[Row], rng: random.Random) -> list[Row]:
    """The treebank has no emoji, so the teacher only guesses at them: here all are SYM."""
    rows = [(row[0], "SYM", "NFP") if row[0][0] in _EMOJI else row for row in rows]
    if rng.random() < EMOJI_SHARE:
        place = rng.choice([0, len(rows), len(rows), len(rows) - 1, rng.randrange(len(rows))])
        emoji = [
            e + rng.choice(["", "", "\ufe0f"]) for e in rng.choices(EMOJI, k=rng.randint(1, 3))
        ]
        rows[place:place] = [(e, "SYM", "NFP") for e in emoji]
    return rows


def with_acronym(rows: list[Row], rng: random.Random) -> list[Row] | None:
    """Put a real or a random acronym for a name after "the", as the treebank seldom does."""
    places = [i for i in range(1, len(rows)) if rows[i - 1][0] in ("the", "The")]
    starts = [i for i in places if rows[i][2] == "NNP"]
    if not starts or rng.random() > ACRONYM_SHARE:
        return None
    start = stop = rng.choice(starts)
    while stop < len(rows) and rows[stop][1] == "PROPN":
        stop += 1
    coined = "".join(rng.choices(_INITIALS, k=rng.choice([3, 4, 4, 5, 5])))
    acronym = rng.choice([coined, coined, rng.choice(_real_acronyms())])
    return [*rows[:start], (acronym, "PROPN", "NNP"), *rows[stop:]]


@cache
def _real_acronyms() -> list[str]:
    names = "; ".join(written_lines("organisations")).split("; ")
    return [name for name in names if name.isalpha() and name.isupper()]


def with_old_it(rows: list[Row], rng: random.Random) -> list[Row] | None:
    """Write "it is" and "it was" as the "'tis" and "'twas" that the treebank lacks."""
    spelled = {"it": "'t", "It": "'T"}
    copy = [
        (spelled.get(word, word) if following in ("is", "was") else word, upos, xpos)
        for (word, upos, xpos), (following, _, _) in pairwise(rows)
    ] + rows[-1:]
    return copy if copy != rows and rng.random() < OLD_IT_SHARE else None


def as_question(rows: list[Row], rng: random.Random) -> list[Row] | None:
    """Turn "The ferry docks at noon." into "When does the ferry dock?", where a noun could end."""
    verb = next((i for i, row in enumerate(rows) if row[1] not in ("DET", "ADJ", "NOUN")), 0)
    if not (1 < verb < min(len(rows) - 1, MAX_QUESTION) and rows[0][2] == "DT"):
        return None
    word, upos, xpos = rows[verb]
    is_plain = (rows[verb - 1][1], upos) == ("NOUN", "VERB") and xpos in _AUXILIARIES
    has_object = rows[verb + 1][1] not in ("ADP", "ADV", "PUNCT")
    if not is_plain or has_object or (word, xpos) not in _base_forms():
        return None
    auxiliary = rng.choice([(_AUXILIARIES[xpos], "AUX", xpos)] * 3 + [("will", "AUX", "MD")])
    return [
        (rng.choice(_QUESTION_WORDS), "ADV", "WRB"),
        auxiliary,
        (rows[0][0].lower(), *rows[0][1:]),
        *rows[1:verb],
        (_base_forms()[word, xpos], upos, "VB"),
        ("?", "PUNCT", "."),
    ]


def as_headline(rows: list[Row], rng: random.Random) -> list[Row] | None:
    """A plain statement in the present tense, with no articles, form of "be" or full stop."""
    if rows[-1][0] != "." or any(xpos in _CLAUSE_STARTS for _, _, xpos in rows):
        return None
    rows = [row for row in rows[:-1] if row[0].lower() not in ("a", "an", "the")]
    verb = next((i for i, row in enumerate(rows) if row[2] in ("VBD", "VBZ", "VBP", "MD")), 0)
    if not (verb and len(rows) <= MAX_HEADLINE and rows[verb - 1][1] in ("NOUN", "PROPN")):
        return None
    word, upos, xpos = rows[verb]
    if word in ("is", "are", "was", "were"):
        del rows[verb]
    elif word == "will":
        rows[verb] = ("to", "PART", "TO")
    elif (upos, xpos) == ("VERB", "VBD"):
        present = "VBP" if rows[verb - 1][2].endswith("S") else "VBZ"
        if (word, present) not in _present_forms():
            return None
        rows[verb] = (_present_forms()[word, present], upos, present)
    is_titled = rng.random() < 0.5

    def spelled(i: int, word: str, upos: str) -> str:
        is_small = upos in ("ADP", "CCONJ", "PART") and len(word) < 4
        return word[0].upper() + word[1:] if i == 0 or (is_titled and not is_small) else word

    return [(spelled(i, word, upos), upos, xpos) for i, (word, upos, xpos) in enumerate(rows)]


@cache
def _base_forms() -> dict[tuple[str, str], str]:
    return {(form, xpos): lemma for form, (_, xpos), lemma in reversed(list(inflections()))}


@cache
def _present_forms() -> dict[tuple[str, str], str]:
    """By a verb's past form, and VBZ or VBP."""
    forms = {(lemma, xpos): form for form, (_, xpos), lemma in reversed(list(inflections()))}
    pasts = [(form, lemma) for form, (_, xpos), lemma in inflections() if xpos == "VBD"]
    return {
        (past, xpos): forms[lemma, xpos]
        for past, lemma in pasts
        for xpos in ("VBZ", "VBP")
        if (lemma, xpos) in forms
    }
