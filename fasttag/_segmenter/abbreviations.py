"""Teach a segmenter the common English abbreviations, most of which any one treebank lacks.

Each is put into a few stretches of the treebank's own text, at places where it could stand.
"""

from __future__ import annotations

import random
import re

from fasttag._segmenter.marked_text import STOP, TOKEN

MIN_KNOWN = 15  # a treebank with fewer of them is in another language, or cuts their stops off
N_EXAMPLES = 8  # of each abbreviation, at each kind of place
CONTEXT = 2  # chunks on each side

# Without their last stops. Those that are also common words, such as Sat and Mass, are left out.
BEFORE_NAMES = """
    Mr Mrs Ms Messrs Mme Mlle Dr Drs Prof Rev Fr Msgr Hon Pres Gov Sen Sens Rep Atty Supt Det Insp
    Gen Lt Col Maj Capt Cmdr Adm Brig Sgt Cpl Pvt St Mt Ft v vs cf viz e.g i.e
"""
BEFORE_NUMBERS = """
    Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec No Nos Fig Eq Eqs Vol Vols Ch Chap Sec Ref
    Apt Tel p pp vol ca approx est ext al
"""
AFTER_NAMES = """
    Inc Corp Co Ltd Bros Jr Sr Esq Ph.D M.D Dept Univ Assn Ave Blvd Rd U.S U.K U.N U.S.A D.C N.Y
    N.J Ala Ariz Calif Colo Conn Fla Ga Kan Ky Md Mich Minn Mo Neb Nev Okla Tenn Tex Va Vt Wis Wyo
    a.m p.m etc al
"""

_NAME = re.compile(rf"(?<=[a-z,] {TOKEN})(?=[A-Z][a-z])")
_NUMBER = re.compile(rf"(?<=[a-z,] {TOKEN})(?=\d)")
_NAME_END = re.compile(rf"(?<=[a-z])(?=(?:{TOKEN},)? {TOKEN}[a-z])")
_SENTENCE_END = re.compile(rf"(?<=[a-z]){TOKEN}\.(?= {STOP}{TOKEN}[A-Z])")


def abbreviation_examples(marked: str, rng: random.Random) -> list[str]:
    """Short paragraphs of marked text."""
    known = set(re.findall(rf"{TOKEN}([A-Za-z.]+)\.", marked))
    if len(known & set((BEFORE_NAMES + BEFORE_NUMBERS + AFTER_NAMES).split())) < MIN_KNOWN:
        return []
    examples = []
    for abbreviations, pattern, spelling, n_examples in (
        (BEFORE_NAMES, _NAME, f"{{}}. {TOKEN}", N_EXAMPLES),
        (BEFORE_NUMBERS, _NUMBER, f"{{}}. {TOKEN}", N_EXAMPLES),
        (BEFORE_NUMBERS, _SENTENCE_END, f" {TOKEN}{{}}. {TOKEN}5{TOKEN}.", N_EXAMPLES // 4),
        (AFTER_NAMES, _NAME_END, f" {TOKEN}{{}}.", N_EXAMPLES),
        (AFTER_NAMES, _NAME, f"{{}}. {TOKEN}", N_EXAMPLES),
        (AFTER_NAMES, _SENTENCE_END, f" {TOKEN}{{}}.", N_EXAMPLES),
    ):
        places = [match.span() for match in pattern.finditer(marked)]
        for abbreviation in abbreviations.split():
            for start, end in rng.sample(places, min(n_examples, len(places))):
                before = marked[max(start - 200, 0) : start].split(" ")[-CONTEXT - 1 :]
                after = marked[end : end + 200].split(" ")[: CONTEXT + 1]
                examples.append(" ".join(before) + spelling.format(abbreviation) + " ".join(after))
    return examples
