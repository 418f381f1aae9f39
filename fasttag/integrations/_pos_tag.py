"""NLTK's `pos_tag` and `pos_tag_sents`, without NLTK."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from fasttag._languages.models import shared_tagger
from fasttag._taggers.interface import pipeline_of
from fasttag._taggers.pairs import pair_up
from fasttag._text.sentences import as_lists
from fasttag.integrations._nltk_tags import (
    BY_WORD,
    ESCAPES,
    SLASH,
    UNIVERSAL,
    UNIVERSAL_OF_UPOS,
    nltk_tag,
)
from fasttag.integrations._retagger import Retagger

Tagged = list[tuple[str, str]]

_ENGLISH = ("eng", "en", "english")


def pos_tag(tokens: Iterable[str], tagset: str | None = None, lang: str = "eng") -> Tagged:
    """(token, tag) pairs with NLTK's 45 tags, or with `tagset="universal"` its 12.

    An installed language gives UPOS in place of the 45.
    """
    return pos_tag_sents([tokens], tagset, lang)[0]


def pos_tag_sents(
    sentences: Iterable[Iterable[str]], tagset: str | None = None, lang: str = "eng"
) -> list[Tagged]:
    """`pos_tag` for each sentence."""
    tagger, (layer, retagger) = shared_tagger(lang), _retagger(tagset, lang in _ENGLISH)
    lists = as_lists(sentences)
    tags = tagger.predict(retagger.unescaped(lists), layer=layer)
    return pair_up(lists, retagger.retag(lists, tags))


@cache
def _retagger(tagset: str | None, is_english: bool) -> tuple[str, Retagger]:
    """The conversion is worked out in advance for each tag, so no token runs any Python."""
    if tagset and tagset not in ("universal", "en-ptb"):
        raise ValueError(f"tagset must be None or 'universal', not {tagset!r}")
    if not is_english:
        return "upos", Retagger(UNIVERSAL_OF_UPOS if tagset == "universal" else {}, {}, {})
    xpos_tags = pipeline_of(shared_tagger()).tag_set("xpos") or []

    def tags_of(word: str) -> dict[str, str]:
        tags = {xpos: nltk_tag(word, xpos) for xpos in xpos_tags}
        return (
            {xpos: UNIVERSAL[tag] for xpos, tag in tags.items()} if tagset == "universal" else tags
        )

    by_word = {word: tags_of(word) for word in (*BY_WORD, SLASH)}
    return "xpos", Retagger(tags_of(""), by_word, ESCAPES)
