"""Search over a chain of labels. Nothing here knows of words.

In: each position's word scores, and the transitions. Out: the best path, the n best, or marginals.
"""
