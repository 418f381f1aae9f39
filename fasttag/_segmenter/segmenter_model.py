"""What a segmenter has learned, and its section of a model file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasttag._formats.model_file import Sections, get_array, require, require_known
from fasttag._segmenter import characters
from fasttag._segmenter.cutter import index_by_hash
from fasttag._sparse.name_index import NameIndex
from fasttag._text.batch import TokenBatch

FEATURE_SET = "sites@1"  # characters.py, chunk_reader.pyx and site_features.pyx
QUESTIONS = ("cut", "clitic", "stop", "join")
N_QUESTIONS = len(QUESTIONS)


class SegmenterModel:
    """Never changed once made, so threads share it.

    names, weights: the features, with a row of one weight for each question.
    sure: a local score at least this far from 0 settles a question without its context.
    endings: folded text that may be cut off the end of a word, and words that may be cut anywhere.
    unspaced_kinds: the kinds of letter that may be cut apart anywhere.
    fusions: the words, in lower case, of each folded form that does not spell them out.
    """

    def __init__(
        self,
        *,
        names: NameIndex,
        weights: NDArray[np.int16],
        sure: int,
        endings: NameIndex,
        unspaced_kinds: str,
        fusions: Mapping[str, tuple[str, ...]],
    ) -> None:
        self.names = names
        self.weights = weights
        self.index = index_by_hash(names)
        self.rows = np.pad(weights, ((1, 0), (0, 0)))
        self.sure = sure
        self.endings = endings
        self.unspaced_kinds = unspaced_kinds
        self.fusions = fusions
        self.has_joins = bool(weights[:, QUESTIONS.index("join")].any())
        self.fused_forms = NameIndex(fusions)
        self.fused_words = TokenBatch(
            cased
            for first, *rest in fusions.values()
            for cased in (
                [first, *rest],
                [first.capitalize(), *rest],
                [word.upper() for word in (first, *rest)],
            )
        )

    def to_section(self) -> Sections:
        return {
            "feature_set": FEATURE_SET,
            "questions": list(QUESTIONS),
            "names": self.names.to_section(),
            "weights": self.weights,
            "sure": self.sure,
            "endings": self.endings.to_section(),
            "unspaced_kinds": self.unspaced_kinds,
            "fusions": [[form, *words] for form, words in self.fusions.items()],
        }

    @classmethod
    def from_section(cls, section: Mapping[str, Any]) -> SegmenterModel:
        feature_set = section["feature_set"]
        require_known(feature_set == FEATURE_SET, f"the segmenter's features {feature_set!r}")
        require(section["questions"] == list(QUESTIONS), "the segmenter's questions are unknown")
        names = NameIndex.from_section(section["names"])
        sure, kinds, rows = section["sure"], section["unspaced_kinds"], section["fusions"]
        require(type(sure) is int and 0 < sure < 1 << 24, "sure is out of range")
        require(
            isinstance(kinds, str) and set(kinds) <= set(characters.LETTERS),
            "unspaced_kinds are not kinds of letter",
        )
        require(isinstance(rows, list) and all(map(_is_fusion, rows)), "a fusion is malformed")
        fusions = {form: tuple(words) for form, *words in rows}
        require(len(fusions) == len(rows), "a fused form is repeated")
        return cls(
            names=names,
            weights=get_array(section, "weights", np.int16, shape=(len(names), N_QUESTIONS)),
            sure=sure,
            endings=NameIndex.from_section(section["endings"]),
            unspaced_kinds=kinds,
            fusions=fusions,
        )


def _is_fusion(row: object) -> bool:
    return isinstance(row, list) and len(row) > 2 and all(isinstance(s, str) and s for s in row)
