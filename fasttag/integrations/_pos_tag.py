"""NLTK's `pos_tag` and `pos_tag_sents`, from the bundled model and without NLTK."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from fasttag._languages.bundled import shared_tagger
from fasttag._taggers.interface import pipeline_of
from fasttag._taggers.pairs import pair_up
from fasttag._text.sentences import as_lists
from fasttag.integrations._nltk_tags import BY_WORD, SLASH, UNIVERSAL, nltk_tag
from fasttag.integrations._retagger import Retagger

Tagged = list[tuple[str, str]]


def pos_tag(tokens: Iterable[str], tagset: str | None = None, lang: str = "eng") -> Tagged:
    """(token, tag) pairs with NLTK's 45 tags, or with `tagset="universal"` its 12."""
    return pos_tag_sents([tokens], tagset, lang)[0]


def pos_tag_sents(
    sentences: Iterable[Iterable[str]], tagset: str | None = None, lang: str = "eng"
) -> list[Tagged]:
    """`pos_tag` for each sentence."""
    retagger, lists = _retagger(tagset, lang), as_lists(sentences)
    return pair_up(lists, retagger.retag(lists, shared_tagger().predict(lists, layer="xpos")))


@cache
def _retagger(tagset: str | None, lang: str) -> Retagger:
    """The conversion is worked out in advance for each tag, so no token runs any Python."""
    if lang != "eng":
        raise NotImplementedError(
            f"pos_tag has a model only for lang='eng', not {lang!r}: train one with `fasttag train`"
        )
    if tagset and tagset not in ("universal", "en-ptb"):
        raise ValueError(f"tagset must be None or 'universal', not {tagset!r}")
    xpos_tags = pipeline_of(shared_tagger()).tag_set("xpos") or []

    def tags_of(word: str) -> dict[str, str]:
        tags = {xpos: nltk_tag(word, xpos) for xpos in xpos_tags}
        return (
            {xpos: UNIVERSAL[tag] for xpos, tag in tags.items()} if tagset == "universal" else tags
        )

    return Retagger(tags_of(""), {word: tags_of(word) for word in (*BY_WORD, SLASH)})
