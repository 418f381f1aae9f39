"""NLTK's `pos_tag` and `pos_tag_sents`, without NLTK."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from fasttag._batches.sentences import as_lists
from fasttag._languages.models import shared_tagger
from fasttag._taggers.interface import pipeline_of
from fasttag._taggers.pairs import pair_up
from fasttag.integrations import _nltk_tags as tables
from fasttag.integrations._retagger import Retagger

Tagged = list[tuple[str, str]]

_ENGLISH = ("eng", "en", "english")


def pos_tag(tokens: Iterable[str], tagset: str | None = None, lang: str = "eng") -> Tagged:
    """Tag one sentence, in place of NLTK's function of this name.

    Parameters
    ----------
    tokens : iterable of str
        The sentence's words, as `word_tokenize` cuts them.
    tagset : {None, "en-ptb", "universal"}, default=None
        None and "en-ptb" give NLTK's 45 Penn Treebank tags, or UPOS for another language than
        English. "universal" gives NLTK's 12 universal tags.
    lang : str, default="eng"
        A bundled or installed language.

    Returns
    -------
    list of (str, str)
        Each token with its tag.

    Examples
    --------
    >>> import fasttag
    >>> fasttag.pos_tag(["The", "dog", "barked"])
    [('The', 'DT'), ('dog', 'NN'), ('barked', 'VBD')]
    """
    return pos_tag_sents([tokens], tagset, lang)[0]


def pos_tag_sents(
    sentences: Iterable[Iterable[str]], tagset: str | None = None, lang: str = "eng"
) -> list[Tagged]:
    """Tag many sentences, which is faster than calling `pos_tag` for each.

    Parameters
    ----------
    sentences : iterable of iterable of str
        Each sentence's words, as `word_tokenize` cuts them.
    tagset : {None, "en-ptb", "universal"}, default=None
        None and "en-ptb" give NLTK's 45 Penn Treebank tags, or UPOS for another language than
        English. "universal" gives NLTK's 12 universal tags.
    lang : str, default="eng"
        A bundled or installed language.

    Returns
    -------
    list of list of (str, str)
        For each sentence, each token with its tag.
    """
    tagger, (layer, retagger) = shared_tagger(lang), _retagger(tagset, lang in _ENGLISH)
    lists = as_lists(sentences)
    tags = tagger.predict(retagger.unescaped(lists), layer=layer)
    return pair_up(lists, retagger.retag(lists, tags))


@cache
def _retagger(tagset: str | None, is_english: bool) -> tuple[str, Retagger]:
    """Return the layer to predict, and the `Retagger` that converts its tags to NLTK's."""
    if tagset and tagset not in ("universal", "en-ptb"):
        raise ValueError(f"tagset must be None or 'universal', not {tagset!r}")
    if not is_english:
        return "upos", Retagger(tables.UNIVERSAL_OF_UPOS if tagset == "universal" else {}, {}, {})
    xpos_tags = pipeline_of(shared_tagger()).tag_set("xpos") or []

    def tags_of(word: str) -> dict[str, str]:
        if tagset == "universal":
            return {xpos: tables.UNIVERSAL[tables.nltk_tag(word, xpos)] for xpos in xpos_tags}
        return {xpos: tables.nltk_tag(word, xpos) for xpos in xpos_tags}

    by_word = {word: tags_of(word) for word in (*tables.BY_WORD, tables.SLASH)}
    return "xpos", Retagger(tags_of(""), by_word, tables.ESCAPES)
