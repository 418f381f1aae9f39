"""NLTK's `pos_tag` and `pos_tag_sents`, from the bundled model and without NLTK."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from fasttag._bundled import shared_tagger
from fasttag._text.batch import as_list
from fasttag.integrations._nltk_tags import BY_WORD, SLASH, UNIVERSAL, nltk_tag

Tagged = list[tuple[str, str]]


def pos_tag(tokens: Iterable[str], tagset: str | None = None, lang: str = "eng") -> Tagged:
    """(token, tag) pairs with NLTK's 45 tags, or with `tagset="universal"` its 12."""
    return _tagger_for(tagset, lang).tag(tokens, 0)


def pos_tag_sents(
    sentences: Iterable[Iterable[str]], tagset: str | None = None, lang: str = "eng"
) -> list[Tagged]:
    """`pos_tag` for each sentence."""
    if isinstance(sentences, str):
        raise TypeError("expected lists of tokens, not a string: use tag_text() for raw text")
    tag = _tagger_for(tagset, lang).tag
    return [tag(tokens, index) for index, tokens in enumerate(sentences)]


class _TagsetTagger:
    """The conversion is worked out in advance for each label, so no token runs any Python."""

    def __init__(self, renamed: dict[str, str]) -> None:
        tagger = shared_tagger()

        def convert(word: str, xpos: str) -> str:
            tag = nltk_tag(word, xpos)
            return renamed.get(tag, tag)

        self.predict = tagger._predictor.predict
        self.tags = [convert("", xpos) for xpos in tagger._tags("xpos")]
        self.slash_tags = [convert(SLASH, xpos) for xpos in tagger._tags("xpos")]
        self.word_tag_or = {word: convert(word, "") for word in BY_WORD}.get

    def tag(self, tokens: Iterable[str], index: int) -> Tagged:
        words = tokens if type(tokens) is list else as_list(tokens, index)
        (tags,) = self.predict((words,), self.tags, index)
        if SLASH in words:
            (slash_tags,) = self.predict((words,), self.slash_tags, index)
            choices = zip(words, tags, slash_tags, strict=True)
            tags = [slash_tag if word == SLASH else tag for word, tag, slash_tag in choices]
        # No `strict`: a keyword costs more than a token does.
        return list(zip(words, map(self.word_tag_or, words, tags)))  # noqa: B905


@cache
def _tagger_for(tagset: str | None, lang: str) -> _TagsetTagger:
    if lang != "eng":
        raise NotImplementedError(
            f"pos_tag has a model only for lang='eng', not {lang!r}: train one with `fasttag train`"
        )
    if tagset and tagset not in ("universal", "en-ptb"):
        raise ValueError(f"tagset must be None or 'universal', not {tagset!r}")
    return _TagsetTagger(UNIVERSAL if tagset == "universal" else {})
