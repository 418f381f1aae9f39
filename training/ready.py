"""Choose the words that the English model brings ready, so that it need not describe them."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from fasttag._pipeline.pipeline import Pipeline
from fasttag._segmenter.outlines import known_words
from fasttag._words.folding import fold
from training.copies import Row
from training.lexicons import inflections, spacy_table

# Each costs about 35 bytes of the file for its cuts and tags, 10 for most layers, and 20 for names.
N_WORDS = 90_000
N_FOR_NAMES = 28_000
# A word that only one text has, once, may be a slip or a private person's name.
MIN_USES = 2
# The share of all words that is added for a dictionary's word, and for a listed name.
LISTED_SHARE = 1e-7
MARKS = """. , ; : ? ! ( ) " “ ” ‘ ’ ' - – — -- ... … % $ £ € / [ ] 's ’s n't n’t"""
_WORD = re.compile(r"[^\W_]{1,20}|[^\W\d_][\w.]{1,6}\.|['’][a-z]{1,2}|[^\w\s&<]{1,3}")


def with_ready_words(
    pipeline: Pipeline, labelled: Sequence[list[Row]], edited: Iterable[list[str]], names: set[str]
) -> Pipeline:
    """`edited` has sentences of edited prose, and `names` words that are mostly capitalised."""
    words = ranked_words([[word for word, _, _ in rows] for rows in labelled], edited, names)
    cut = pipeline.segment("\n".join(words[: 2 * N_WORDS]), line_sentences=True).batch.to_lists()
    marks = MARKS.split()
    whole = {tokens[0] for tokens in cut if len(tokens) == 1}.union(marks)
    words = list(dict.fromkeys(marks + [word for word in words if word in whole]))[:N_WORDS]
    words = list(dict.fromkeys(words + known_words(pipeline.require_segmenter()._model)))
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
    return replace(pipeline, later=opened).with_ready_words(labels, {"ner": N_FOR_NAMES})


def ranked_words(
    sentences: Iterable[list[str]], edited: Iterable[list[str]], names: set[str]
) -> list[str]:
    """Return words by the sum of their shares of two kinds of text and of the web's word counts."""
    shares = Counter({word: math.exp(x) for word, x in spacy_table("en_lexeme_prob").items()})
    for text in (sentences, edited):
        counts = Counter(chain(*text))
        total = counts.total()
        shares.update({w: n / total / 2 for w, n in counts.items() if n >= MIN_USES or w in shares})
    for word in chain({form for form, _, _ in inflections()}, map(str.capitalize, names)):
        shares[word] += LISTED_SHARE
    words = sorted(filter(_WORD.fullmatch, shares), key=lambda word: (-shares[word], word))
    return [word for word in words if fold(word) == word]
