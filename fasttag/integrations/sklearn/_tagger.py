"""What `CRF.tagger_` is: a fasttag tagger that also answers the calls of CRFsuite's."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from fasttag._taggers.interface import AnyTagger
from fasttag._taggers.loglinear import CRFTagger
from fasttag._taggers.perceptron import PerceptronTagger


class _CRFsuiteCalls:
    """As in the original, `marginal` and a bare `tag` are of the sentence that was last given."""

    _tokens: list[Any] | None = None

    def set(self, xseq: Iterable[Any]) -> None:
        self._tokens = list(xseq)

    def tag(self: Any, tokens: Iterable[Any] | None = None, *, layer: Any = None) -> list[Any]:
        """The labels alone, where a fasttag tagger gives pairs."""
        if tokens is not None:
            self.set(tokens)
        return self.predict([self._sentence()], layer=layer)[0]

    def labels(self: Any) -> list[Any]:
        return self.classes_

    def marginal(self: Any, y: Any, pos: int) -> float:
        return self.predict_marginals([self._sentence()])[0][pos][y]

    def probability(self: Any, yseq: Iterable[Any]) -> float:
        """By the chain rule: each label's marginal, with those before it fixed."""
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
    __module__ = "fasttag.integrations.sklearn"


class ApTagger(_CRFsuiteCalls, PerceptronTagger):
    __module__ = "fasttag.integrations.sklearn"


def with_crfsuite_calls(tagger: AnyTagger) -> AnyTagger:
    tagger.__class__ = ApTagger if isinstance(tagger, PerceptronTagger) else LbfgsTagger
    return tagger
