"""Values for scikit-learn's `scoring=`, as in `sklearn_crfsuite.scorers`."""

from sklearn.metrics import make_scorer

from fasttag.integrations.sklearn.metrics import flat_accuracy_score, sequence_accuracy_score

__all__ = ["flat_accuracy", "sequence_accuracy"]

flat_accuracy = make_scorer(flat_accuracy_score)
sequence_accuracy = make_scorer(sequence_accuracy_score)
