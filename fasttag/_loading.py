"""Open a model file as the class that saved it."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from fasttag._estimator import Functions
from fasttag._formats.model_file import ModelFile, StrPath, read_model
from fasttag._threads import first_use

# By name, so that opening a model imports only its own code.
_CLASSES = {
    "perceptron-tagger": "_taggers.perceptron:PerceptronTagger",
    "loglinear-tagger": "_taggers.loglinear:LogLinearTagger",
    "crf-tagger": "_taggers.loglinear:CRFTagger",
    "loglinear-model": "_general_models.log_linear:LogLinearModel",
    "structured-perceptron": "_general_models.structured_perceptron:StructuredPerceptron",
    "language-model": "_language_model.model:LogLinearLanguageModel",
}


def load(path: StrPath, functions: Functions | None = None) -> Any:
    """Open a saved model of any type.

    Parameters
    ----------
    path : str or path
        A file that a model's `save` wrote.
    functions : mapping of str to callable, optional
        The functions that the model was trained with, by name, since a file holds no code.

    Returns
    -------
    model
        The trained model, of the class that saved it.

    Raises
    ------
    ValueError
        If the file is damaged or from a newer release, or a function is missing.

    Examples
    --------
    >>> import fasttag
    >>> fasttag.PerceptronTagger().fit([["dogs", "bark"]], [["N", "V"]]).save("tiny.model")
    >>> fasttag.load("tiny.model").tag(["dogs", "bark"])
    [('dogs', 'N'), ('bark', 'V')]
    """
    return rebuild(read_model(path), functions)


def rebuild(file: ModelFile, functions: Functions | None = None) -> Any:
    """Make the model that a file holds, once the file has been read."""
    if file.kind not in _CLASSES:
        raise ValueError(f"{file.name} holds a {file.kind!r} model: upgrade fasttag to open it")
    module, _, name = _CLASSES[file.kind].partition(":")
    with first_use:
        return getattr(import_module(f"fasttag.{module}"), name)._from_file(file, functions or {})
