"""Copies of a sentence with other names in it, or in other cases."""

from __future__ import annotations

import random
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from fasttag._text.segmenter.segmenter import Segmenter
from recipes.names_data import TITLES, Example, spans_of, tags_of
from recipes.names_lists import Lists, written_lines

# For each slot of a frame, the type of its names and the lists that they are drawn from.
SOURCES = {
    "FIRM": ("ORG", ("written organisations",) * 2 + ("large companies", "companies", "brands")),
    "BODY": ("ORG", ("written organisations", "organisations", "ror", "ror-acronyms", "parties")),
    "PLACE": ("LOC", ("written places", "places", "cities", "regions", "regions", "towns")),
    "COUNTRY": ("LOC", ("regions",)),
    "PERSON": ("PER", ("persons",)),
    "FAMILY": ("PER", ("English last names",)),
    "OTHER": ("MISC", ("written others",)),
    "ROLE": ("", ("written roles",)),
    "ABBREVIATION": ("", ("written abbreviations",)),
}
SLOTS_OF = {"ORG": ("FIRM", "BODY"), "LOC": ("PLACE",), "PER": ("PERSON",)}
LEGAL_FORMS = (" Inc.", ", Inc.", " Corp", " Ltd", " LLC", ", LLC", " LLP", " plc", " GmbH", " AG")
PARTICLES = ("van ", "van der ", "van den ", "von ", "de ", "de la ", "da ", "del ", "di ", "du ")
PARTICLES += ("bin ", "al-", "el-")
COINED_SHARE = 0.08
WITH_S_SHARE = 0.02  # "Macy's" has the shape of a person's possessive, so it needs more examples
MAX_SWAPPED_LENGTH = 30
MAX_HEADLINE_LENGTH = 18
TITLE_SHARE = 0.2
PARTICLE_TITLE_SHARE = 0.6  # "Dr van Dijk" has the shape of a whole name, so it needs more examples
HEADLINE_SHARE = 0.15
CAPITALS_SHARE = 0.03
_SMALL_WORDS = frozenset(
    ["a", "an", "and", "as", "at", "by", "for", "in", "of", "on", "the", "to", "or"]
)
_CLITICS = ("'", "’", "n't", "n’t")


class NameSwapper:
    """Puts listed names in place of a sentence's own, which teaches both names and contexts."""

    def __init__(self, lists: Lists, segmenter: Segmenter, rng: random.Random) -> None:
        self.lists, self.cutter, self.rng = lists, segmenter.new_cutter(), rng
        firms = chain(*(lists.get(title, ()) for title in SOURCES["FIRM"][1]))
        self.firms_with_s = [name for name in firms if re.fullmatch(r"\w+'s", name)]

    def swapped(self, examples: Iterable[Example], share: float) -> Iterator[Example]:
        for words, tags in examples:
            names = [name for name in spans_of(tags) if name[0] != "MISC"]
            if names and len(words) <= MAX_SWAPPED_LENGTH and self.rng.random() < share:
                words, tags = words.copy(), tags.copy()
                for label, start, stop in reversed(names):
                    slot = self.rng.choice(SLOTS_OF[label])
                    may_add_title = start == 0 or words[start - 1].islower()
                    words[start:stop], tags[start:stop] = self._name(slot, may_add_title)
                yield words, tags

    def framed(self, n_sentences: int) -> Iterator[Example]:
        """Yield the written frames, with names in their slots."""
        frames = [self._cut(line) for line in written_lines("frames")]
        for frame in self.rng.choices(frames, k=n_sentences):
            parts = [self._name(x, False) if x in SOURCES else ([x], ["O"]) for x in frame]
            yield [*chain(*(x for x, _ in parts))], [*chain(*(y for _, y in parts))]

    def _name(self, slot: str, may_add_title: bool) -> Example:
        label, titles = SOURCES[slot]
        text = self._draw(*titles)
        if not label:
            return self._cut(text), ["O"] * len(self._cut(text))
        if slot == "FAMILY":
            text += "es" if text.endswith(("s", "ch", "sh", "z")) else "s"
        elif slot == "PERSON":
            first = self._draw("English first names", "other first names")
            last, other = (self._draw("English last names", "other last names") for _ in "12")
            forms = {first: 5, last: 8, f"{first} {last}": 10, text: 2}
            forms |= {f"{first} {last}-{other}": 1, f"{first} {other[0]}. {last}": 1}
            particle = self.rng.choice(PARTICLES)
            forms |= {particle + last: 1, f"{first} {particle}{last}": 0.5}
            (text,) = self.rng.choices(list(forms), forms.values())
        elif slot == "FIRM" and self.rng.random() < COINED_SHARE:
            one, other = (self._draw("English last names", "other last names") for _ in "12")
            text = self.rng.choice([one, f"{one} & {other}", text]) + self.rng.choice(LEGAL_FORMS)
        elif slot == "FIRM" and self.rng.random() < WITH_S_SHARE:
            text = self.rng.choice(self.firms_with_s)
        name = self._cut(text)
        title_share = PARTICLE_TITLE_SHARE if text.startswith(PARTICLES) else TITLE_SHARE
        has_title = may_add_title and label == "PER" and self.rng.random() < title_share
        words = [self.rng.choice(TITLES), *name] if has_title else name
        return words, tags_of([(label, int(has_title), len(words))], len(words))

    def _cut(self, text: str) -> list[str]:
        return [word for words in self.cutter.cut(text).batch.to_lists() for word in words]

    def _draw(self, *titles: str) -> str:
        """Return a name from one of these lists, with no comma or bracket."""
        names = self.lists[self.rng.choice([title for title in titles if title in self.lists])]
        return re.split(r",| \(| - ", self.rng.choice(names))[0]


def recased(
    examples: Iterable[Example], lower_share: float, rng: random.Random
) -> Iterator[Example]:
    """Yield copies of some sentences in lower case, in capitals, and as headlines."""
    for words, tags in examples:
        if set(tags) != {"O"} and rng.random() < lower_share:
            yield [word.lower() for word in words], tags
        if 2 < len(words) <= MAX_HEADLINE_LENGTH:
            if rng.random() < CAPITALS_SHARE:
                yield [word.upper() for word in words], tags
            if rng.random() < HEADLINE_SHARE:
                yield _headline(words, tags, rng)


def with_capitalised_nouns(words: list[str], upos: list[str], rng: random.Random) -> list[str]:
    """Return the words with capitals on some or all nouns, as recipes and leaflets have them."""

    def is_in_noun(i: int) -> bool:
        is_participle = upos[i : i + 2] == ["VERB", "NOUN"] and words[i].endswith("ed")
        return is_participle or upos[i] in ("ADJ", "NOUN")

    result, share = [], rng.choice([0.4, 1])
    for is_noun, run in groupby(range(len(words)), is_in_noun):
        is_chosen = is_noun and rng.random() < share
        result += [words[i][0].upper() + words[i][1:] if is_chosen else words[i] for i in run]
    return result


def _headline(words: list[str], tags: list[str], rng: random.Random) -> Example:
    small = rng.choice([_SMALL_WORDS, frozenset()])
    dropped = rng.choice([(".",), (".", "a", "an", "the")])

    def spelled(word: str) -> str:
        return word if word in small or word.startswith(_CLITICS) else word[0].upper() + word[1:]

    kept = [i for i, tag in enumerate(tags) if tag != "O" or words[i].lower() not in dropped]
    return [spelled(words[i]) for i in kept], [tags[i] for i in kept]
