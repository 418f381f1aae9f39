"""A replacement for the `sklearn_crfsuite` package."""

from fasttag.integrations.sklearn import metrics, scorers, utils
from fasttag.integrations.sklearn._crf import CRF

__all__ = ["CRF", "metrics", "scorers", "utils"]
