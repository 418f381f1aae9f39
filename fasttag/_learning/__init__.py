"""The perceptron, the log-linear objective and its optimisers. They know nothing of words.

In: a problem that finds mistakes, or a likelihood that gathers counts. Out: a flat vector of
weights.
"""
