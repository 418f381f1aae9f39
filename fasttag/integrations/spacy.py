"""The spaCy component `fasttag`. spaCy imports this module for every pipeline that it builds, so
the taggers are imported only when one is needed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.util import minibatch
from spacy.vocab import Vocab

if TYPE_CHECKING:
    from spacy.training import Example

    from fasttag._formats.atomic import StrPath
    from fasttag._taggers.interface import AnyTagger
    from fasttag.integrations._spacy_docs import Annotator

__all__ = ["Tagger"]

_MODEL_FILE = "tagger.model"


@Language.factory(
    "fasttag",
    assigns=["token.tag", "token.pos", "token.morph"],
    default_config={"model": None, "functions": None},
    default_score_weights={"tag_acc": 1.0, "pos_acc": None, "morph_acc": None},
)
def _make_tagger(nlp: Language, name: str, model: str | None, functions: Any) -> Tagger:
    return Tagger(nlp.vocab, name, model=model, functions=functions)


class Tagger(Pipe):
    """Sets `tag_`, `pos_` and `morph`, as far as the model's layers give them.

    `model` is the path of a saved tagger, by default the bundled one, and `functions` is as for
    `fasttag.load`. The path is opened on first use, as a saved pipeline has its own copy.
    """

    def __init__(
        self,
        vocab: Vocab,
        name: str = "fasttag",
        *,
        model: StrPath | None = None,
        functions: Any = None,
    ) -> None:
        self.vocab = vocab
        self.name = name
        self._path = model
        self._functions = functions
        self._annotator: Annotator | None = None

    @property
    def tagger(self) -> AnyTagger:
        """The model in use. Assign a trained tagger to replace it."""
        return self._loaded().tagger

    @tagger.setter
    def tagger(self, tagger: AnyTagger) -> None:
        from fasttag.integrations._models import as_tagger
        from fasttag.integrations._spacy_docs import Annotator

        self._annotator = Annotator(as_tagger(tagger), self.vocab)

    @property
    def labels(self) -> tuple[str, ...]:
        """The values of `tag_`."""
        try:
            return self._loaded().tags
        except (OSError, ValueError):
            return ()  # `spacy.load` asks before `from_disk`, and the path may be long gone

    def __call__(self, doc: Doc) -> Doc:
        self._loaded().annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            try:
                self._loaded().annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        examples = list(examples)

        def key(token: Any, attribute: str) -> int:
            return token.morph.key if attribute == "morph" else getattr(token, attribute)

        scores: dict[str, Any] = {}
        for attribute in self._loaded().attributes:
            scores |= Scorer.score_token_attr(examples, attribute, getter=key)
        return scores

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        from fasttag._taggers.interface import model_bytes

        return model_bytes(self.tagger)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Tagger:
        from fasttag._formats.model_file import ModelFile
        from fasttag._loading import rebuild

        self.tagger = rebuild(ModelFile(data, f"the component {self.name!r}"), self._functions)
        return self

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        self.tagger.save(Path(path, _MODEL_FILE))

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> Tagger:
        self._open(Path(path, _MODEL_FILE))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger, (self.vocab, self.name), (self.tagger, self._functions)

    def __setstate__(self, state: tuple[AnyTagger, Any]) -> None:
        self.tagger, self._functions = state

    def _loaded(self) -> Annotator:
        if self._annotator is None:
            self._open(self._path)
        assert self._annotator is not None
        return self._annotator

    def _open(self, path: StrPath | None) -> None:
        from fasttag._languages.bundled import load_bundled
        from fasttag._loading import load

        self.tagger = load_bundled("en") if path is None else load(path, self._functions)
