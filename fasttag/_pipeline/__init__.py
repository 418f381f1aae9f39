"""A model as a segmenter and stages in order.

In: a batch of tokens, or raw text. Out: the same batch with a column for each layer that was asked
for, or `Sentence`, `Token` and `Span` objects that ask when they are read.
"""
