"""A trained tagger as plain data.

In: features, labels and integer weights, or the sections of a model file. Out: a `ChainModel`.
"""
