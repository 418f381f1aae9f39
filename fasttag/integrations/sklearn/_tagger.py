"""The classes of `CRF.tagger_`: fasttag's taggers, with the methods of CRFsuite's added."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from fasttag._taggers.interface import AnyTagger
from fasttag._taggers.loglinear import CRFTagger
from fasttag._taggers.perceptron import PerceptronTagger


class _CRFsuiteCalls:
    """The methods of CRFsuite's tagger, which act on the last sentence given to `set` or `tag`."""

    _tokens: list[Any] | None = None

    def set(self, xseq: Iterable[Any]) -> None:
        """Make `xseq` the current sentence."""
        self._tokens = list(xseq)

    def tag(self: Any, tokens: Iterable[Any] | None = None, *, layer: Any = None) -> list[Any]:
        """Return the labels of `tokens`, or of the current sentence, without their tokens."""
        if tokens is not None:
            self.set(tokens)
        return self.predict([self._sentence()], layer=layer)[0]

    def labels(self: Any) -> list[Any]:
        """Return all of the model's labels."""
        return self.classes_

    def marginal(self: Any, y: Any, pos: int) -> float:
        """Return the probability that the current sentence has the label `y` at position `pos`."""
        return self.predict_marginals([self._sentence()])[0][pos][y]

    def probability(self: Any, yseq: Iterable[Any]) -> float:
        """Return the probability of these labels for the current sentence, by the chain rule."""
        labels = list(yseq)
        if len(labels) != len(tokens := self._sentence()):
            raise ValueError(f"the sentence has {len(tokens)} tokens, not {len(labels)}")
        fixed = [dict(enumerate(labels[:t])) for t in range(len(labels))]
        marginals = self.predict_marginals([tokens] * len(labels), fixed)
        return math.prod(rows[t][labels[t]] for t, rows in enumerate(marginals))

    def _sentence(self) -> list[Any]:
        if self._tokens is None:
            raise ValueError("no sentence has been given: call set() or tag() with one")
        return self._tokens


class LbfgsTagger(_CRFsuiteCalls, CRFTagger):
    """The tagger of a `CRF` that was trained by L-BFGS."""

    __module__ = "fasttag.integrations.sklearn"


class ApTagger(_CRFsuiteCalls, PerceptronTagger):
    """The tagger of a `CRF` that was trained as an averaged perceptron."""

    __module__ = "fasttag.integrations.sklearn"


def with_crfsuite_calls(tagger: AnyTagger) -> AnyTagger:
    """Convert the plain tagger that the first release's pickles hold."""
    if isinstance(tagger, _CRFsuiteCalls):
        return tagger
    converted = ApTagger() if isinstance(tagger, PerceptronTagger) else LbfgsTagger()
    converted.__setstate__(tagger.__getstate__())
    return converted
