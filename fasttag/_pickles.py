"""Open pickles of the first release, which name private modules and hold private attributes.

A later pickle of a model names only `fasttag` and holds a model file's bytes. So this table grows
only if a class of results, or a corpus's sentence, is moved.
"""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# For each module that is gone, where its classes are now. The others are where they were: see
# tests/compatibility/stored-1.
_MOVED = {
    "fasttag._language_model.predictor": {"Predictor": "._language_model.next_word:NextWord"},
    "fasttag._tagging.inspection": {
        "Contribution": "._tagging.predict.inspection:Contribution",
        "Explanation": "._tagging.predict.inspection:Explanation",
    },
    "fasttag._tagging.loglinear_taggers": {
        "CRFTagger": ":CRFTagger",
        "LogLinearTagger": ":LogLinearTagger",
    },
    "fasttag._tagging.perceptron_tagger": {"PerceptronTagger": ":PerceptronTagger"},
    "fasttag._tagging.tagger": {"ScoredTags": "._taggers.tagger:ScoredTags"},
    "fasttag._tagging.templates": {
        "Template": ":Template",
        "default_templates": ":default_templates",
    },
    "fasttag._tagging.vocabulary": {"Lexicon": "._tagging.features.vocabulary:Lexicon"},
    "fasttag._text.segmented": {"Token": ":Token"},
    "fasttag._bundled": {"load_bundled": ":load_bundled", "tag_text": ":tag_text"},
}


class _MovedModules:
    """Python asks this finder last, for a module that no other has found."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name, place in _MOVED[module.__name__].items():
            home, _, new_name = place.partition(":")
            setattr(module, name, getattr(import_module(f"fasttag{home}"), new_name))


def find_moved_modules() -> None:
    sys.meta_path.append(_MovedModules())


def restore_first_release(model: Any, state: dict[str, Any]) -> None:
    """A tagger held its options and its file's sections, and any other model its attributes."""
    if state.keys() != {"params", "sections"}:
        vars(model).update(state)
        return
    if state["sections"] is not None:
        model._restore(state["sections"], state["params"].get("functions") or {})
    vars(model).update(state["params"])
