"""NLTK's `pos_tag` and `pos_tag_sents`, from the bundled model and without NLTK."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from fasttag._languages.bundled import shared_tagger
from fasttag._taggers.pairs import pair_up
from fasttag._text.batch import as_list
from fasttag._text.sentences import as_lists
from fasttag.integrations._nltk_tags import BY_WORD, SLASH, UNIVERSAL, nltk_tag
from fasttag.integrations._retagger import Retagger

Tagged = list[tuple[str, str]]


def pos_tag(tokens: Iterable[str], tagset: str | None = None, lang: str = "eng") -> Tagged:
    """(token, tag) pairs with NLTK's 45 tags, or with `tagset="universal"` its 12."""
    predict, label_ids, retag = _prepare(tagset, lang)
    lists = [tokens if type(tokens) is list else as_list(tokens, 0)]
    return pair_up(lists, retag(lists, predict(lists, label_ids)))[0]


def pos_tag_sents(
    sentences: Iterable[Iterable[str]], tagset: str | None = None, lang: str = "eng"
) -> list[Tagged]:
    """`pos_tag` for each sentence."""
    predict, label_ids, retag = _prepare(tagset, lang)
    lists = as_lists(sentences)
    return pair_up(lists, retag(lists, predict(lists, label_ids)))


@cache
def _prepare(
    tagset: str | None, lang: str
) -> tuple[Callable[..., list[list[Any]]], list[int], Callable[..., list[list[str]]]]:
    """The conversion is worked out in advance for each label, so no token runs any Python."""
    if lang != "eng":
        raise NotImplementedError(
            f"pos_tag has a model only for lang='eng', not {lang!r}: train one with `fasttag train`"
        )
    if tagset and tagset not in ("universal", "en-ptb"):
        raise ValueError(f"tagset must be None or 'universal', not {tagset!r}")
    tagger = shared_tagger()
    xpos_tags = tagger._tags("xpos")

    def tags_of(word: str) -> list[str]:
        tags = [nltk_tag(word, xpos) for xpos in xpos_tags]
        return [UNIVERSAL[tag] for tag in tags] if tagset == "universal" else tags

    retagger = Retagger(tags_of(""), {word: tags_of(word) for word in (*BY_WORD, SLASH)})
    return tagger._predictor.predict, list(range(len(xpos_tags))), retagger.retag
