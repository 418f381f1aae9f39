"""Tagging.

In: a model, which is compiled into tables once, and then batches. Out: each token's label,
probabilities, or the features behind them.
"""
