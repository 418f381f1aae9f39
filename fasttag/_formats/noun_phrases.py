"""The noun phrases of a Universal Dependencies tree. docs/layers.md states the rule."""

from __future__ import annotations

from collections.abc import Sequence

HEADS = frozenset({"NOUN", "PROPN", "PRON"})
INNER = frozenset({"det", "amod", "compound", "nummod", "flat", "fixed", "goeswith", "clf"})
ALSO_ON_THE_LEFT = frozenset({"nmod:poss", "nmod:desc"})


def noun_phrase_tags(
    upos: Sequence[str], heads: Sequence[str], relations: Sequence[str]
) -> list[str]:
    """B-NP, I-NP or O for each word. A word with no head that can be read has none."""
    n_words = len(upos)
    parents = [int(head) - 1 if head.isdecimal() and int(head) <= n_words else -1 for head in heads]
    firsts = _subtree_starts(parents)
    starts, ends = list(range(n_words)), list(range(n_words))
    for child, (parent, relation) in enumerate(zip(parents, relations, strict=True)):
        is_inner = relation.partition(":")[0] in INNER
        if child < parent and (is_inner or relation in ALSO_ON_THE_LEFT):
            starts[parent] = min(starts[parent], firsts[child])
        elif child > parent >= 0 and is_inner and firsts[child] == ends[parent] + 1:
            ends[parent] = child

    phrases = []
    for head in (i for i in range(n_words) if upos[i] in HEADS):
        start = next(i for i in range(starts[head], head + 1) if upos[i] != "PUNCT")
        phrases.append((start, ends[head] + 1))
    tags, taken = ["O"] * n_words, 0
    for start, stop in sorted(phrases, key=lambda phrase: (phrase[0], -phrase[1])):
        if start >= taken:
            tags[start:stop] = ["B-NP", *["I-NP"] * (stop - start - 1)]
            taken = stop
    return tags


def _subtree_starts(parents: list[int]) -> list[int]:
    """From the left, each word marks its ancestors up to one that is marked: so cycles end too."""
    firsts = [-1] * len(parents)
    for word in range(len(parents)):
        node = word
        while node >= 0 and firsts[node] < 0:
            firsts[node], node = word, parents[node]
    return firsts
