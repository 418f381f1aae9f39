"""Add the layer `ner` to the English model.

The cache keeps the lists, the lexicons and the teacher's labels. Empty it if their sources change.
"""

from __future__ import annotations

import pickle
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

from fasttag._pipeline.names.model import NameLists
from fasttag._pipeline.pipeline import Pipeline
from recipes import names_lexicons
from recipes.lexicons import Lexicon
from recipes.names_copies import NameSwapper, recased, with_capitalised_nouns
from recipes.names_data import TITLES, WEB, Example, Name, read_names, spans_of, tags_of
from recipes.names_lists import STORED, Lists, name_lists, peoples
from recipes.names_model import trained_stage, untrained_model
from recipes.names_teacher import marked_texts
from recipes.names_texts import sources, tags_in
from recipes.texts import TEXTS, sentences_of

T = TypeVar("T")

# How much a sentence of each kind counts.
WEIGHTS = {
    "web": 3,
    "edited": 1,
    "marked": 0.5,
    "swapped": 0.3,
    "framed": 0.3,
    "recased": 0.4,
    "things": 0.7,
}
N_FRAMED = 25_000
# These texts capitalise foods, drugs and diseases, which the labelled files never do.
TEXTS_OF_THINGS = ("recipes", "science-medicine")
N_TOKENS_OF_THINGS = 90_000
_LOOSE_ENDS = {"of", "the", "and", "for", "in", "on", "at", "to", "-", "&", ",", "/"}


