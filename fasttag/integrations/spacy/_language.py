"""The class of the whole pipeline: spaCy's own for its language, with three methods overridden."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby, tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import get_lang_class

from fasttag.integrations.spacy._tokenizer import Tokenizer


class _FasttagLanguage(Language):
    """A `Language` that tokenizes in batches, and merges noun chunks without a parse."""

    def __call__(self, text: Any, **options: Any) -> Doc:
        (doc,) = self._make_docs([text], options)
        return super().__call__(doc, **options)

    def pipe(self, texts: Iterable[Any], **options: Any) -> Iterator[Any]:
        # spaCy would give the tokenizer one text at a time, which is slower.
        if options.get("n_process", 1) == 1:
            if options.get("as_tuples"):
                ahead, behind = tee(texts)
                docs = self._make_docs((text for text, _ in ahead), options)
                texts = zip(docs, (context for _, context in behind), strict=True)
            else:
                texts = self._make_docs(texts, options)
        return super().pipe(texts, **options)

    def create_pipe(self, factory_name: str, *arguments: Any, **options: Any) -> Any:
        # spaCy's `merge_noun_chunks` does nothing without a parse.
        component = super().create_pipe(factory_name, *arguments, **options)
        return _merge_noun_chunks if factory_name == "merge_noun_chunks" else component

    def __reduce__(self) -> tuple[Any, ...]:
        return _empty_language, (self.lang,), vars(self)

    def _make_docs(self, items: Iterable[Any], options: dict[str, Any]) -> Iterator[Any]:
        """Tokenize the texts. Other items, and texts over `max_length`, are left to spaCy."""
        if type(self.tokenizer) is not Tokenizer or "make_doc" in vars(self):
            yield from items
            return
        names = (name for name, _ in self.pipeline if name not in options.get("disable", ()))
        with_names = any(self.get_pipe_meta(name).factory == "fasttag_ner" for name in names)
        size = options.get("batch_size") or self.batch_size
        runs = groupby(items, lambda item: isinstance(item, str) and len(item) <= self.max_length)
        for are_texts, run in runs:
            yield from self.tokenizer._make_docs(run, size, with_names) if are_texts else run  # noqa: SLF001


@cache
def language_class(lang: str) -> Any:
    """Return the subclass of spaCy's class for this language, such as `English`."""
    base = get_lang_class(lang)
    return type(base.__name__, (_FasttagLanguage, base), {})


def _empty_language(lang: str) -> Language:
    return object.__new__(language_class(lang))


def _merge_noun_chunks(doc: Doc) -> Doc:
    with doc.retokenize() as retokenizer:
        for chunk in doc.noun_chunks:
            root = chunk.root
            retokenizer.merge(chunk, {"tag": root.tag, "pos": root.pos, "morph": str(root.morph)})
    return doc


# The name that pickles hold.
_empty_language.__module__ = _merge_noun_chunks.__module__ = Tokenizer.__module__
