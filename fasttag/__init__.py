"""Fast part-of-speech tagging with sparse linear models.

`tag_text` and `tag_file` tag raw text with the bundled English model, and `install` adds other
languages. `train` makes a model from files, and `PerceptronTagger` one from lists of sentences.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fasttag import _pickles, _threads
from fasttag._version import __version__ as __version__

# Each name is imported on first use, so that a program pays only for what it calls.
_EXPORTS = {
    "_estimator": ["ConvergenceWarning", "NotFittedError"],
    "_evaluation.evaluate": ["Evaluation", "evaluate", "suspect_tags"],
    "_evaluation.mistakes": ["Mistake"],
    "_files.reading": ["read_texts"],
    "_files.tagging": ["tag_file"],
    "_formats.corpus": ["Corpus", "read_corpus"],
    "_general_models.log_linear": ["LogLinearModel"],
    "_general_models.structured_perceptron": ["StructuredPerceptron"],
    "_language_model.model": ["LogLinearLanguageModel"],
    "_languages.installing": ["install"],
    "_languages.models": ["load_bundled", "load_language", "tag_text", "tag_texts"],
    "_chain.features.templates": ["Template", "default_templates"],
    "_loading": ["load"],
    "_search.counting": ["count", "keyness"],
    "_search.pattern": ["Pattern"],
    "_sparse.active_features": ["ActiveFeatures"],
    "_taggers.loglinear": ["CRFTagger", "LogLinearTagger"],
    "_taggers.perceptron": ["PerceptronTagger"],
    "_training.recipe": ["train"],
    "doc": ["Doc", "Sentence", "Span", "Token"],
    "integrations._nltk_words": ["sent_tokenize", "word_tokenize"],
    "integrations._pos_tag": ["pos_tag", "pos_tag_sents"],
    "integrations._wordnet": ["WordNetLemmatizer"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

if TYPE_CHECKING:
    from fasttag._chain.features.templates import Template as Template
    from fasttag._chain.features.templates import default_templates as default_templates
    from fasttag._estimator import ConvergenceWarning as ConvergenceWarning
    from fasttag._estimator import NotFittedError as NotFittedError
    from fasttag._evaluation.evaluate import Evaluation as Evaluation
    from fasttag._evaluation.evaluate import evaluate as evaluate
    from fasttag._evaluation.evaluate import suspect_tags as suspect_tags
    from fasttag._evaluation.mistakes import Mistake as Mistake
    from fasttag._files.reading import read_texts as read_texts
    from fasttag._files.tagging import tag_file as tag_file
    from fasttag._formats.corpus import Corpus as Corpus
    from fasttag._formats.corpus import read_corpus as read_corpus
    from fasttag._general_models.log_linear import LogLinearModel as LogLinearModel
    from fasttag._general_models.structured_perceptron import (
        StructuredPerceptron as StructuredPerceptron,
    )
    from fasttag._language_model.model import LogLinearLanguageModel as LogLinearLanguageModel
    from fasttag._languages.installing import install as install
    from fasttag._languages.models import load_bundled as load_bundled
    from fasttag._languages.models import load_language as load_language
    from fasttag._languages.models import tag_text as tag_text
    from fasttag._languages.models import tag_texts as tag_texts
    from fasttag._loading import load as load
    from fasttag._search.counting import count as count
    from fasttag._search.counting import keyness as keyness
    from fasttag._search.pattern import Pattern as Pattern
    from fasttag._sparse.active_features import ActiveFeatures as ActiveFeatures
    from fasttag._taggers.loglinear import CRFTagger as CRFTagger
    from fasttag._taggers.loglinear import LogLinearTagger as LogLinearTagger
    from fasttag._taggers.perceptron import PerceptronTagger as PerceptronTagger
    from fasttag._training.recipe import train as train
    from fasttag.doc import Doc as Doc
    from fasttag.doc import Sentence as Sentence
    from fasttag.doc import Span as Span
    from fasttag.doc import Token as Token
    from fasttag.integrations._nltk_words import sent_tokenize as sent_tokenize
    from fasttag.integrations._nltk_words import word_tokenize as word_tokenize
    from fasttag.integrations._pos_tag import pos_tag as pos_tag
    from fasttag.integrations._pos_tag import pos_tag_sents as pos_tag_sents
    from fasttag.integrations._wordnet import WordNetLemmatizer as WordNetLemmatizer
else:
    __all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'fasttag' has no attribute {name!r}")
    with _threads.first_use:
        value = globals()[name] = getattr(import_module(f"fasttag.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)


_pickles.find_moved_modules()