@dataclass
class NameRecipe:
    """The steps, each of which is run once and only when it is needed."""

    base: Pipeline
    treebank: Path
    names: Path
    texts: Path
    vectors_folder: Path
    wordnet: Path
    cache: Path

    def pipeline(self) -> Pipeline:
        model = untrained_model(self.lexicons, self.stored_lists())
        parts = [(examples, WEIGHTS[kind]) for kind, examples in self.examples().items()]
        return self.base.with_stage(trained_stage(model, self.base, parts))

    def examples(self) -> dict[str, list[Example]]:
        rng = random.Random(0)
        swapper = NameSwapper(self.lists, self.base.require_segmenter(), rng)
        edited = [x for source, examples in self.gold.items() if source != WEB for x in examples]
        web = [*map(_with_misc_of, self.gold[WEB], self.marked[WEB])]
        marked = []
        for source, examples in self.marked.items():
            if source != WEB:
                marked += _without_common_nouns(examples) if source in TEXTS_OF_THINGS else examples
        swapped = [*swapper.swapped(web + edited, 0.4), *swapper.swapped(marked, 0.2)]
        framed = [*swapper.framed(min(N_FRAMED, len(edited)))]
        copies = [*recased(web * 3 + marked, 0.2, rng), *recased(edited + framed, 0.06, rng)]
        things = [*self._with_capitalised_things(rng)]
        parts = web, edited, marked, swapped, framed, copies, things
        return dict(zip(WEIGHTS, parts, strict=True))

    def stored_lists(self) -> NameLists:
        cutter, batches = self.base.require_segmenter().new_cutter(), {}
        for title, parts in STORED.items():
            names = chain(*(self.lists.get(part, ()) for part in parts))
            batches[title] = cutter.cut("\n".join(names), True).batch
        return NameLists.of(batches)

    @cached_property
    def lists(self) -> Lists:
        return self._cached("lists", lambda: name_lists(self.wordnet, self.names / "lists"))

    @cached_property
    def peoples(self) -> set[str]:
        return peoples(self.lists)

    @cached_property
    def organisations(self) -> set[str]:
        return set(self.lists["written organisations"])

    @cached_property
    def regions(self) -> set[str]:
        return set(self.lists["regions"])

    @cached_property
    def no_names(self) -> set[str]:
        """The roles and abbreviations that are never a surname."""
        listed = {*self.lists["written roles"], *self.lists["written abbreviations"]}
        return listed - {*self.lists["English last names"], *self.lists["English first names"]}

    @cached_property
    def gold(self) -> dict[str, list[Example]]:
        paths = sorted(self.names.glob("train/*.iob2"))
        return {path.stem: [*map(self._tidied, read_names(path))] for path in paths}

    @cached_property
    def marked(self) -> dict[str, list[Example]]:
        unmarked = sources(self.base, self.treebank, self.names, self.texts)
        marked = marked_texts(unmarked, self.gold, self.texts, self.cache)
        return {source: [*map(self._tidied, examples)] for source, examples in marked.items()}

    @cached_property
    def lexicons(self) -> dict[str, Lexicon]:
        def make() -> dict[str, Lexicon]:
            vectors = names_lexicons.Vectors(self.vectors_folder)
            marked = (x for source, x in self.marked.items() if source not in (WEB, "fewnerd"))
            few_nerd = map(self._tidied, read_names(self.names / "fewnerd.iob2.gz"))
            examples = [*chain(*self.gold.values(), few_nerd, *marked)]
            kinds = names_lexicons.word_kinds(examples, vectors, self.lists)
            return names_lexicons.lexicons(*kinds, vectors)

        return self._cached("lexicons", make)

    def _with_capitalised_things(self, rng: random.Random) -> Iterator[Example]:
        """Yield sentences that have no name, with capitals on some of their nouns."""
        for text in (text for text in TEXTS if text.name in TEXTS_OF_THINGS):
            sample = replace(text, n_tokens=N_TOKENS_OF_THINGS)
            found = sentences_of(sample, self.texts, self.base.require_segmenter(), ())
            plain = [words for words in found if "".join(words[1:]).islower()]
            for words, upos in zip(plain, tags_in(plain, self.base, "upos"), strict=True):
                if "PROPN" not in upos:
                    yield with_capitalised_nouns(words, upos, rng), ["O"] * len(words)

    def _tidied(self, example: Example) -> Example:
        """Trim the names, and give one type to those on which the sources disagree."""
        words, tags = example
        names = [
            (self._agreed(label, " ".join(words[start:stop])), start, stop)
            for label, start, stop in (_trimmed(name, words) for name in spans_of(tags))
            if start < stop and " ".join(words[start:stop]) not in self.no_names
        ]
        return words, tags_of(names, len(words))

    def _agreed(self, label: str, name: str) -> str:
        """Return MISC for "Thai", LOC for a country that acts, and ORG for a newspaper."""
        if name in self.peoples:
            return "MISC"
        if label == "ORG" and name in self.regions:
            return "LOC"
        return "ORG" if label == "MISC" and name in self.organisations else label

    def _cached(self, name: str, make: Callable[[], T]) -> T:
        path = self.cache / f"{name}.pickle"
        if not path.exists():
            print(f"Making {path}", file=sys.stderr)
            path.write_bytes(pickle.dumps(make()))
        return pickle.loads(path.read_bytes())


def _trimmed(name: Name, words: list[str]) -> Name:
    """Return a name without a person's title, and without a loose end such as "of"."""
    label, start, stop = name
    while stop > start and (
        words[start] in (*_LOOSE_ENDS, "The") or (label == "PER" and words[start] in TITLES)
    ):
        start += 1
    while stop > start and words[stop - 1] in _LOOSE_ENDS:
        stop -= 1
    return label, start, stop


def _without_common_nouns(examples: list[Example]) -> Iterator[Example]:
    """Unmark the names whose words the text often has in lower case."""
    counts = Counter(chain(*(words for words, _ in examples)))
    for words, tags in examples:
        is_common = [2 * counts[word.lower()] >= counts[word] for word in words]
        names = [name for name in spans_of(tags) if not all(is_common[name[1] : name[2]])]
        yield words, tags_of(names, len(words))


def _with_misc_of(example: Example, marked: Example) -> Example:
    """Add the teacher's MISC to a sentence of the web text."""
    words, tags = example
    misc = [n for n in spans_of(marked[1]) if n[0] == "MISC" and set(tags[n[1] : n[2]]) == {"O"}]
    return words, tags_of(spans_of(tags) + misc, len(words))
