"""Number and constrain the labels that a tagger chooses from.

In: users' tags and constraints. Out: a numbered set of labels, each the sum of its parts, and
masks over them.
"""
