"""The perceptron, the log-linear objective and its optimisers. They know nothing of words."""
