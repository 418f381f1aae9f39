"""Patterns over tagged text, and counts of what they match.

A pattern in CQL is parsed into a tree, which becomes an automaton that compiled code runs over a
batch and its columns. Out come matches, as spans, rows of a concordance or counts.
"""
