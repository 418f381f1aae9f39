"""Fast part-of-speech tagging with sparse linear models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fasttag import _pickles, _threads
from fasttag._version import __version__ as __version__

if TYPE_CHECKING:
    from fasttag._estimator import ConvergenceWarning, NotFittedError
    from fasttag._formats.corpus import Corpus, read_corpus
    from fasttag._general.log_linear import LogLinearModel
    from fasttag._general.structured_perceptron import StructuredPerceptron
    from fasttag._language_model.model import LogLinearLanguageModel
    from fasttag._languages.bundled import load_bundled, tag_text
    from fasttag._loading import load
    from fasttag._pipeline.tokens import Sentence, Span, Token
    from fasttag._sparse.active_features import ActiveFeatures
    from fasttag._taggers.loglinear import CRFTagger, LogLinearTagger
    from fasttag._taggers.perceptron import PerceptronTagger
    from fasttag._tagging.features.templates import Template, default_templates
    from fasttag.integrations._pos_tag import pos_tag, pos_tag_sents

# Each name is imported on first use, so that a program pays only for what it calls.
_HOMES = {
    "ActiveFeatures": "_sparse.active_features",
    "CRFTagger": "_taggers.loglinear",
    "ConvergenceWarning": "_estimator",
    "Corpus": "_formats.corpus",
    "LogLinearLanguageModel": "_language_model.model",
    "LogLinearModel": "_general.log_linear",
    "LogLinearTagger": "_taggers.loglinear",
    "NotFittedError": "_estimator",
    "PerceptronTagger": "_taggers.perceptron",
    "Sentence": "_pipeline.tokens",
    "Span": "_pipeline.tokens",
    "StructuredPerceptron": "_general.structured_perceptron",
    "Template": "_tagging.features.templates",
    "Token": "_pipeline.tokens",
    "default_templates": "_tagging.features.templates",
    "load": "_loading",
    "load_bundled": "_languages.bundled",
    "pos_tag": "integrations._pos_tag",
    "pos_tag_sents": "integrations._pos_tag",
    "read_corpus": "_formats.corpus",
    "tag_text": "_languages.bundled",
}

__all__ = [
    "ActiveFeatures",
    "CRFTagger",
    "ConvergenceWarning",
    "Corpus",
    "LogLinearLanguageModel",
    "LogLinearModel",
    "LogLinearTagger",
    "NotFittedError",
    "PerceptronTagger",
    "Sentence",
    "Span",
    "StructuredPerceptron",
    "Template",
    "Token",
    "default_templates",
    "load",
    "load_bundled",
    "pos_tag",
    "pos_tag_sents",
    "read_corpus",
    "tag_text",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fasttag' has no attribute {name!r}")
    with _threads.first_use:
        value = globals()[name] = getattr(import_module(f"fasttag.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__


_pickles.find_moved_modules()
