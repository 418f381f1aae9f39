"""Fast part-of-speech tagging with sparse linear models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fasttag import _pickles, _threads
from fasttag._version import __version__ as __version__

if TYPE_CHECKING:
    from fasttag._estimator import ConvergenceWarning, NotFittedError
    from fasttag._evaluation.evaluate import Evaluation, evaluate, suspect_tags
    from fasttag._evaluation.mistakes import Mistake
    from fasttag._files.reading import read_texts
    from fasttag._files.tagging import tag_file
    from fasttag._formats.corpus import Corpus, read_corpus
    from fasttag._general_models.log_linear import LogLinearModel
    from fasttag._general_models.structured_perceptron import StructuredPerceptron
    from fasttag._language_model.model import LogLinearLanguageModel
    from fasttag._languages.installing import install
    from fasttag._languages.models import load_bundled, load_language, tag_text, tag_texts
    from fasttag._linear_chain.features.templates import Template, default_templates
    from fasttag._loading import load
    from fasttag._search.counting import count, keyness
    from fasttag._search.pattern import Pattern
    from fasttag._sparse.active_features import ActiveFeatures
    from fasttag._taggers.loglinear import CRFTagger, LogLinearTagger
    from fasttag._taggers.perceptron import PerceptronTagger
    from fasttag._training.recipe import train
    from fasttag.doc import Doc, Sentence, Span, Token
    from fasttag.integrations._nltk_words import sent_tokenize, word_tokenize
    from fasttag.integrations._pos_tag import pos_tag, pos_tag_sents
    from fasttag.integrations._wordnet import WordNetLemmatizer

# Each name is imported on first use, so that a program pays only for what it calls.
_HOMES = {
    "ActiveFeatures": "_sparse.active_features",
    "CRFTagger": "_taggers.loglinear",
    "ConvergenceWarning": "_estimator",
    "Corpus": "_formats.corpus",
    "Doc": "doc",
    "Evaluation": "_evaluation.evaluate",
    "LogLinearLanguageModel": "_language_model.model",
    "LogLinearModel": "_general_models.log_linear",
    "LogLinearTagger": "_taggers.loglinear",
    "Mistake": "_evaluation.mistakes",
    "NotFittedError": "_estimator",
    "Pattern": "_search.pattern",
    "PerceptronTagger": "_taggers.perceptron",
    "Sentence": "doc",
    "Span": "doc",
    "StructuredPerceptron": "_general_models.structured_perceptron",
    "Template": "_linear_chain.features.templates",
    "Token": "doc",
    "WordNetLemmatizer": "integrations._wordnet",
    "count": "_search.counting",
    "default_templates": "_linear_chain.features.templates",
    "evaluate": "_evaluation.evaluate",
    "install": "_languages.installing",
    "keyness": "_search.counting",
    "load": "_loading",
    "load_bundled": "_languages.models",
    "load_language": "_languages.models",
    "pos_tag": "integrations._pos_tag",
    "pos_tag_sents": "integrations._pos_tag",
    "read_corpus": "_formats.corpus",
    "sent_tokenize": "integrations._nltk_words",
    "suspect_tags": "_evaluation.evaluate",
    "tag_text": "_languages.models",
    "tag_texts": "_languages.models",
    "read_texts": "_files.reading",
    "tag_file": "_files.tagging",
    "train": "_training.recipe",
    "word_tokenize": "integrations._nltk_words",
}

__all__ = [
    "ActiveFeatures",
    "CRFTagger",
    "ConvergenceWarning",
    "Corpus",
    "Doc",
    "Evaluation",
    "LogLinearLanguageModel",
    "LogLinearModel",
    "LogLinearTagger",
    "Mistake",
    "NotFittedError",
    "Pattern",
    "PerceptronTagger",
    "Sentence",
    "Span",
    "StructuredPerceptron",
    "Template",
    "Token",
    "WordNetLemmatizer",
    "count",
    "default_templates",
    "evaluate",
    "install",
    "keyness",
    "load",
    "load_bundled",
    "load_language",
    "pos_tag",
    "pos_tag_sents",
    "read_corpus",
    "read_texts",
    "sent_tokenize",
    "suspect_tags",
    "tag_file",
    "tag_text",
    "tag_texts",
    "train",
    "word_tokenize",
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
