"""What the tokenizer and the component share: a model that spaCy can serialize."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self


class ModelHolder:
    """An object whose `tagger` is stored by spaCy's `to_bytes` and `from_bytes`."""

    tagger: Any
    _functions: Any = None

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialize the model.

        Parameters
        ----------
        exclude : iterable of str, default=()
            Ignored; spaCy passes it.

        Returns
        -------
        bytes
            The contents of the model's file.
        """
        from fasttag._taggers.interface import model_bytes

        return model_bytes(self.tagger)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Replace the model with a serialized one.

        Parameters
        ----------
        data : bytes
            The result of `to_bytes`.
        exclude : iterable of str, default=()
            Ignored; spaCy passes it.

        Returns
        -------
        self
            This object.
        """
        from fasttag._formats.model_file import ModelFile
        from fasttag._loading import rebuild

        self.tagger = rebuild(ModelFile(data, "the spaCy pipeline's model"), self._functions)
        return self
