"""Choose the words that the English model brings ready, so that it need not describe them."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.folding import fold
from fasttag._text.segmenter.outlines import known_words
from recipes.copies import Row
from recipes.lexicons import inflections, spacy_table

# Each costs about 35 bytes of the file for its cuts and tags, and 10 for each later layer.
N_WORDS = 91_700
# A word that only one text has, once, may be a slip or a private person's name.
MIN_USES = 2
# The share of all words that is added for a dictionary's word, and for a listed name.
LISTED_SHARE, NAME_SHARE = 5e-7, 2e-7
# The web's other words are mostly slang and slips, so its count of these weighs more.
WEB_WEIGHT = 6
MARKS = """. , ; : ? ! ( ) " “ ” ‘ ’ ' - – — -- ... … % $ £ € / [ ] 's ’s n't n’t"""
_WORD = re.compile(r"[^\W_]{1,20}|[^\W\d_][\w.]{1,6}\.|['’][a-z]{1,2}|[^\w\s&<]{1,3}")


def with_ready_words(
    pipeline: Pipeline, labelled: Sequence[list[Row]], edited: Iterable[list[str]], names: set[str]
) -> Pipeline:
    """`edited` has sentences of edited prose, and `names` words that are mostly capitalised."""
    web = {word: math.exp(x) for word, x in spacy_table("en_lexeme_prob").items()}
    shares = word_shares(web, [[word for word, _, _ in rows] for rows in labelled], edited)
    words = ranked_words(shares, web, names)
    cut = pipeline.segment("\n".join(words[: 2 * N_WORDS]), line_sentences=True).batch.to_lists()
    whole = {tokens[0] for tokens in cut if len(tokens) == 1}
    chosen = [word for word in words if word in whole][:N_WORDS]
    words = [*MARKS.split(), *sorted(chosen, key=lambda word: -shares[word])]
    words = list(dict.fromkeys(words + known_words(pipeline.require_segmenter())))
    return with_these_ready(pipeline, words, labelled)


def with_these_ready(
    pipeline: Pipeline, words: list[str], labelled: Sequence[list[Row]]
) -> Pipeline:
    """A word is ready with its common labels in the text, or else with the one it gets alone."""
    uses: dict[str, Counter[int]] = defaultdict(Counter)
    numbers = pipeline.first.model.labels.index
    for word, *label in chain(*labelled):
        if tuple(label) in numbers:
            uses[word][numbers[tuple(label)]] += 1
    alone = pipeline.predict([[word] for word in words], list(range(len(numbers))))
    labels = {}
    for word, guess in zip(words, alone, strict=True):
        ranked = uses[word].most_common()
        labels[word] = [x for i, (x, n) in enumerate(ranked) if i == 0 or n >= MIN_USES] or guess
    opened = tuple(stage.opened() for stage in pipeline.later)  # so that none is saved packed
    return replace(pipeline, later=opened).with_ready_words(labels)


def word_shares(web: dict[str, float], *texts: Iterable[list[str]]) -> Counter[str]:
    """Return the sum of each word's share of the web and of its mean share of the texts."""
    shares = Counter(web)
    for text in texts:
        counts = Counter(chain(*text))
        total = counts.total() * len(texts)
        shares.update({w: n / total for w, n in counts.items() if n >= MIN_USES or w in shares})
    return shares


def ranked_words(shares: Counter[str], web: dict[str, float], names: set[str]) -> list[str]:
    """Return the words by how likely new text is to have them."""
    forms, worth = {form for form, _, _ in inflections()}, shares.copy()
    worth.update({w: (WEB_WEIGHT - 1) * web[w] for w in web if w in forms or w.istitle()})
    worth.update(dict.fromkeys(forms, LISTED_SHARE))
    worth.update(dict.fromkeys(map(str.capitalize, names), NAME_SHARE))
    words = sorted(filter(_WORD.fullmatch, worth), key=lambda word: (-worth[word], word))
    return [word for word in words if fold(word) == word]
