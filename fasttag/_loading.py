"""Open a model file as the class that saved it."""

from __future__ import annotations

from typing import Any

import fasttag
from fasttag._estimator import Functions
from fasttag._formats.model_file import ModelFile, StrPath, read_model

_CLASSES = {
    "perceptron-tagger": "PerceptronTagger",
    "loglinear-tagger": "LogLinearTagger",
    "crf-tagger": "CRFTagger",
    "loglinear-model": "LogLinearModel",
    "structured-perceptron": "StructuredPerceptron",
    "language-model": "LogLinearLanguageModel",
}


def load(path: StrPath, functions: Functions | None = None) -> Any:
    """Open a saved model of any type.

    A file holds no code: `functions` supplies, by name, those that the model was trained with.
    A damaged file, or one from a newer release, is a `ValueError`.
    """
    return rebuild(read_model(path), functions)


def rebuild(file: ModelFile, functions: Functions | None = None) -> Any:
    if file.kind not in _CLASSES:
        raise ValueError(f"{file.name} holds a {file.kind!r} model: upgrade fasttag to open it")
    model_class = getattr(fasttag, _CLASSES[file.kind])
    with file.checking(model_class._sections):
        return model_class._from_sections(file.sections, functions or {})
