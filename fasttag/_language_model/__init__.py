"""The log-linear language model: x is the words so far, and y the next word."""
