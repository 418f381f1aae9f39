"""Frequency lists, and the keyness of one against another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasttag._core.checks import OptionError, check_flag, check_integer
from fasttag._search.matcher import ItemTally, ngrams_in
from fasttag._search.pattern import Pattern, as_query, each_doc, parts_of
from fasttag._search.query import Found, Query, find
from fasttag._text.batch import TokenBatch
from fasttag.doc import Doc, Sentence

MAX_NGRAM = 100


class Counts(Counter[str]):
    """A `Counter` that knows the size of its text. Adding two adds their sizes."""

    size: int | None = None
    """The number of tokens, or of documents if those were counted. None if it is not known."""

    def update(self, other: Any = None, /, **counts: int) -> None:
        theirs = other.size if isinstance(other, Counts) else None
        is_known = theirs is not None and (self.size is not None or not self)
        self.size = (self.size or 0) + (theirs or 0) if is_known else None
        super().update(other, **counts)

    def __iadd__(self, other: Any) -> Counts:  # type: ignore[override]
        if other or isinstance(other, Counts):
            self.update(other)
        return self

    def __add__(self, other: Any) -> Any:
        return Counts(self).__iadd__(other) if isinstance(other, Counter) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return Counts(other).__iadd__(self) if isinstance(other, Counter) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts, (dict(self),), {"size": self.size}


@dataclass(frozen=True)
class Items:
    """What to count: tokens or matches, a part of each match, or the n-grams in any of those."""

    query: Query | None
    capture: str | None
    ngrams: int | None

    def __post_init__(self) -> None:
        if self.ngrams is not None:
            check_integer("ngrams", self.ngrams, 1, MAX_NGRAM)
        known = self.query.captures if self.query else []
        if self.capture not in (None, *known):
            having = f"only {', '.join(known)}" if known else f"so name a part: {self.capture}:[]"
            raise OptionError(f"the pattern has no capture {self.capture!r}, {having}")

    def texts_in(self, found: Found) -> TokenBatch:
        spans = found.matches if self.capture is None else found.captures[self.capture]
        if self.ngrams or self.query is None:
            spans = ngrams_in(spans, self.ngrams or 1)
        return found.analysis.spell(spans, found.by, found.span_layers)


class Keyword(NamedTuple):
    """An item's counts in two texts, with the log ratio and G² of their difference."""

    item: Any
    count: int  # type: ignore[assignment]
    other_count: int
    log_ratio: float
    g2: float


def count(
    docs: Doc | Iterable[Doc | Sentence],
    pattern: Pattern | str | None = None,
    by: str = "lemma",
    *,
    capture: str | None = None,
    ngrams: int | None = None,
    documents: bool = False,
) -> Counts:
    """Count the lemmas, words or tags of tagged texts, or a pattern's matches in them.

    Parameters
    ----------
    docs : Doc, or iterable of Doc or Sentence
        What `tag_text` or `tag_texts` gave. They are read once, and are not kept.
    pattern : Pattern or str, optional
        What to count, such as `<np/>` or `[upos="ADJ"] [upos="NOUN"]`. The default is every token.
    by : str, default="lemma"
        The layer that names each item, "word", or "full_name" to merge the forms of a name. Words
        and lemmas keep the text's own spacing, and names stay as they are written.
    capture : str, optional
        Count this part of each match, such as "who" of `who:<ner/> [lemma="say"]`.
    ngrams : int, optional
        Count each run of so many tokens, inside the sentences or else the matches. Runs overlap.
    documents : bool, default=False
        Count an item once for each of `docs` that has it.

    Returns
    -------
    collections.Counter
        The number of times that each item occurs. Its `size` is the number of tokens, or of
        documents, which `keyness` reads.

    Examples
    --------
    >>> import fasttag
    >>> docs = fasttag.tag_texts(["The geese flew.", "A goose saw the dogs."])
    >>> fasttag.count(docs, '[upos="NOUN"]').most_common()
    [('goose', 2), ('dog', 1)]
    """
    items = Items(None if pattern is None else as_query(pattern), capture, ngrams)
    documents, tally = check_flag("documents", documents), ItemTally()
    n_documents = n_tokens = 0
    for n_documents, doc in enumerate(each_doc(docs), 1):
        for analysis, first, stop, tagset in parts_of(doc):
            found = find(items.query, by, analysis, first, stop, tagset)
            tally.add(items.texts_in(found), 0, stop - first, n_documents if documents else None)
        n_tokens += len(doc) if isinstance(doc, Sentence) else sum(map(len, doc))
    numbers = tally.document_counts() if documents else tally.counts()
    counts = Counts(dict(zip(tally.items, numbers.tolist(), strict=True)))
    counts.size = n_documents if documents else n_tokens
    return counts


def keyness(
    counts: Mapping[Any, int],
    other_counts: Mapping[Any, int],
    *,
    totals: tuple[int, int] | None = None,
) -> list[Keyword]:
    """Rank items by how surely their frequencies differ between two texts.

    Parameters
    ----------
    counts, other_counts : mapping of item to int
        Each text's counts, as `count` gives them.
    totals : (int, int), optional
        The sizes of the two texts, such as their numbers of tokens. By default each is the `size`
        that `count` gave it, or else the sum of its counts.

    Returns
    -------
    list of named tuples
        `item`, `count`, `other_count`, `log_ratio` and `g2` for each item of either text, the
        highest G² first. G² is the log-likelihood ratio of the item's 2 × 2 table. The log ratio
        is log₂ of its rate in the first text over its rate in the other, with 0.5 for a count of 0.

    Examples
    --------
    >>> import fasttag
    >>> bad, good = {"cold": 8, "room": 5, "bed": 7}, {"cold": 1, "room": 9, "bed": 10}
    >>> top = fasttag.keyness(bad, good)[0]
    >>> top.item, top.log_ratio, round(top.g2, 2)
    ('cold', 3.0, 7.79)
    """
    items = list({**counts, **other_counts})
    observed = np.array([[x.get(item, 0) for item in items] for x in (counts, other_counts)], float)
    own = [(isinstance(x, Counts) and x.size) or sum(x.values()) for x in (counts, other_counts)]
    sizes = np.array(own if totals is None else totals, float)
    if not items:
        return []
    if not (sizes.shape == (2,) and np.isfinite(sizes).all() and (sizes > 0).all()):
        raise ValueError("keyness needs two texts, and something counted in each")
    if not ((observed >= 0) & (observed <= sizes[:, None])).all():
        raise ValueError("each count must be from 0 to its text's total")
    log_ratios, g2 = (scores.tolist() for scores in compare(observed, sizes))
    rows = zip(items, log_ratios, g2, strict=True)
    keywords = [Keyword(x, counts.get(x, 0), other_counts.get(x, 0), *rest) for x, *rest in rows]
    return sorted(keywords, key=lambda keyword: -keyword.g2)


def compare(observed: NDArray[Any], sizes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return each item's log ratio and G² = 2 Σ O ln(O / E). `observed` has a row for each text."""
    sizes = sizes[:, None]
    table = np.array([observed, sizes - observed])  # axes: this item or the rest, text, item
    expected = table.sum(axis=1, keepdims=True) * (sizes / sizes.sum())
    ratios = np.divide(table, expected, out=np.ones_like(expected), where=table > 0)
    rates = np.where(observed > 0, observed, 0.5) / sizes
    return np.log2(rates[0] / rates[1]), (2 * table * np.log(ratios)).sum(axis=(0, 1)).clip(0)
