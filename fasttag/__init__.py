"""Fast part-of-speech tagging with sparse linear models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from fasttag._bundled import load_bundled, tag_text
    from fasttag._estimator import ConvergenceWarning, NotFittedError
    from fasttag._formats.corpus import Corpus, read_corpus
    from fasttag._general.log_linear import LogLinearModel
    from fasttag._general.structured_perceptron import StructuredPerceptron
    from fasttag._language_model.model import LogLinearLanguageModel
    from fasttag._loading import load
    from fasttag._sparse.active_features import ActiveFeatures
    from fasttag._tagging.loglinear_taggers import CRFTagger, LogLinearTagger
    from fasttag._tagging.perceptron_tagger import PerceptronTagger
    from fasttag._tagging.templates import Template, default_templates
    from fasttag._text.segmented import Token
    from fasttag.integrations._pos_tag import pos_tag, pos_tag_sents

# Each name is imported on first use, so that a program pays only for what it calls.
_HOMES = {
    "ActiveFeatures": "_sparse.active_features",
    "CRFTagger": "_tagging.loglinear_taggers",
    "ConvergenceWarning": "_estimator",
    "Corpus": "_formats.corpus",
    "LogLinearLanguageModel": "_language_model.model",
    "LogLinearModel": "_general.log_linear",
    "LogLinearTagger": "_tagging.loglinear_taggers",
    "NotFittedError": "_estimator",
    "PerceptronTagger": "_tagging.perceptron_tagger",
    "StructuredPerceptron": "_general.structured_perceptron",
    "Template": "_tagging.templates",
    "Token": "_text.segmented",
    "default_templates": "_tagging.templates",
    "load": "_loading",
    "load_bundled": "_bundled",
    "pos_tag": "integrations._pos_tag",
    "pos_tag_sents": "integrations._pos_tag",
    "read_corpus": "_formats.corpus",
    "tag_text": "_bundled",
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
    value = globals()[name] = getattr(import_module(f"fasttag.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
