"""A replacement for the `sklearn_crfsuite` package, and an analyser for vectorisers."""

from fasttag.integrations.sklearn import metrics, scorers, utils
from fasttag.integrations.sklearn._analyzer import LemmaAnalyzer
from fasttag.integrations.sklearn._crf import CRF
from fasttag.integrations.sklearn._tagger import ApTagger as ApTagger  # for pickles
from fasttag.integrations.sklearn._tagger import LbfgsTagger as LbfgsTagger

__all__ = ["CRF", "LemmaAnalyzer", "metrics", "scorers", "utils"]
