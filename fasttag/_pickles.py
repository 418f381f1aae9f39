"""Open pickles of earlier releases, which name private modules that have since moved.

`pickle` imports a class's module by its old name, so only an import finder can answer it. A pickle
of a model now names just `fasttag`, and holds a model file's bytes.
"""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each module that is gone, and the one that now has its classes. The pickles in
# tests/compatibility name these, and others that are still where they were.
_MOVED = {
    "fasttag._bundled": "fasttag",
    "fasttag._general": "fasttag._general_models",
    "fasttag._general.feature_index": "fasttag._general_models.feature_index",
    "fasttag._general.log_linear": "fasttag",
    "fasttag._general.structured_perceptron": "fasttag",
    "fasttag._general.weights": "fasttag._general_models.weights",
    "fasttag._language_model.predictor": "fasttag._language_model.next_word",
    "fasttag._linear_chain": "fasttag._chain",
    "fasttag._linear_chain.predict": "fasttag._chain.predict",
    "fasttag._linear_chain.predict.inspection": "fasttag._chain.predict.inspection",
    "fasttag._sparse.name_index": "fasttag._sparse.indexes",
    "fasttag._tagging": "fasttag._chain",
    "fasttag._tagging.inspection": "fasttag._chain.predict.inspection",
    "fasttag._tagging.loglinear_taggers": "fasttag",
    "fasttag._tagging.perceptron_tagger": "fasttag",
    "fasttag._tagging.predict": "fasttag._chain.predict",
    "fasttag._tagging.predict.inspection": "fasttag._chain.predict.inspection",
    "fasttag._tagging.tagger": "fasttag._taggers.tagger",
    "fasttag._tagging.templates": "fasttag",
    "fasttag._tagging.vocabulary": "fasttag._chain.features.vocabulary",
    "fasttag._text": "fasttag._batches",
    "fasttag._text.segmented": "fasttag",
}
_RENAMED = {"Predictor": "NextWord"}


class _MovedModules:
    """An import finder that Python asks last, and that answers only for the names above."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name in _MOVED else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        home = import_module(_MOVED[module.__name__])
        vars(module)["__getattr__"] = lambda name: getattr(home, _RENAMED.get(name) or name)


def find_moved_modules() -> None:
    sys.meta_path.append(_MovedModules())


def restore_first_release(model: Any, state: dict[str, Any]) -> None:
    """Restore an old pickle: a tagger's options and sections, or another model's attributes."""
    if state.keys() != {"params", "sections"}:
        vars(model).update(state)
        return
    if state["sections"] is not None:
        model._restore(state["sections"], state["params"].get("functions") or {})
    vars(model).update(state["params"])
